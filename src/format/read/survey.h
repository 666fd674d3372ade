/* What the opening pass learns from a run of chunks. Private to src/format. */
#pragma once

#include "format/read/framing.h"
#include "format/read/opening.h"

/* All zeros is an empty one. */
struct survey {
	VECTOR(struct chunk) chunks;
	VECTOR(struct extent) extents;
	VECTOR(struct record) lifecycle;
	struct arena texts;
	struct map sightings;
	struct recording_totals totals;
	struct losses losses;
	struct part_records part_records;
	uint64_t record_counts[COMMON_TYPES];
	struct head_packer *packer; /* is given the samples, unless NULL. Not owned. */
};

/* Adds a chunk, unless it would be empty: the regular records of `walk` that start before `limit`.
 * Leaves `walk` after them. `is_last` says that no record follows those of `walk`. The caller adds
 * the extent. */
MUST_USE struct error *survey_chunk(struct survey *survey, const struct schema *schema,
				    struct record_walk *walk, const uint8_t *limit, bool is_last);
/* Adds to the recording, as what follows the last. */
MUST_USE struct error *survey_merge(struct survey *survey, struct opening *opening,
				    bool count_records);
void survey_deinit(struct survey *survey);

/* Notes a sample of `task`, which is a pair of pid and tid. False when short of memory. */
MUST_USE bool sightings_add(struct map *sightings, uint64_t task, uint64_t time);
/* Leaves out the losses. */
void totals_add(struct recording_totals *sum, const struct recording_totals *more);

/* Sorts and sums up, after the last merge. */
MUST_USE struct error *surveys_conclude(struct opening *opening);
