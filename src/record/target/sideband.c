#include "record/target/sideband.h"

#include "base/cursor.h"
#include "format/record.h"

/* The events' ids are not all known yet, so there is no schema to decode with. */
static struct cursor body_of(const struct raw_record *raw)
{
	const size_t header = sizeof(struct wire_record_header);

	return cursor_over(raw->bytes + header, raw->size - header, false);
}

static struct error *read_fork(struct sideband *sideband, struct cursor body)
{
	struct birth birth;

	birth.pid = (pid_t)cursor_u32(&body);
	cursor_u32(&body);
	birth.tid = (pid_t)cursor_u32(&body);
	birth.creator = (pid_t)cursor_u32(&body);
	birth.time = cursor_u64(&body);
	/* A task with an event twice tells of each birth twice. */
	if (body.failed || birth.tid <= 0 || map_find(&sideband->born, (uint64_t)birth.tid))
		return NULL;
	TRY_ALLOC(map_insert(&sideband->born, (uint64_t)birth.tid));
	TRY_ALLOC(vector_push(&sideband->births, birth));
	return NULL;
}

static struct error *read_exec(struct sideband *sideband, struct cursor body)
{
	uint32_t pid = cursor_u32(&body);

	cursor_u32(&body);
	cursor_string(&body);
	/* For all our events, the origin starts with the task and the time. */
	cursor_seek(&body, ALIGN_UP(cursor_offset(&body), 8) + 2 * sizeof(uint32_t));

	uint64_t time = cursor_u64(&body);

	if (body.failed)
		return NULL;

	struct map_entry *entry = map_insert(&sideband->first_exec, pid);

	TRY_ALLOC(entry);
	if (!entry->value || time < entry->value)
		entry->value = time;
	return NULL;
}

static int compare_births(const void *a, const void *b)
{
	return COMPARE(((const struct birth *)a)->time, ((const struct birth *)b)->time);
}

struct error *sideband_gather(struct sideband *sideband)
{
	drain_now(sideband->drain);
	sideband->births.count = 0;
	for (const struct batch *batch;
	     (batch = queue_peek(sideband->queue, sideband->last_read));) {
		struct record_walk walk = { batch->bytes, batch->bytes + batch->size, 1 };
		struct raw_record raw;

		sideband->last_read = batch;
		while (record_walk_next(&walk, &raw)) {
			if (raw.type == WIRE_RECORD_FORK)
				TRY(read_fork(sideband, body_of(&raw)));
			else if (raw.type == WIRE_RECORD_COMM && raw.misc & WIRE_MISC_COMM_EXEC)
				TRY(read_exec(sideband, body_of(&raw)));
		}
	}
	vector_sort(&sideband->births, compare_births);
	return NULL;
}

void sideband_deinit(struct sideband *sideband)
{
	vector_deinit(&sideband->births);
	map_deinit(&sideband->born);
	map_deinit(&sideband->first_exec);
}
