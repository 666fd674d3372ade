#include "format/repair.h"

/* perf 6.1 refuses an attr that is larger than its own, or that has a flag after ATTR_SIGTRAP. */
static struct error *copy_events(struct schema *copy, const struct schema *schema)
{
	vector_for_each(each, &schema->events) {
		const struct event *event = *each;
		struct event_attr attr = event->attr;
		struct event *added;

		attr.config3 = 0;
		attr.flags &= (UINT64_C(2) << ATTR_SIGTRAP) - 1;
		TRY(schema_add_event(copy, &attr, event->name, &added));
		added->leader = event->leader;
		added->format = event->format;
		vector_for_each(id, &event->ids)
			TRY(schema_add_id(copy, added, *id));
	}
	return NULL;
}

/* perf stops at a record that it does not know, or cannot parse or give to an event. */
static bool perf_takes(const struct schema *schema, const struct raw_record *raw)
{
	struct sample sample;
	struct record record;

	if (raw->type == WIRE_RECORD_SAMPLE)
		return sample_decode(schema, raw, &sample);
	/* These point into a hardware trace, which is left behind. */
	if (raw->type == WIRE_RECORD_AUX || raw->type == WIRE_RECORD_ITRACE_START ||
	    raw->type > WIRE_RECORD_TEXT_POKE)
		return raw->type == WIRE_RECORD_FINISHED_ROUND;
	return record_decode(schema, raw, &record) &&
	       (schema->events.count == 1 || !record.origin.id ||
		map_find(&schema->by_id, record.origin.id));
}

struct repair {
	const struct schema *schema;
	struct writer *writer;
};

static struct error *copy_chunk(void *context, UNUSED size_t chunk, UNUSED unsigned worker,
				struct record_walk walk)
{
	const struct repair *repair = context;
	struct raw_record raw;

	while (record_walk_next(&walk, &raw))
		if (perf_takes(repair->schema, &raw))
			TRY(writer_append(repair->writer, raw.bytes, raw.size));
	return NULL;
}

struct error *recording_repair(const struct recording *recording, struct writer_options destination,
			       const struct progress *progress)
{
	CLEANUP(schema_deinit) struct schema schema = { 0 };
	AUTO(writer) struct writer *writer = NULL;

	destination.schema = &schema;
	destination.header = &recording->header;
	TRY(copy_events(&schema, &recording->schema));
	TRY(writer_create(&destination, &writer));
	TRY(recording_for_each_chunk(recording,
				     (struct chunk_loop){ 1, true, *progress, "copying" },
				     copy_chunk, &(struct repair){ &schema, writer }));
	return writer_finish(writer, NULL);
}
