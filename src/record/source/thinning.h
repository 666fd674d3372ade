/* Lowers the rate of a ring's samples while the recorder is behind. Of each run of N samples one
 * stays, chosen at random, and its period is multiplied by N. So every sum of periods keeps its
 * expected value, and nothing can fall into step with the choice.
 *
 * PERF_EVENT_IOC_PERIOD cannot do this. It does not reach the events that children have inherited,
 * and the samples of cpu-clock and task-clock go on telling the period that they were opened with.
 */
#pragma once

#include "format/record.h"

enum {
	THINNING_MAX_FACTOR = 64
};

/* All zeros keeps every sample. A copy makes the same choices. */
struct thinning {
	const struct schema *schema; /* needed once `wanted` has been above 1 */
	uint32_t wanted; /* N for the runs to come. One that has begun keeps its own. */
	uint32_t factor;
	uint32_t left; /* of the run */
	uint32_t chosen; /* the sample after which so many are left */
	uint64_t random;
};

/* N for a queue that holds `bytes`: 1 until it is half full. */
uint32_t thinning_factor_for(size_t bytes, size_t limit);

static inline bool thinning_is_active(const struct thinning *thinning)
{
	return thinning->wanted > 1 || thinning->left;
}

/* What to multiply the sample's period by, or 0 to leave it out. `*period_at` gets the period's
 * place in the record, if the result is above 1. It reads only the fields of fixed size. */
uint32_t thinning_judge(struct thinning *thinning, const struct raw_record *sample,
			size_t *period_at);
