/* The ways in which a flame graph or a diff tells apart who ran. */
#pragma once

#include "profile/profile.h"

enum grouping {
	GROUPING_UNSET,
	GROUPING_NONE,
	GROUPING_PROCESS,
	GROUPING_IMAGE,
	GROUPING_THREAD,
	GROUPING_HOST,
	GROUPING_COUNT,
};

/* By grouping, as on the command line, and ended by NULL. */
extern const char *const grouping_names[GROUPING_COUNT + 1];

/* The name of a label's group, without any id. NULL if unknown, or if there are no groups. */
const char *grouping_name_of(enum grouping grouping, const struct profile_label *label);
