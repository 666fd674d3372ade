#include "format/write/sections.h"

#include <endian.h>

#include "format/events/tracing_data.h"
#include "format/write/appending.h"

struct description {
	const struct schema *schema;
	const struct recording_header *header;
	int compression;
};

uint32_t common_attr_size(const struct schema *schema)
{
	uint32_t size = CONTAINER_SMALLEST_ATTR;

	vector_for_each(event, &schema->events)
		size = MAX(size, attr_wire_size(&(*event)->attr));
	return size;
}

void put_attr(struct output *output, const struct event_attr *attr, uint32_t size)
{
	uint8_t wire[ATTR_WIRE_MAX];

	attr_encode(attr, wire, size);
	output_bytes(output, wire, size);
}

static void put_sized_text(struct output *output, const char *text)
{
	if (!text)
		return;
	put_u32(output, (uint32_t)ALIGN_UP(strlen(text) + 1, CONTAINER_TEXT_ALIGNMENT));
	size_t start = output->size;

	put_text(output, text);
	put_padding(output, start, CONTAINER_TEXT_ALIGNMENT);
}

static void put_tracing_data(struct output *output, const struct description *of)
{
	if (of->header->tracing_data)
		output_bytes(output, of->header->tracing_data, of->header->tracing_data_size);
	else
		tracing_data_encode(output, of->schema);
}

static void put_build_ids(struct output *output, const struct recording_header *header)
{
	vector_for_each(entry, &header->build_ids) {
		size_t start = record_begin(output, WIRE_RECORD_BUILD_ID,
					    entry->cpumode | WIRE_MISC_BUILD_ID_SIZE);

		put_u32(output, (uint32_t)entry->pid);
		output_bytes(output, entry->id.bytes, BUILD_ID_MAX);
		output_bytes(output, (uint8_t[4]){ entry->id.size }, 4);
		put_text(output, entry->path);
		record_end_or_drop(output, start);
	}
}

static void put_command_line(struct output *output, const struct recording_header *header)
{
	if (header->command_line.count)
		put_u32(output, (uint32_t)header->command_line.count);
	vector_for_each(word, &header->command_line)
		put_sized_text(output, *word);
}

static void put_events(struct output *output, const struct schema *schema)
{
	uint32_t size = common_attr_size(schema);

	put_u32(output, (uint32_t)schema->events.count);
	put_u32(output, size);
	vector_for_each(event, &schema->events) {
		/* The head has the ids too, but samply takes them from here. */
		size_t ids = (*event)->ids.count;

		put_attr(output, &(*event)->attr, size);
		put_u32(output, (uint32_t)ids);
		put_sized_text(output, (*event)->name);
		output_bytes(output, (*event)->ids.items, 8 * ids);
	}
}

static void put_groups(struct output *output, const struct schema *schema)
{
	size_t start = output->size;
	uint32_t groups = 0;

	for (uint32_t leader = 0, members; leader < schema->events.count; leader += members) {
		for (members = 1; leader + members < schema->events.count; members++)
			if (schema->events.items[leader + members]->leader != leader)
				break;
		if (members == 1)
			continue;
		if (!groups++)
			put_u32(output, 0);
		put_sized_text(output, "{anon_group}");
		put_u32(output, leader);
		put_u32(output, members);
	}
	if (groups && !output->errno_value)
		store_u32(output->bytes + start, groups);
}

static void put_compression(struct output *output, int level)
{
	/* A version, zstd, the level, a ratio that is only shown, and perf's buffer size. */
	uint32_t fields[] = { 0, 1, (uint32_t)level, 0, 2 * FRAME_CONTENT_MAX };

	if (level)
		output_bytes(output, fields, sizeof(fields));
}

static void put_clock(struct output *output, const struct wall_clock *clock)
{
	if (!clock->anchors.count)
		return;
	put_u32(output, CONTAINER_CLOCK_DATA_VERSION);
	put_u32(output, clock->clock_id);
	put_u64(output, clock->anchors.items[0].time_of_day);
	put_u64(output, clock->anchors.items[0].time);
}

