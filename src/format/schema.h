/* The events of a recording, and what it takes to decode their records. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/map.h"
#include "base/vector.h"
#include "format/attr.h"

struct event {
	struct event_attr attr;
	const char *name; /* never NULL */
	uint32_t index; /* in the schema */
	uint32_t leader; /* the index of its group's leader; its own if it has no group */
	VECTOR(uint64_t) ids;
	/* A tracepoint's file `format` from tracefs, or NULL. Put the text in the schema's arena.
	 */
	const char *format;
};

/* All zeros is an empty schema. Constant while it decodes, and then safe on any thread. */
struct schema {
	VECTOR(struct event *) events;
	struct map by_id;
	struct arena arena;
};

/* Copies both. With no `name`, the event gets the one that perf would give it. */
MUST_USE struct error *schema_add_event(struct schema *schema, const struct event_attr *attr,
					const char *name, struct event **event);
MUST_USE struct error *schema_add_id(struct schema *schema, struct event *event, uint64_t id);
void schema_deinit(struct schema *schema);
