/* This run's probes in tracefs's uprobe_events. */
#pragma once

#include "record/events/events.h"
#include "record/probes/placement.h"
#include "record/recorder.h"

struct definitions {
	struct event_sources sources;
	int fd; /* of uprobe_events */
	char group[32];
	size_t steps;
	size_t hooks;
};

/* Also removes what killed runs have left. Call definitions_deinit() after a failure too. */
MUST_USE struct error *definitions_init(struct definitions *definitions);
/* Removes the probes. */
void definitions_deinit(struct definitions *definitions);

MUST_USE struct error *definitions_add(struct definitions *definitions, const char *path,
				       struct probe_site site);

/* Gives the one or two events that all the probes belong to, with their texts in `arena`. */
MUST_USE struct error *definitions_events(struct definitions *definitions, struct arena *arena,
					  struct extra_event events[2], size_t *count);
