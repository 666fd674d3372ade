/* The rows of one event's summary: functions by their own weight, whichever thread ran them. */
#pragma once

#include "base/containers/map.h"
#include "view/report/views.h"

struct hottest {
	const struct report *report;
	const struct profile_event *event;
	bool by_activity;
	bool has_groups;
	enum sort_key group_key;
	const char **task_names; /* where the groups are threads */
	struct table groups;
	struct table functions;
	struct amount whole;
	/* By row key: the label of its heaviest thread name, and how many names it has. */
	struct map comms;
};

/* The probes of `record --calls` tell nothing of time, so they are left out unless asked for. */
bool hottest_shows_event(const struct report *report, uint32_t event);
/* Call hottest_deinit() after a failure too. */
MUST_USE struct error *hottest_init(struct hottest *hottest, const struct report *report,
				    uint32_t event);
void hottest_deinit(struct hottest *hottest);

/* The name of a row's function, or one for all the code that it joins. */
const char *hottest_name(const struct hottest *hottest, const struct table_row *row);
/* The thread name under which a row ran most, and how many others there are. NULL if it is unknown,
 * or if there are groups. */
const char *hottest_comm(const struct hottest *hottest, const struct table_row *row,
			 uint32_t *others);
