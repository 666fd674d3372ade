/* A profile, one event at a time, for views whose cost follows all that a profile holds. With many
 * events they would otherwise cost the events times the frames. */
#pragma once

#include "profile/profile.h"

/* Numbers anew some of the items of one of a profile's arrays, and keeps their order. */
struct renumbering {
	uint32_t *new_ids; /* by old id: one more than the new one, or 0 */
	VECTOR(uint32_t) old_ids;
};

/* Start it as { profile }. */
struct event_split {
	const struct profile *whole;
	uint32_t *rows; /* the profile's, by event */
	size_t *row_ends; /* by event */
	struct renumbering labels, frames, functions;
	VECTOR(uint32_t) stacks;
	struct profile part;
};

void event_split_deinit(struct event_split *split);

/* Gives the indexes of the event's rows in the whole profile, rising. */
MUST_USE struct error *event_split_rows(struct event_split *split, uint32_t event,
					const uint32_t **rows, size_t *count);
/* Gives a profile that has all the rows of `event`, and perhaps others. Its labels, frames and
 * functions keep their order but may have other ids. It is only to be read, until the next call. */
MUST_USE struct error *event_split_take(struct event_split *split, uint32_t event,
					const struct profile **profile);
