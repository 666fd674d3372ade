#include "record/source/duplicates.h"

#include "base/containers/hash.h"

enum {
	/* Two copies of an event take turns. If one alone speaks this often, the owner belongs to
	 * an earlier thread of that tid, whose end was lost. */
	PATIENCE = 7,
	MISS_BITS = 3,
};

/* The latest record other than a sample that was kept. */
struct last_record {
	uint64_t content;
	uint64_t id;
};

static uint64_t owner_key(int32_t tid, int cpu, uint32_t event)
{
	return map_pair((uint32_t)tid, (uint32_t)cpu << 16 | event);
}

static struct error *judge_sample(struct duplicates *duplicates, const struct batch *batch,
				  const struct origin *origin, bool *is_duplicate)
{
	/* After thinning, the two copies no longer take turns. */
	bool is_a_miss = !batch->thinning_factor;
	struct map_entry *owner = map_insert(
		&duplicates->owners, owner_key(origin->tid, batch->cpu, origin->event->index));

	TRY_ALLOC(owner);
	*is_duplicate = owner->value && owner->value >> MISS_BITS != origin->id &&
			(owner->value & PATIENCE) < PATIENCE;
	owner->value = *is_duplicate ? owner->value + is_a_miss : origin->id << MISS_BITS;
	return NULL;
}

static void forget_thread(struct duplicates *duplicates, int32_t tid)
{
	map_for_each(cpu, &duplicates->last_records)
		for (uint32_t event = 0; event < duplicates->schema->events.count; event++)
			map_remove(&duplicates->owners, owner_key(tid, (int)cpu->key, event));
}

/* The same for two copies of a record, which differ in time and id. */
static uint64_t content_of(const struct record *record)
{
	uint64_t seed = hash_number(
		map_pair(record->type << 16 | record->misc, (uint32_t)record->origin.tid));

	switch (record->type) {
	case WIRE_RECORD_COMM:
		return hash_bytes(record->comm.name, strlen(record->comm.name),
				  seed + (uint32_t)record->comm.tid);
	case WIRE_RECORD_MMAP:
	case WIRE_RECORD_MMAP2:
		return hash_bytes(record->mmap.path, strlen(record->mmap.path),
				  hash_number(seed + record->mmap.start) + record->mmap.length);
	case WIRE_RECORD_FORK:
	case WIRE_RECORD_EXIT:
		return seed + (uint32_t)record->task.tid;
	case WIRE_RECORD_SWITCH:
	case WIRE_RECORD_SWITCH_CPU_WIDE:
		return seed;
	default:
		return 0;
	}
}

/* The kernel writes the copies of such a record one after the other. */
static void judge_other(struct duplicates *duplicates, struct last_record *last,
			const struct record *record, bool *is_duplicate)
{
	uint64_t content = content_of(record);

	if (!content)
		return;
	*is_duplicate = content == last->content && record->origin.id != last->id;
	if (*is_duplicate)
		return;
	*last = (struct last_record){ content, record->origin.id };
	if (record->type == WIRE_RECORD_EXIT)
		forget_thread(duplicates, record->task.tid);
}

struct error *duplicates_remove(struct duplicates *duplicates, struct batch *batch)
{
	struct record_walk walk = { batch->bytes, batch->bytes + batch->size, 1 };
	struct map_entry *last = map_insert(&duplicates->last_records, (uint64_t)batch->cpu);
	struct raw_record raw;

	TRY_ALLOC(last);
	if (!last->pointer)
		TRY_ALLOC(last->pointer = calloc(1, sizeof(struct last_record)));
	batch->size = 0;
	while (record_walk_next(&walk, &raw)) {
		uint8_t *place = batch->bytes + batch->size;
		struct record record;
		bool is_duplicate = false;

		if (raw.type != WIRE_RECORD_SAMPLE) {
			if (record_decode(duplicates->schema, &raw, &record))
				judge_other(duplicates, last->pointer, &record, &is_duplicate);
		} else if (origin_decode(duplicates->schema, &raw, &record.origin) &&
			   record.origin.event->index + duplicates->unstored_events <
				   duplicates->schema->events.count) {
			TRY(judge_sample(duplicates, batch, &record.origin, &is_duplicate));
		}
		if (is_duplicate)
			continue;
		if (place != raw.bytes)
			memmove(place, raw.bytes, raw.size);
		batch->size += raw.size;
	}
	return NULL;
}

void duplicates_deinit(struct duplicates *duplicates)
{
	map_for_each(last, &duplicates->last_records)
		free(last->pointer);
	map_deinit(&duplicates->last_records);
	map_deinit(&duplicates->owners);
}
