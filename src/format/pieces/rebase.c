#include "format/pieces/rebase.h"

#include "format/bytes.h"

enum {
	/* In a FORK or an EXIT, after the header and two tasks. */
	TASK_TIME_OFFSET = 24
};

/* Where a field of the origin lies in a record of `event`, or NULL. */
static uint8_t *field_at(const struct event *event, const struct raw_record *raw, uint8_t *bytes,
			 size_t field)
{
	bool is_sample = raw->type == WIRE_RECORD_SAMPLE;
	const struct origin_layout *layout =
		is_sample ? &event->layout.sample : &event->layout.trailer;
	uint8_t offset = ((const uint8_t *)layout)[field];

	if (!offset || raw->size < layout->size + (is_sample ? 0U : 8U))
		return NULL;
	return is_sample ? bytes + offset : bytes + raw->size - layout->size - 8 + offset;
}

/* False if the record is to go. */
static bool rebase_record(const struct rebasing *rebasing, const struct schema *schema,
			  const struct raw_record *raw, uint8_t *bytes)
{
	/* The id lies at one place for all events, or no record could be told from another. */
	uint8_t *id =
		field_at(schema->events.items[0], raw, bytes, offsetof(struct origin_layout, id));
	const struct map_entry *new_id = id ? map_find(&rebasing->ids, load_u64(id)) : NULL;
	struct origin origin;

	if (new_id)
		store_u64(id, new_id->value);
	if (!origin_decode(schema, raw, &origin))
		return true;
	uint8_t *time = field_at(origin.event, raw, bytes, offsetof(struct origin_layout, time));

	if (!time)
		return true;
	store_u64(time, rebased_time(rebasing, origin.time));
	if ((raw->type == WIRE_RECORD_FORK || raw->type == WIRE_RECORD_EXIT) &&
	    raw->size >= TASK_TIME_OFFSET + sizeof(uint64_t))
		store_u64(bytes + TASK_TIME_OFFSET,
			  rebased_time(rebasing, load_u64(bytes + TASK_TIME_OFFSET)));
	return origin.time || !rebasing->drops_preamble;
}

size_t rebase_records(const struct rebasing *rebasing, const struct schema *schema,
		      uint8_t *records, size_t size)
{
	struct record_walk walk = { records, records + size };
	struct raw_record raw;
	size_t kept = 0;

	while (record_walk_next(&walk, &raw)) {
		uint8_t *bytes = records + (raw.bytes - records);

		if (raw.type < WIRE_RECORD_FIRST_OF_TOOLS &&
		    !rebase_record(rebasing, schema, &raw, bytes))
			continue;
		memmove(records + kept, bytes, raw.size);
		kept += raw.size;
	}
	return kept;
}
