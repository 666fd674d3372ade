#include "format/read/spool/tool_records.h"

#include "format/events/tracing_data.h"
#include "format/limits.h"

static struct error *add_ids(struct schema *schema, struct event *event, struct cursor *ids)
{
	while (cursor_left(ids) >= 8)
		TRY(schema_add_id(schema, event, cursor_u64(ids)));
	return NULL;
}

static struct error *add_event(struct opening *opening, struct cursor *body)
{
	struct schema *schema = &opening->recording->schema;
	struct cursor start = *body;
	struct event_attr attr;
	struct event *event;

	cursor_u32(&start); /* the type */
	uint32_t size = cursor_u32(&start) ?: CONTAINER_SMALLEST_ATTR;
	const void *wire = cursor_bytes(body, size);

	/* A file has its events in its head, and records that were read by those. */
	if (!wire || size < CONTAINER_SMALLEST_ATTR ||
	    opening->recording->form.kind != RECORDING_PIPE)
		return NULL;
	attr_decode(&attr, wire, size, body->swap);
	TRY(schema_add_event(schema, &attr, NULL, &event));
	return add_ids(schema, event, body);
}

static struct error *update_event(struct schema *schema, struct cursor *body)
{
	uint64_t kind = cursor_u64(body);
	struct event *event = map_pointer(&schema->by_id, cursor_u64(body));
	const char *name = kind == CONTAINER_UPDATE_NAME ? cursor_string(body) : NULL;

	if (event && name && *name) {
		TRY_ALLOC(name = arena_string(&schema->arena, name));
		event->name = name;
	}
	return NULL;
}

static struct error *add_simpleperf_ids(struct schema *schema, struct cursor *body)
{
	for (uint64_t count = cursor_u64(body); count && !body->failed; count--) {
		uint64_t index = cursor_u64(body);
		uint64_t id = cursor_u64(body);

		if (!body->failed && index < schema->events.count)
			TRY(schema_add_id(schema, schema->events.items[index], id));
	}
	return NULL;
}

static struct error *store_section(struct opening *opening, uint64_t id, const struct cursor *bytes)
{
	size_t size = cursor_left(bytes);

	if (id >= FEATURE_COUNT || bytes->failed)
		return NULL;
	const uint8_t *copy = arena_copy(opening_arena(opening), bytes->at, size);

	TRY_ALLOC(copy);
	opening->sections[id] = (struct stored_section){ copy, size, true };
	return NULL;
}

static struct error *store_feature(struct opening *opening, struct cursor *body)
{
	uint64_t id = cursor_u64(body);

	/* perf ends its features with an empty one that is past all that it knows. */
	return cursor_left(body) ? store_section(opening, id, body) : NULL;
}

/* The size of the data comes first. Whether padding follows it depends on the writer. */
static struct error *store_tracing_data(struct opening *opening, struct cursor *body)
{
	uint32_t size = cursor_u32(body);

	if (cursor_left(body) > 4 && body->at[0] != (uint8_t)TRACING_DATA_MAGIC[0])
		cursor_u32(body);
	struct cursor data = cursor_slice(body, size);

	return store_section(opening, FEATURE_TRACING_DATA, &data);
}

static struct error *add_piece(struct output *whole, struct cursor *piece)
{
	TRY(limit_check("the size of a header section", whole->size + cursor_left(piece),
			LIMIT_SECTION_SIZE));
	output_bytes(whole, piece->at, cursor_left(piece));
	return output_flush(whole);
}

static struct error *add_parts_piece(struct output *parts, struct opening *opening,
				     struct cursor *body)
{
	const char *magic = cursor_bytes(body, MAGIC_SIZE);
	uint64_t offset = cursor_u64(body);
	uint64_t total = cursor_u64(body);

	if (!magic || body->failed || memcmp(magic, PARTS_MAGIC, MAGIC_SIZE) != 0)
		return NULL;
	if (!offset)
		parts->size = 0;
	if (offset != parts->size)
		return NULL;
	TRY(add_piece(parts, body));
	if (parts->size < total)
		return NULL;
	struct cursor whole = cursor_over(parts->bytes, parts->size, false);

	parts->size = 0;
	return store_section(opening, FEATURE_PARTS, &whole);
}

/* simpleperf splits a record that is too large for its header. Only tracing data gets so large. */
static struct error *join_split(struct output *split, struct opening *opening)
{
	struct cursor record = cursor_over(split->bytes, split->size, opening->swap);
	uint32_t type = cursor_u32(&record);

	split->size = 0;
	cursor_u32(&record); /* the rest of the header */
	if (type != WIRE_RECORD_TRACING_DATA && type != WIRE_RECORD_SIMPLEPERF_TRACING_DATA)
		return NULL;
	return store_tracing_data(opening, &record);
}

struct error *tool_record_apply(struct tool_records *pieces, struct opening *opening,
				const struct framed *frame)
{
	struct recording *recording = opening->recording;
	struct cursor whole = cursor_over(frame->bytes, frame->size, opening->swap);
	struct cursor body = whole;

	cursor_bytes(&body, sizeof(struct wire_record_header));
	if (frame->type >= WIRE_RECORD_SIMPLEPERF_FIRST &&
	    frame->type <= WIRE_RECORD_SIMPLEPERF_LAST)
		recording->header.from_simpleperf = true;
	switch (frame->type) {
	case WIRE_RECORD_ATTR:
		return add_event(opening, &body);
	case WIRE_RECORD_EVENT_TYPE:
		TRY_ALLOC(part_records_add(&opening->part_records, body.at, cursor_left(&body)));
		return add_parts_piece(&pieces->parts, opening, &body);
	case WIRE_RECORD_TRACING_DATA:
	case WIRE_RECORD_SIMPLEPERF_TRACING_DATA:
		return store_tracing_data(opening, &body);
	case WIRE_RECORD_BUILD_ID:
		return features_add_build_ids(opening, &whole);
	case WIRE_RECORD_EVENT_UPDATE:
		return update_event(&recording->schema, &body);
	case WIRE_RECORD_FEATURE:
		return store_feature(opening, &body);
	case WIRE_RECORD_SIMPLEPERF_SPLIT:
		return add_piece(&pieces->split, &body);
	case WIRE_RECORD_SIMPLEPERF_SPLIT_END:
		return join_split(&pieces->split, opening);
	case WIRE_RECORD_SIMPLEPERF_EVENT_ID:
		return add_simpleperf_ids(&recording->schema, &body);
	default:
		return NULL;
	}
}
