#include "format/write/envelope.h"

#include <assert.h>

#include "format/write/appending.h"

/* `perf inject` crashes on a feature bit that it does not know, so our section has none. */
static bool is_listed(const struct sections *sections, size_t id)
{
	return sections->by_id[id].present && id != FEATURE_PARTS;
}

void put_file_header(struct output *output, const struct file_extents *extents,
		     const struct sections *sections)
{
	uint64_t bits[FEATURE_COUNT / 64] = { 0 };

	for (size_t id = 0; sections && id < FEATURE_COUNT; id++)
		bits[id / 64] |= (uint64_t)is_listed(sections, id) << id % 64;
	put_u64(output, CONTAINER_MAGIC);
	put_u64(output, CONTAINER_HEADER_SIZE);
	output_bytes(output, extents, sizeof(*extents));
	output_repeat(output, 0, CONTAINER_SECTION_SIZE); /* event types, which nothing reads now */
	output_bytes(output, bits, sizeof(bits));
}

/* The true sections stand last, and go with a kill or a cut. perf skips this copy of them. */
static void put_early_features(struct output *output, const struct sections *sections)
{
	output_bytes(output, EARLY_FEATURES_MAGIC, MAGIC_SIZE);
	for (size_t id = 0; id < FEATURE_COUNT; id++) {
		if (!sections->by_id[id].present)
			continue;
		put_u64(output, id);
		put_u64(output, sections->by_id[id].size);
		output_bytes(output, section_bytes(sections, id), sections->by_id[id].size);
		put_padding(output, 0, 8);
	}
}

void put_file_head(struct output *output, const struct schema *schema,
		   const struct sections *sections, struct file_extents *extents)
{
	uint32_t attr_size = common_attr_size(schema);
	uint64_t ids_offset = CONTAINER_HEADER_SIZE;

	*extents = (struct file_extents){ .attr_size = attr_size + CONTAINER_SECTION_SIZE };
	output_repeat(output, 0, CONTAINER_HEADER_SIZE);
	vector_for_each(event, &schema->events)
		output_bytes(output, (*event)->ids.items, 8 * (*event)->ids.count);
	extents->attrs_offset = output->size;
	vector_for_each(event, &schema->events) {
		put_attr(output, &(*event)->attr, attr_size);
		put_u64(output, ids_offset);
		put_u64(output, 8 * (*event)->ids.count);
		ids_offset += 8 * (*event)->ids.count;
	}
	extents->attrs_size = output->size - extents->attrs_offset;
	put_early_features(output, sections);
	extents->data_offset = output->size;

	if (output->errno_value)
		return;
	output->size = 0;
	put_file_header(output, extents, NULL);
	output->size = (size_t)extents->data_offset;
}

void put_file_tail(struct output *output, const struct sections *sections,
		   const struct file_extents *extents)
{
	uint64_t start = extents->data_offset + extents->data_size;

	for (size_t id = 0; id < FEATURE_COUNT; id++)
		start += is_listed(sections, id) ? CONTAINER_SECTION_SIZE : 0;
	for (size_t id = 0; id < FEATURE_COUNT; id++) {
		if (is_listed(sections, id)) {
			put_u64(output, start + sections->by_id[id].start);
			put_u64(output, sections->by_id[id].size);
		}
	}
	const struct section *ours = &sections->by_id[FEATURE_PARTS];

	assert(ours->start + ours->size == sections->bytes.size);
	output_bytes(output, sections->bytes.bytes, ours->start);
	put_u64(output, ours->size);
	output_bytes(output, section_bytes(sections, FEATURE_PARTS), ours->size);
}

static struct error *put_attr_record(struct output *output, const struct schema *schema,
				     const struct event *event)
{
	uint32_t size = attr_wire_size(&event->attr);
	size_t room = (WIRE_RECORD_MAX - sizeof(struct wire_record_header) - size) / 8;
	/* An only event is known without its ids. */
	size_t ids = schema->events.count == 1 ? MIN(event->ids.count, room) : event->ids.count;
	size_t start = record_begin(output, WIRE_RECORD_ATTR, 0);

	put_attr(output, &event->attr, size);
	output_bytes(output, event->ids.items, 8 * ids);
	if (record_end(output, start))
		return NULL;
	return error_with_remedy(error_new(ERROR_LIMIT,
					   "%s is open %zu times, past a pipe's limit of %zu",
					   event->name, ids, room),
				 "Write to a file, or record one event only.");
}

static void put_name_record(struct output *output, const struct event *event)
{
	if (!event->ids.count)
		return;
	size_t start = record_begin(output, WIRE_RECORD_EVENT_UPDATE, 0);

	put_u64(output, CONTAINER_UPDATE_NAME);
	put_u64(output, event->ids.items[0]);
	put_text(output, event->name);
	record_end_or_drop(output, start);
}

static void put_feature_record(struct output *output, const struct sections *sections, size_t id)
{
	size_t start = record_begin(output, WIRE_RECORD_FEATURE, 0);

	put_u64(output, id);
	output_bytes(output, section_bytes(sections, id), sections->by_id[id].size);
	record_end_or_drop(output, start);
}

/* Its payload follows the record, and does not count in its size. */
static void put_tracing_record(struct output *output, const struct sections *sections)
{
	size_t size = sections->by_id[FEATURE_TRACING_DATA].size;
	size_t start = record_begin(output, WIRE_RECORD_TRACING_DATA, 0);

	put_u32(output, (uint32_t)ALIGN_UP(size, 8));
	record_end_or_drop(output, start);
	output_bytes(output, section_bytes(sections, FEATURE_TRACING_DATA), size);
	put_padding(output, start, 8);
}

/* In a pipe perf stops at a feature or a record that it does not know, but skips EVENT_TYPE. */
static void put_parts_records(struct output *output, const struct sections *sections)
{
	const size_t piece = 32 * KIB;
	size_t size = sections->by_id[FEATURE_PARTS].size;

	for (size_t done = 0; done < size; done += piece) {
		size_t start = record_begin(output, WIRE_RECORD_EVENT_TYPE, 0);

		output_bytes(output, PARTS_MAGIC, MAGIC_SIZE);
		put_u64(output, done);
		put_u64(output, size);
		output_bytes(output, section_bytes(sections, FEATURE_PARTS) + done,
			     MIN(piece, size - done));
		record_end_or_drop(output, start);
	}
}

void put_pipe_tail(struct output *output, const struct sections *sections)
{
	output_bytes(output, section_bytes(sections, FEATURE_BUILD_ID),
		     sections->by_id[FEATURE_BUILD_ID].size);
	put_parts_records(output, sections);
}

struct error *put_pipe_head(struct output *output, const struct schema *schema,
			    const struct sections *sections)
{
	put_u64(output, CONTAINER_MAGIC);
	put_u64(output, CONTAINER_PIPE_HEADER_SIZE);
	vector_for_each(event, &schema->events)
		TRY(put_attr_record(output, schema, *event));
	for (size_t id = FEATURE_HOSTNAME; id <= FEATURE_LAST_OF_PERF; id++)
		if (sections->by_id[id].size)
			put_feature_record(output, sections, id);
	/* The descriptions of many events do not fit a record. */
	vector_for_each(event, &schema->events)
		put_name_record(output, *event);
	if (sections->by_id[FEATURE_TRACING_DATA].present)
		put_tracing_record(output, sections);
	put_pipe_tail(output, sections);
	return NULL;
}
