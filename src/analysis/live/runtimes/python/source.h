/* What reads Python's frames at the instant of each sample. The recorder provides it, and the live
 * stage tells it which processes are Python's. */
#pragma once

#include "analysis/live/runtimes/python/inbox.h"
#include "format/attr.h"
#include "format/wire.h"

struct python_target {
	struct python_process process;
	int32_t pid;
	int32_t tid; /* any thread of it that may still live */
	uint64_t code; /* an address in the interpreter's code */
};

/* Both calls come from the live stage's thread. */
struct python_source {
	struct python_inbox inbox;
	struct error *(*follow)(struct python_source *source, const struct python_target *target);
	/* Brings the inbox up to date. */
	struct error *(*collect)(struct python_source *source);
};

/* Whether the event measures time. Only then is a stop a little after a sample as good as it. */
static inline bool python_stops_serve(const struct event_attr *attr)
{
	if (attr->type == WIRE_TYPE_SOFTWARE)
		return attr->config == WIRE_SOFTWARE_CPU_CLOCK ||
		       attr->config == WIRE_SOFTWARE_TASK_CLOCK;
	/* Cycles are number 0, and the upper half may name a type of core. */
	return attr->type == WIRE_TYPE_HARDWARE && !(uint32_t)attr->config;
}