/* Our section starts at `start`, and ends the output. */
static void put_part(struct output *output, size_t start, const struct part *part)
{
	size_t count_at = start + MAGIC_SIZE + sizeof(uint32_t);

	if (output->size == start) {
		output_bytes(output, PARTS_MAGIC, MAGIC_SIZE);
		put_u32(output, htole32(PARTS_VERSION));
		put_u32(output, 0);
	}
	put_u32(output, htole32(part->kind));
	put_u32(output, htole32(part->version));
	put_u64(output, htole64(part->size));
	output_bytes(output, part->bytes, part->size);
	put_padding(output, start, 8);
	if (!output->errno_value)
		store_u32(output->bytes + count_at,
			  htole32(le32toh(load_u32(output->bytes + count_at)) + 1));
}

static void put_parts(struct output *output, const struct recording_header *header)
{
	size_t start = output->size;

	vector_for_each(part, &header->parts)
		put_part(output, start, part);
}

struct error *sections_add_part(struct sections *sections, const struct part *part)
{
	size_t start = sections->by_id[FEATURE_PARTS].start;

	put_part(&sections->bytes, start, part);
	sections->by_id[FEATURE_PARTS] =
		(struct section){ true, start, sections->bytes.size - start };
	return output_flush(&sections->bytes);
}

static void put_other(struct output *output, const struct recording_header *header, uint32_t id)
{
	vector_for_each(feature, &header->other_features) {
		if (feature->id == id) {
			output_bytes(output, feature->bytes, feature->size);
			return;
		}
	}
}

static void put_section(struct output *output, const struct description *of, uint32_t id)
{
	const struct recording_header *header = of->header;

	switch (id) {
	case FEATURE_TRACING_DATA:
		put_tracing_data(output, of);
		break;
	case FEATURE_BUILD_ID:
		put_build_ids(output, header);
		break;
	case FEATURE_HOSTNAME:
		/* This one tells readers on other machines the word size of the feature bits. */
		put_sized_text(output, header->hostname ? header->hostname : "");
		break;
	case FEATURE_OS_RELEASE:
		put_sized_text(output, header->kernel_release);
		break;
	case FEATURE_VERSION:
		put_sized_text(output, header->tool_version);
		break;
	case FEATURE_ARCH:
		put_sized_text(output, header->machine);
		break;
	case FEATURE_NR_CPUS:
		if (header->cpus_available || header->cpus_online) {
			put_u32(output, header->cpus_available);
			put_u32(output, header->cpus_online);
		}
		break;
	case FEATURE_CPU_DESCRIPTION:
		put_sized_text(output, header->cpu_description);
		break;
	case FEATURE_COMMAND_LINE:
		put_command_line(output, header);
		break;
	case FEATURE_EVENT_DESCRIPTIONS:
		put_events(output, of->schema);
		break;
	case FEATURE_GROUPS:
		put_groups(output, of->schema);
		break;
	case FEATURE_COMPRESSED:
		put_compression(output, of->compression);
		break;
	case FEATURE_CLOCK_DATA:
		put_clock(output, &header->clock);
		break;
	case FEATURE_PARTS:
		put_parts(output, header);
		break;
	default:
		put_other(output, header, id);
	}
}

struct error *sections_encode(struct sections *sections, const struct schema *schema,
			      const struct recording_header *header, int compression)
{
	struct description description = { schema, header, compression };

	output_deinit(&sections->bytes);
	for (uint32_t id = 0; id < FEATURE_COUNT; id++) {
		size_t start = sections->bytes.size;

		put_section(&sections->bytes, &description, id);
		size_t size = sections->bytes.size - start;

		sections->by_id[id] = (struct section){ size > 0, start, size };
	}
	/* This one says all by being there. */
	vector_for_each(event, &schema->events)
		if ((*event)->attr.sample_type & WIRE_SAMPLE_BRANCH_STACK)
			sections->by_id[FEATURE_BRANCH_STACK].present = true;
	return output_flush(&sections->bytes);
}
