/* Finds the row with a given label, stack and end in a vector of rows. */
#pragma once

#include "base/containers/hash.h"
#include "profile/profile.h"

enum {
	ROW_BATCH = 32
};

/* All zeros is the index of an empty vector. */
struct row_index {
	uint64_t *slots; /* the hash in the high half, and the row's number + 1 in the low */
	size_t capacity;
	size_t count;
	size_t headroom; /* frames to leave free before each stack that is copied */
};

static inline uint32_t row_hash(const struct profile_row *row)
{
	uint64_t seed = (uint64_t)row->label << 32 | (uint32_t)row->end << 28;

	if (row->depth == 1)
		return (uint32_t)hash_number(seed ^ row->frames[0]);
	return (uint32_t)hash_bytes(row->frames, row->depth * sizeof(*row->frames), seed);
}

static inline bool rows_equal(const struct profile_row *a, const struct profile_row *b)
{
	return a->label == b->label && a->depth == b->depth && a->end == b->end &&
	       a->frames[0] == b->frames[0] &&
	       (a->depth == 1 || !memcmp(a->frames, b->frames, a->depth * sizeof(*a->frames)));
}

static inline void row_add_up(struct profile_row *sum, const struct profile_row *row)
{
	sum->samples = saturating_add(sum->samples, row->samples);
	sum->weight = saturating_add(sum->weight, row->weight);
}

/* All give false or NULL when short of memory. */

/* Adds `row` to an equal one, or appends it, with its stack copied if there is an `arena`. */
MUST_USE struct profile_row *row_index_add(struct row_index *index, struct profile_rows *rows,
					   const struct profile_row *row, uint32_t hash,
					   struct arena *arena);
/* Has all that adding up to ROW_BATCH rows with these hashes will read fetched at once. One by one,
 * each row would wait for memory three times. */
void row_index_prefetch(const struct row_index *index, const struct profile_rows *rows,
			const uint32_t *hashes, size_t count);
/* Indexes the rows as they are, and adds up equal ones. */
MUST_USE bool row_index_rebuild(struct row_index *index, struct profile_rows *rows);
void row_index_deinit(struct row_index *index);
