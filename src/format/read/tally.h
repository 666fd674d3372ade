/* What the opening pass learns from a run of chunks. For this folder only. */
#pragma once

#include "format/read/framing.h"
#include "format/read/opening.h"

/* All zeros is an empty one. */
struct tally {
	VECTOR(struct chunk) chunks;
	VECTOR(struct extent) extents;
	VECTOR(struct record) lifecycle;
	struct arena texts;
	struct map sightings;
	struct recording_totals totals;
	struct losses losses;
	uint64_t record_counts[COMMON_TYPES];
};

/* Adds a chunk, unless it would be empty: the regular records of `walk` that start before `limit`.
 * Leaves `walk` after them. The caller adds the extent. */
MUST_USE struct error *tally_chunk(struct tally *tally, const struct schema *schema,
				   struct record_walk *walk, const uint8_t *limit);
/* Adds to the recording, as what follows the last. */
MUST_USE struct error *tally_merge(struct tally *tally, struct opening *opening, bool count_records);
void tally_deinit(struct tally *tally);

/* Sorts and sums up, after the last merge. */
MUST_USE struct error *tallies_conclude(struct opening *opening);
