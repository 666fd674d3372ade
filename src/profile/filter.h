/* Which samples a view is about. All zeros lets everything through. */
#pragma once

#include "profile/profile.h"

enum time_spent {
	TIME_SPENT_DEFAULT, /* wall for a recording with waits, else cpu */
	TIME_SPENT_CPU,
	TIME_SPENT_WAITING,
	TIME_SPENT_WALL,
};

/* The lists are separated by commas, as on the command line, and not owned. NULL means any. */
struct filter {
	const char *events;
	const char *hosts;
	const char *comms;
	const char *pids;
	const char *tids;
	const char *cpus; /* with ranges: 0,2-3 */
	const char *objects; /* of the leaf, by name or path */
	const char *symbols; /* of the leaf */
	const char *times; /* perf's --time: "START,END" in seconds, "10%/2" or "0%-10%" */
	enum time_spent time_spent;
};

/* Refuses a list that cannot be parsed. */
MUST_USE struct error *filter_check(const struct filter *filter);

/* Whether `name` is one of `list`. A name may itself hold commas, as C++ ones do. */
bool filter_lists_name(const char *list, const char *name);
bool filter_lists_number(const char *list, int64_t number);

/* Drops the rows that the filter does not let through. Times are left to whoever reads samples. */
MUST_USE struct error *profile_filter(struct profile *profile, const struct filter *filter);

/* Tries the filter's events, hosts, comms, pids, tids, cpus and time spent. */
bool filter_has_label(const struct filter *filter, const struct profile_label *label,
		      const char *event_name);
/* Whether `list` names the event, with or without its modifiers. */
bool filter_lists_event(const char *list, const char *name);
