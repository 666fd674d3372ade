/* The events that are to be counted: the kernel's, and the times that only the tool knows. */
#pragma once

#include "profile/counts/counts.h"
#include "record/events/events.h"

enum count_source {
	FROM_KERNEL,
	FROM_DURATION,
	FROM_USER_TIME,
	FROM_SYSTEM_TIME,
};

/* One row of the output for each target. On a hybrid CPU it has several of the kernel's events. */
struct stat_event {
	enum count_source source;
	struct count count; /* with no target and no values */
};

/* All zeros is an empty list. */
struct counted_events {
	struct event_choices choices;
	VECTOR(uint32_t) owners; /* by choice: its index in `list` */
	VECTOR(struct stat_event) list;
};

/* Each of `texts` is as the value of -e. With none, it takes perf's default events. `detail` is how
 * often -d was given. */
MUST_USE struct error *counted_events_init(struct counted_events *events, const char *const *texts,
					   size_t count, unsigned detail, bool counts_cpus);
void counted_events_deinit(struct counted_events *events);

/* Leaves the kernel out of each event whose levels the user has not chosen. */
MUST_USE struct error *counted_events_restrict_to_user(struct counted_events *events);
