/* Asks the kernel whether an event could be sampled. The event is never enabled. */
#pragma once

#include "record/doctor/permissions.h"
#include "record/events/catalog.h"

enum event_access {
	ACCESS_NONE,
	ACCESS_USER, /* in user code alone */
	ACCESS_FULL,
};

struct probe {
	enum event_access access;
	struct error *obstacle; /* why it is less than full; the caller's to destroy */
};

/* `name` is as -e takes it. One that does not parse has no access. */
struct probe probe_event(const struct permissions *permissions, struct event_sources *sources,
			 const char *name);

/* Sets one `access` for each entry. Closing a tracepoint takes the kernel tens of milliseconds,
 * so only one is tried for all system calls, and one for all the others. */
MUST_USE struct error *probe_catalog(struct event_sources *sources,
				     const struct catalog_entry *entries, size_t count,
				     enum event_access *access);
