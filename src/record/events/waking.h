/* The tracepoints that tell who wakes a thread, and how to read their samples. */
#pragma once

#include "format/record.h"
#include "record/events/events.h"

/* Filters: whether a hard or a soft interrupt is being served, and whether a timer is the timeout
 * of a wait. The last needs Linux 6.3. */
#define WAKING_IN_INTERRUPT "common_flags & 24"
#define WAKING_IN_THREAD "!(" WAKING_IN_INTERRUPT ")"
#define WAKING_IS_TIMEOUT "function.function == hrtimer_wakeup"

/* How each notice of that begins. */
#define WAKING_IS_MISSING "who wakes the threads is not recorded: "

/* All zeros: they cannot be had. */
struct waking_tracepoints {
	uint64_t waking_id; /* of sched_waking, which fires on the waker's CPU */
	/* Of sched_switch, or 0 unless we are in a pid namespace. Tracepoints give the tids of the
	 * first namespace, and this one pairs them with ours. */
	uint64_t switch_id;
	uint64_t timer_id; /* of hrtimer_start, or 0 */
	uint32_t woken_offset; /* of that field of sched_waking */
	uint32_t deadline_offset; /* likewise, of hrtimer_start */
};

/* Fails where tracefs is closed to us. */
MUST_USE struct error *waking_tracepoints_find(struct waking_tracepoints *tracepoints);

/* The tids are those of the first pid namespace. */
struct waking_fields {
	bool in_interrupt;
	uint32_t running_tid;
	uint32_t woken_tid; /* of sched_waking */
	uint64_t deadline; /* of hrtimer_start, on the timer's own clock */
};

MUST_USE bool waking_fields_decode(const struct waking_tracepoints *tracepoints,
				   const struct sample *sample, struct waking_fields *fields);
