/* The profile of the recent past. Each step makes a new one, so that whatever has faded is gone
 * with its names, its stacks and its tasks. */
#pragma once

#include "profile/profile.h"
#include "tui/family.h"

enum {
	/* Numbers of samples are multiplied by this, so that they can fade like weights. */
	RECENT_SAMPLE = 1024,
	/* A stack goes once it is worth less than this. */
	RECENT_LEAST = RECENT_SAMPLE / 32,
};

/* A label's task, process and image stay the same for their lives, and are no indexes. */
struct recent {
	struct profile *profile;
	struct family family;
};

MUST_USE struct error *recent_create(struct recent **recent);
void recent_destroy(struct recent *recent);
DEFINE_AUTO(recent);

/* Takes over a profile that was just made from `timeline`, and makes it outlast that. */
MUST_USE struct error *recent_adopt(struct profile *profile, const struct timeline *timeline,
				    struct recent **recent);

/* Adds `part` with its weights multiplied by `factor`. Add the newest first: a process keeps the
 * first name that it is given. Only leaves keep their offsets. */
MUST_USE struct error *recent_add(struct recent *recent, const struct recent *part, double factor);
