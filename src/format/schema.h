/* The events of a recording, and how to decode their records. An event never moves once added. */
#pragma once

#include "base/containers/arena.h"
#include "base/containers/map.h"
#include "base/containers/vector.h"
#include "base/error.h"
#include "format/attr.h"

/* Byte offsets of the fields that say who wrote a record. 0 for one that is absent. */
struct origin_layout {
	uint8_t task, time, id, cpu;
	uint8_t size;
};

/* What follows from an attr, so that no record has to work it out again. */
struct record_layout {
	/* From the start of a sample. Its size ends with the last field of fixed size. */
	struct origin_layout sample;
	/* From 8 bytes before the trailer of any other record. Its size is the trailer's. */
	struct origin_layout trailer;
	uint8_t ip, address, period;
	bool plain; /* at most a callchain follows the fields of fixed size */
	uint64_t default_period;
};

struct event {
	struct event_attr attr;
	const char *name; /* never NULL */
	uint32_t index; /* in the schema */
	uint32_t leader; /* the index of its group's leader; its own if it has no group */
	/* See logical_events.h. An event that stands alone has its own index and name here. */
	uint32_t logical; /* the index of the first event of its logical event */
	const char *logical_name;
	const char *core_type; /* the name of its PMU, if that is of one kind of core; else NULL */
	VECTOR(uint64_t) ids;
	/* A tracepoint's `format` from tracefs, or NULL. Put the text in the schema's arena. */
	const char *format;
	struct record_layout layout;
};

/* All zeros is an empty schema. Constant while it decodes, and then safe on any thread. */
struct schema {
	VECTOR(struct event *) events;
	struct map by_id;
	struct arena arena;
	bool lacks_time; /* in some event, so that position is the clock for all */
};

/* Copies both. With no `name`, the event gets the one that perf would give it. */
MUST_USE struct error *schema_add_event(struct schema *schema, const struct event_attr *attr,
					const char *name, struct event **event);
MUST_USE struct error *schema_add_id(struct schema *schema, struct event *event, uint64_t id);
/* Call this after changing the attr of an event. */
void schema_refresh(struct schema *schema);
void schema_deinit(struct schema *schema);
