#include "record/target/migrations.h"

#include "record/target/running.h"

static struct record_walk walk_over(const void *records, size_t size)
{
	return (struct record_walk){ records, (const uint8_t *)records + size, 1 };
}

struct error *migrations_note_births(struct migrations *migrations, const void *records,
				     size_t size)
{
	struct record_walk walk = walk_over(records, size);
	struct raw_record raw;
	struct record record;

	while (record_walk_next(&walk, &raw))
		if (raw.type == WIRE_RECORD_FORK &&
		    record_decode(migrations->schema, &raw, &record) &&
		    record.task.pid == record.task.tid)
			TRY_ALLOC(map_insert(&migrations->known, (uint32_t)record.task.pid));
	return NULL;
}

struct error *migrations_introduce(struct migrations *migrations, const void *records, size_t size,
				   struct output *output)
{
	struct record_walk walk = walk_over(records, size);
	struct raw_record raw;
	struct origin origin;

	while (record_walk_next(&walk, &raw)) {
		if (!origin_decode(migrations->schema, &raw, &origin) || origin.pid <= 0 ||
		    map_find(&migrations->known, (uint32_t)origin.pid))
			continue;
		TRY_ALLOC(map_insert(&migrations->known, (uint32_t)origin.pid));
		/* From an exec on, the kernel tells all. */
		if (raw.type != WIRE_RECORD_COMM || !(raw.misc & WIRE_MISC_COMM_EXEC))
			TRY(running_encode_migrated(migrations->plan, origin.pid, origin.time - 1,
						    migrations->schema->events.items[0], output));
	}
	return NULL;
}

void migrations_deinit(struct migrations *migrations)
{
	map_deinit(&migrations->known);
}
