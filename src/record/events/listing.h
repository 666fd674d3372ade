/* The events that `perfline list` shows. */
#pragma once

#include "base/notices.h"
#include "base/output.h"
#include "record/events/events.h"

struct listing_options {
	/* Each is a kind ("sw", "tracepoint"...), a pattern with wildcards, or a part of a name.
	 * Ends with NULL. With none, every event matches. */
	const char *const *patterns;
	bool all; /* also those that this user cannot sample */
	bool json;
};

MUST_USE struct error *events_print_listing(struct event_sources *sources,
					    const struct listing_options *options,
					    struct output *output, struct notices *notices);
