/* Which samples a view is about. All zeros lets everything through. Objects and symbols are tried
 * on the code that owns a sample's time (see owner.h), before a view leaves out any frames. */
#pragma once

#include "profile/owner.h"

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
	const char *objects; /* by name or path */
	const char *symbols; /* the real function, or any that is inlined there */
	const char *times; /* perf's --time: "START,END" in seconds, "10%/2" or "0%-10%" */
	enum time_spent time_spent;
	bool ignores_inlined; /* as perf: `symbols` are only real functions */
};

/* Refuses a list that cannot be parsed. */
MUST_USE struct error *filter_check(const struct filter *filter);

bool filter_lists_number(const char *list, int64_t number);

static inline bool filter_is_by_code(const struct filter *filter)
{
	return filter->objects || filter->symbols;
}

static inline bool time_spent_counts(enum time_spent time_spent, enum activity activity)
{
	return time_spent != (activity == ACTIVITY_RUNNING ? TIME_SPENT_WAITING : TIME_SPENT_CPU);
}

static inline bool filter_sees_inlined(const struct filter *filter)
{
	return filter->symbols && !filter->ignores_inlined;
}

/* Tries the objects and the symbols on one of the functions at the owner's code. */
bool filter_has_function(const struct filter *filter, const char *object, const char *path,
			 const struct function_names *function);
/* Tries them on a row that has all of its frames. */
bool filter_has_owner(const struct filter *filter, const struct profile *profile,
		      const struct profile_row *row);
/* Tries the filter's events, hosts, comms, pids, tids, cpus and time spent. */
bool filter_has_label(const struct filter *filter, const struct profile_label *label,
		      const char *event_name);
/* Whether `list` names the event, with or without its modifiers. */
bool filter_lists_event(const char *list, const char *name);
