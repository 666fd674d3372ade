/* The clock that the recorder asks the kernel to stamp its records with. */
#pragma once

#include "base/clock.h"
#include "format/attr.h"
#include "format/wall_clock.h"

/* `clock_offset` is clock_namespace_offset(0), as the plan and the live stage keep it. A mere
 * duration needs only clock_read(CLOCK_MONOTONIC). */
static inline uint64_t record_clock_now(int64_t clock_offset)
{
	return clock_read_kernels(clock_offset);
}

/* That clock and the time of day, now. A thread can lose its CPU between two readings. */
static inline struct clock_anchor record_clock_anchor(int64_t clock_offset)
{
	for (unsigned tries = 1;; tries++) {
		uint64_t before = record_clock_now(clock_offset);
		uint64_t time_of_day = clock_read(CLOCK_REALTIME);
		uint64_t after = record_clock_now(clock_offset);

		if (after - before < 100 * NS_PER_US || tries == 10)
			return (struct clock_anchor){ after, time_of_day };
	}
}

/* Whether an event's times can be compared with record_clock_now(). */
static inline bool is_on_record_clock(const struct event_attr *attr)
{
	return attr_has(attr, ATTR_USE_CLOCKID) && attr->clockid == CLOCK_MONOTONIC;
}
