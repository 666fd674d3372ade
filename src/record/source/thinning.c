#include "record/source/thinning.h"

#include "base/containers/hash.h"

enum {
	/* From the middle of the queue on, N doubles with each such part of it. */
	STEPS_PER_QUEUE = 16
};

uint32_t thinning_factor_for(size_t bytes, size_t limit)
{
	uint32_t factor = 1;

	for (size_t mark = limit / 2; bytes >= mark && factor < THINNING_MAX_FACTOR;
	     mark += limit / STEPS_PER_QUEUE)
		factor *= 2;
	return factor;
}

/* With a fixed period a sample has no field to correct, or each one counts, as with waits and
 * calls. The members of a group are weighed by their counts, and not by the period. */
static bool may_be_thinned(const struct event *event)
{
	return attr_has(&event->attr, ATTR_FREQ) && event->layout.period &&
	       !(event->attr.sample_type & WIRE_SAMPLE_READ);
}

uint32_t thinning_judge(struct thinning *thinning, const struct raw_record *sample,
			size_t *period_at)
{
	struct origin origin;

	if (!origin_decode(thinning->schema, sample, &origin) || !may_be_thinned(origin.event))
		return 1;
	if (!thinning->left) {
		thinning->factor = thinning->left = MAX(thinning->wanted, 1u);
		thinning->random = hash_number(thinning->random + origin.time + 1);
		thinning->chosen = (uint32_t)(thinning->random >> 32) % thinning->factor;
	}
	*period_at = origin.event->layout.period;
	return --thinning->left == thinning->chosen ? thinning->factor : 0;
}
