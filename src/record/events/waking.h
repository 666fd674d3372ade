/* The scheduler's tracepoints that tell who wakes a thread, and how to read their samples. */
#pragma once

#include "format/record.h"
#include "record/events/events.h"

/* For a tracepoint's filter: neither a hard nor a soft interrupt is being served. */
#define WAKING_BY_THREAD_FILTER "!(common_flags & 24)"

/* All zeros: they cannot be had. */
struct waking_tracepoints {
	uint64_t waking_id; /* of sched_waking, which fires on the waker's CPU */
	/* Of sched_switch, or 0 unless we are in a pid namespace. Tracepoints give the tids of the
	 * first namespace, and this one pairs them with ours. */
	uint64_t switch_id;
	uint32_t woken_offset; /* of that field of sched_waking */
};

/* Fails where tracefs is closed to us. */
MUST_USE struct error *waking_tracepoints_find(struct waking_tracepoints *tracepoints);

/* The tids are those of the first pid namespace. */
struct waking_fields {
	bool in_interrupt;
	uint32_t running_tid;
	uint32_t woken_tid; /* 0 for sched_switch */
};

MUST_USE bool waking_fields_decode(const struct waking_tracepoints *tracepoints,
				   const struct sample *sample, struct waking_fields *fields);
