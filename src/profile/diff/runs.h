/* Several runs on one side of a diff. They make one profile, so that a function has one name in
 * all, and each label's `slice` tells its run. */
#pragma once

#include "profile/diff/diff.h"

/* All zeros has none. */
struct runs {
	struct profile *profile;
	VECTOR(uint32_t) endings; /* of each, as in a profile */
};

/* Takes over `run`, also on failure. Refuses one with other events than the first has. */
MUST_USE struct error *runs_add(struct runs *runs, struct profile *run);
/* Call it after the last of several. */
MUST_USE struct error *runs_finish(struct runs *runs);
void runs_deinit(struct runs *runs);

/* The rest is for diff.c. */

enum diff_part {
	DIFF_TOTAL,
	DIFF_GROUPS,
	DIFF_ROWS,
	DIFF_PARTS,
};

static inline struct diff_amounts *diff_part_amounts(struct diff *diff, enum diff_part part,
						     size_t index)
{
	return part == DIFF_TOTAL    ? &diff->total
	       : part == DIFF_GROUPS ? &diff->groups.items[index].amounts
				     : &diff->rows.items[index].amounts;
}

/* For each item of each part, its weight in every run of one side and then of the other. */
struct run_weights {
	VECTOR(uint64_t) parts[DIFF_PARTS];
};

MUST_USE struct error *run_weights_add(struct run_weights *weights, const struct diff *diff,
				       enum diff_part part, size_t index, enum diff_side side,
				       const struct profile_label *label, uint64_t weight);
/* Turns the diff's sums into means, and its sampling noise into the spread of the runs. */
MUST_USE struct error *run_weights_settle(const struct run_weights *weights, struct diff *diff);
void run_weights_deinit(struct run_weights *weights);
