/* The time of day of a recording's timestamps. The two clocks run together but for steps of the
 * time of day and suspends, and each of those has an anchor of its own. */
#pragma once

#include "base/containers/vector.h"

/* Both clocks at one instant. It holds from there to the next, and the first also before. */
struct clock_anchor {
	uint64_t time;
	uint64_t time_of_day; /* nanoseconds since 1970 */
};

/* With no anchor the time of day is unknown, and both conversions change nothing. */
struct wall_clock {
	VECTOR(struct clock_anchor) anchors; /* by time */
	uint32_t clock_id; /* of the timestamps */
};

/* Whether the time of day has stepped between the two. */
bool clock_anchors_differ(struct clock_anchor earlier, struct clock_anchor later);
/* Drops an anchor that says nothing new, or goes back in time. False when short of memory. */
MUST_USE bool wall_clock_add(struct wall_clock *clock, struct clock_anchor anchor);

uint64_t wall_clock_time_of_day(const struct wall_clock *clock, uint64_t time);
/* The first time at which the time of day had reached `time_of_day`. */
uint64_t wall_clock_first_time(const struct wall_clock *clock, uint64_t time_of_day);
/* The time from which it stayed there or above. That is later, if the clock was set back. */
uint64_t wall_clock_last_time(const struct wall_clock *clock, uint64_t time_of_day);
