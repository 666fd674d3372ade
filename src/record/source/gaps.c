#include "record/source/gaps.h"

enum {
	/* From then on the last one grows. */
	MOST_GAPS = 1 << 17
};

struct ring_history {
	uint64_t whole_until; /* nothing is missing up to here */
	uint64_t full_until; /* when it was last emptied after being full */
};

static struct error *add_gap(struct gaps *gaps, const struct ring_history *ring, uint64_t time,
			     uint64_t *end)
{
	struct gap gap = { MIN(ring->whole_until, time), time };

	if (ring->full_until > gap.first)
		gap.last = MIN(time, ring->full_until);
	*end = gap.last;
	if (gaps->list.count < MOST_GAPS) {
		TRY_ALLOC(vector_push(&gaps->list, gap));
		return NULL;
	}
	struct gap *last = vector_last(&gaps->list);

	*last = (struct gap){ MIN(last->first, gap.first), MAX(last->last, gap.last) };
	return NULL;
}

struct error *gaps_note(struct gaps *gaps, const struct schema *schema, const struct batch *batch,
			uint64_t *end)
{
	struct record_walk walk = { batch->bytes, batch->bytes + batch->size, 1 };
	size_t cpu = (size_t)batch->cpu;
	struct raw_record raw;
	struct origin origin;

	*end = 0;
	if (cpu >= gaps->rings.count)
		TRY_ALLOC(vector_extend(&gaps->rings, cpu + 1 - gaps->rings.count));
	struct ring_history *ring = &gaps->rings.items[cpu];

	while ((batch->has_loss || batch->was_full) && record_walk_next(&walk, &raw)) {
		if (!origin_decode(schema, &raw, &origin))
			continue;
		if (raw.type == WIRE_RECORD_LOST)
			TRY(add_gap(gaps, ring, origin.time, end));
		ring->whole_until = origin.time;
	}
	if (batch->was_full)
		*end = ring->full_until = batch->taken_at;
	else
		ring->whole_until = batch->taken_at;
	return NULL;
}

struct error *gaps_confirm_suspected(struct gaps *gaps)
{
	uint64_t end;

	vector_for_each(ring, &gaps->rings)
		if (ring->full_until > ring->whole_until)
			TRY(add_gap(gaps, ring, ring->full_until, &end));
	return NULL;
}

void gaps_deinit(struct gaps *gaps)
{
	vector_deinit(&gaps->list);
	vector_deinit(&gaps->rings);
}
