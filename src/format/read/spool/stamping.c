#include "format/read/spool/stages.h"
#include "format/write/appending.h"

#define UNTIMED_MAX (16 * MIB)

bool stamping_is_needed(const struct schema *schema)
{
	return schema->events.count && !schema->lacks_time &&
	       !attr_has(&schema->events.items[0]->attr, ATTR_SAMPLE_ID_ALL);
}

static struct origin origin_from_body(const struct schema *schema, const struct raw_record *raw)
{
	struct origin origin = { schema->events.items[0], .pid = -1, .tid = -1 };
	struct record record;

	if (!record_decode(schema, raw, &record))
		return origin;
	if (raw->type == WIRE_RECORD_FORK || raw->type == WIRE_RECORD_EXIT) {
		bool is_fork = raw->type == WIRE_RECORD_FORK;

		origin.time = record.task.time;
		origin.pid = is_fork ? record.task.parent_pid : record.task.pid;
		origin.tid = is_fork ? record.task.parent_tid : record.task.tid;
	} else if (raw->type == WIRE_RECORD_COMM) {
		origin.pid = record.comm.pid;
		origin.tid = record.comm.tid;
	} else if (raw->type == WIRE_RECORD_MMAP || raw->type == WIRE_RECORD_MMAP2) {
		origin.pid = record.mmap.pid;
		origin.tid = record.mmap.tid;
	}
	return origin;
}

static void put_stamped(const struct raw_record *raw, const struct origin *origin,
			struct output *output)
{
	size_t start = record_begin(output, raw->type, raw->misc);

	output_bytes(output, raw->bytes + 8, raw->size - 8);
	put_trailer(output, origin);
	record_end_or_drop(output, start);
}

/* They came after the last timed record, unless the file has gone on to another CPU's ring. */
static void release(struct stamping *stamping, const struct schema *schema, uint64_t next_time,
		    struct output *output)
{
	struct record_walk untimed = walk_output(&stamping->untimed);
	struct raw_record raw;

	while (record_walk_next(&untimed, &raw)) {
		struct origin origin = origin_from_body(schema, &raw);

		origin.time = stamping->last_time ? MIN(stamping->last_time + 1, next_time) : 0;
		put_stamped(&raw, &origin, output);
	}
	stamping->untimed.size = 0;
}

void stamping_add_times(struct stamping *stamping, const struct schema *schema,
			struct record_walk batch, struct output *output)
{
	struct raw_record raw;

	while (record_walk_next(&batch, &raw)) {
		bool is_sample = raw.type == WIRE_RECORD_SAMPLE;
		struct origin origin = origin_from_body(schema, &raw);

		if (raw.type >= WIRE_RECORD_FIRST_OF_TOOLS ||
		    (is_sample && !origin_decode(schema, &raw, &origin))) {
			output_bytes(output, raw.bytes, raw.size);
		} else if (is_sample || origin.time) {
			release(stamping, schema, origin.time, output);
			stamping->last_time = origin.time;
			if (is_sample)
				output_bytes(output, raw.bytes, raw.size);
			else
				put_stamped(&raw, &origin, output);
		} else {
			output_bytes(&stamping->untimed, raw.bytes, raw.size);
		}
	}
	if (stamping->untimed.size > UNTIMED_MAX)
		stamping_finish(stamping, schema, output);
}

void stamping_finish(struct stamping *stamping, const struct schema *schema, struct output *output)
{
	release(stamping, schema, UINT64_MAX, output);
}
