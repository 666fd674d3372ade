/* Tracepoints, as tracefs lists them. */
#pragma once

#include "record/events/pmu.h"

/* Appends "system:event" for each that matches both patterns, with the texts in `arena`. */
MUST_USE struct error *tracefs_find(struct event_sources *sources, const char *system,
				    const char *event, struct arena *arena, struct names *names);

/* Sets the `attr` and the `format` of one that was found, with the text in `arena`. */
MUST_USE struct error *tracefs_describe(struct event_sources *sources, const char *name,
					struct arena *arena, struct event_choice *choice);
