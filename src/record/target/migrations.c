#include "record/target/migrations.h"

#include "record/target/running.h"

static struct record_walk walk_over(const void *records, size_t size)
{
	return (struct record_walk){ records, (const uint8_t *)records + size, 1 };
}

struct error *latecomers_note_births(struct latecomers *latecomers, const void *records,
				     size_t size)
{
	struct record_walk walk = walk_over(records, size);
	struct raw_record raw;
	struct record record;

	while (record_walk_next(&walk, &raw))
		if (raw.type == WIRE_RECORD_FORK &&
		    record_decode(latecomers->schema, &raw, &record) &&
		    record.task.pid == record.task.tid)
			TRY_ALLOC(map_insert(&latecomers->known, (uint32_t)record.task.pid));
	return NULL;
}

struct error *latecomers_introduce(struct latecomers *latecomers, const void *records, size_t size,
				   struct output *output)
{
	struct record_walk walk = walk_over(records, size);
	struct raw_record raw;
	struct origin origin;

	while (record_walk_next(&walk, &raw)) {
		if (!origin_decode(latecomers->schema, &raw, &origin) || origin.pid <= 0 ||
		    map_find(&latecomers->known, (uint32_t)origin.pid))
			continue;
		TRY_ALLOC(map_insert(&latecomers->known, (uint32_t)origin.pid));
		/* From an exec on, the kernel tells all. */
		if (raw.type != WIRE_RECORD_COMM || !(raw.misc & WIRE_MISC_COMM_EXEC))
			TRY(running_encode_latecomer(latecomers->plan, origin.pid, origin.time - 1,
						     latecomers->schema->events.items[0], output));
	}
	return NULL;
}

void latecomers_deinit(struct latecomers *latecomers)
{
	map_deinit(&latecomers->known);
}
