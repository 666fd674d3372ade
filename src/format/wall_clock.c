#include "format/wall_clock.h"

/* Two clocks cannot be read at once, so anchors differ a little without any step. */
#define SMALLEST_STEP (2 * NS_PER_MS)

/* `value` + `to` - `from`, within what 64 bits hold. */
static uint64_t moved(uint64_t value, uint64_t from, uint64_t to)
{
	return value >= from ? saturating_add(to, value - from) : to - MIN(to, from - value);
}

bool clock_anchors_differ(struct clock_anchor earlier, struct clock_anchor later)
{
	uint64_t expected = moved(later.time, earlier.time, earlier.time_of_day);

	return MAX(expected, later.time_of_day) - MIN(expected, later.time_of_day) >= SMALLEST_STEP;
}

bool wall_clock_add(struct wall_clock *clock, struct clock_anchor anchor)
{
	if (clock->anchors.count && (anchor.time <= vector_last(&clock->anchors)->time ||
				     !clock_anchors_differ(*vector_last(&clock->anchors), anchor)))
		return true;
	return vector_push(&clock->anchors, anchor);
}

uint64_t wall_clock_time_of_day(const struct wall_clock *clock, uint64_t time)
{
	const struct clock_anchor *anchors = clock->anchors.items;
	size_t count = PARTITION_POINT(clock->anchors.count, i, anchors[i].time <= time);

	if (!clock->anchors.count)
		return time;
	count -= count > 0;
	return moved(time, anchors[count].time, anchors[count].time_of_day);
}

uint64_t wall_clock_first_time(const struct wall_clock *clock, uint64_t time_of_day)
{
	const struct clock_anchor *anchors = clock->anchors.items;

	for (size_t i = 0; i < clock->anchors.count; i++) {
		uint64_t time = moved(time_of_day, anchors[i].time_of_day, anchors[i].time);

		if (i + 1 == clock->anchors.count || time < anchors[i + 1].time)
			return i ? MAX(time, anchors[i].time) : time;
	}
	return time_of_day;
}

uint64_t wall_clock_last_time(const struct wall_clock *clock, uint64_t time_of_day)
{
	const struct clock_anchor *anchors = clock->anchors.items;

	for (size_t i = clock->anchors.count; i--;) {
		uint64_t time = moved(time_of_day, anchors[i].time_of_day, anchors[i].time);

		if (!i || time > anchors[i].time)
			return i + 1 < clock->anchors.count ? MIN(time, anchors[i + 1].time) : time;
	}
	return time_of_day;
}
