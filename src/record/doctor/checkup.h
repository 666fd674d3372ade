/* What this user can record on this machine, and what is in the way of the rest. */
#pragma once

#include "base/output.h"
#include "record/doctor/permissions.h"

struct check {
	const char *key; /* for JSON, and kept for good */
	const char *title;
	struct error *obstacle; /* NULL if it works */
};

enum {
	CHECK_COUNT = 11
};

struct checkup {
	struct permissions permissions;
	struct check checks[CHECK_COUNT]; /* the first is whether anything can be recorded */
};

/* Records nothing, and changes nothing. */
void checkup_run(struct checkup *checkup);
void checkup_deinit(struct checkup *checkup);

void checkup_print(const struct checkup *checkup, struct output *output);
void checkup_print_json(const struct checkup *checkup, struct output *output);
