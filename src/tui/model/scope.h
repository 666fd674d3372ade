/* The part of a profile that the screens are about. */
#pragma once

#include "profile/filter.h"
#include "profile/table/table.h"
#include "tui/family.h"

struct task_choice {
	/* SORT_PROCESS, SORT_IMAGE or SORT_THREAD for one; SORT_COMM for all threads while they
	 * have a name; SORT_UNSET for any. */
	enum sort_key kind;
	uint32_t id; /* see label_task_id() */
	int32_t number; /* the pid or tid */
	char name[64];
	bool with_family; /* a process with all that it started */
};

struct view_scope {
	uint32_t event;
	enum time_spent time_spent;
	struct task_choice task;
	char object[256]; /* as in a filter; empty for any */
};

/* What tells a label's process, image or thread from others, also where there is no timeline. */
uint32_t label_task_id(const struct profile_label *label, enum sort_key kind);
struct task_choice task_choice_of(const struct profile_label *label, enum sort_key kind);
/* Tries the event and the time spent. */
bool scope_counts(const struct view_scope *scope, const struct profile_label *label);

/* Some rows of a profile, with all else borrowed from it. All zeros is an empty one. */
struct excerpt {
	struct profile profile;
	struct amount total;
	struct amount counted; /* for any task and object */
};

/* Replaces what `excerpt` held. */
MUST_USE struct error *excerpt_fill(struct excerpt *excerpt, const struct profile *whole,
				    const struct family *family, const struct view_scope *scope);
void excerpt_deinit(struct excerpt *excerpt);

/* Stays the same for a function from one live profile to the next. */
uint64_t function_identity(const struct profile *profile, uint32_t frame, uint64_t seed);
