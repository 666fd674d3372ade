#include "analysis/live/queue.h"

#include "symbols/sorted.h"

#define PREFETCHED_HEAD (KIB / 2)
#define PREFETCHED_WITH_STACK (2 * KIB)

struct held_block {
	struct live_block block;
	size_t holders;
	uint64_t copy[];
};

static struct held_block *hold(const struct live_block *block)
{
	struct held_block *held = malloc(sizeof(*held) + (block->release ? 0 : block->size));

	if (!held) {
		if (block->release)
			block->release(block->context);
		return NULL;
	}
	held->block = *block;
	held->holders = 1;
	if (!block->release && block->size)
		held->block.bytes = memcpy(held->copy, block->bytes, block->size);
	return held;
}

static void let_go(struct held_block *held)
{
	if (--held->holders)
		return;
	if (held->block.release)
		held->block.release(held->block.context);
	free(held);
}

static struct error *take_records(struct record_queue *queue, const struct schema *schema,
				  struct held_block *held, record_visitor *arrived, void *context)
{
	const uint8_t *bytes = held->block.bytes;
	struct record_walk walk = { bytes, bytes + held->block.size, queue->position + 1 };
	struct raw_record raw;

	assert((uintptr_t)bytes % _Alignof(uint64_t) == 0);
	queue->position += held->block.size;
	while (record_walk_next(&walk, &raw)) {
		struct origin origin;

		if (raw.type >= WIRE_RECORD_FIRST_OF_TOOLS || !origin_decode(schema, &raw, &origin))
			origin.time = queue->latest;
		queue->latest = MAX(queue->latest, origin.time);
		TRY_ALLOC(vector_push(&queue->records,
				      (struct queued_record){ origin.time, raw, held }));
		held->holders++;
		if (raw.type != WIRE_RECORD_SAMPLE)
			TRY(arrived(context, &raw));
	}
	if (walk.at != walk.end)
		return error_new(ERROR_FORMAT, "a ring gave a record that is not whole");
	return NULL;
}

struct error *record_queue_push(struct record_queue *queue, const struct schema *schema,
				const struct live_block *block, record_visitor *arrived,
				void *context)
{
	struct held_block *held = hold(block);

	TRY_ALLOC(held);
	struct error *error =
		block->size ? take_records(queue, schema, held, arrived, context) : NULL;

	let_go(held);
	return error;
}

static bool is_sorted(const struct record_queue *queue)
{
	for (size_t i = 1; i < queue->records.count; i++) {
		if (queue->records.items[i - 1].time > queue->records.items[i].time)
			return false;
	}
	return true;
}

void queued_record_prefetch(const struct queued_record *record, bool with_stack)
{
	const struct raw_record *raw = &record->raw;
	size_t size = MIN(raw->size, with_stack ? PREFETCHED_WITH_STACK : PREFETCHED_HEAD);

	__builtin_prefetch(raw->bytes + raw->size - 1);
	for (size_t at = 0; at < size; at += CACHE_LINE)
		__builtin_prefetch(raw->bytes + at);
}

struct error *record_queue_sort(struct record_queue *queue, uint64_t time, size_t *due)
{
	_Static_assert(!offsetof(struct queued_record, time), "it is the key of the sort");
	TRY_ALLOC(is_sorted(queue) || vector_sort_by_start(&queue->records));
	*due = vector_count_up_to(&queue->records, time);
	return NULL;
}

void record_queue_pop(struct record_queue *queue, size_t count)
{
	struct queued_record *records = queue->records.items;

	for (size_t i = 0; i < count; i++)
		let_go(records[i].block);
	queue->records.count -= count;
	if (count)
		memmove(records, records + count, queue->records.count * sizeof(*records));
}

void record_queue_deinit(struct record_queue *queue)
{
	vector_for_each(record, &queue->records)
		let_go(record->block);
	vector_deinit(&queue->records);
}
