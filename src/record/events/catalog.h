/* Every event that has a name on this machine, whether or not it can be opened. */
#pragma once

#include "record/events/events.h"

enum event_kind {
	EVENT_KIND_HARDWARE,
	EVENT_KIND_SOFTWARE,
	EVENT_KIND_CACHE,
	EVENT_KIND_PMU,
	EVENT_KIND_TRACEPOINT,
	EVENT_KIND_COUNT,
};

struct catalog_entry {
	enum event_kind kind;
	const char *name; /* as -e takes it */
	const char *alias; /* may be NULL */
	const char *description; /* may be NULL */
};

/* By kind. All zeros is an empty catalog. */
struct event_catalog {
	VECTOR(struct catalog_entry) list;
	struct error *no_tracepoints; /* why they are missing, or NULL */
	struct arena arena;
};

MUST_USE struct error *event_catalog_read(struct event_catalog *catalog,
					  struct event_sources *sources);
void event_catalog_deinit(struct event_catalog *catalog);

/* The error for a name that is no event, with those that it may have meant. */
MUST_USE NEVER_NULL struct error *unknown_event(struct event_sources *sources, const char *name);
