#include "format/events/tracing_data.h"

#include <inttypes.h>
#include <limits.h>

#include "base/cursor.h"
#include "base/text.h"
#include "format/bytes.h"
#include "format/wire.h"

static const char magic[] = TRACING_DATA_MAGIC;

static struct error *read_formats(struct cursor *cursor, const char *system,
				  struct tracing_data *data)
{
	for (uint32_t count = cursor_u32(cursor); count && !cursor->failed; count--) {
		uint64_t size = cursor_u64(cursor);
		struct tracing_format format = { system, cursor_bytes(cursor, size), (size_t)size };

		if (size && !cursor->failed)
			TRY_ALLOC(vector_push(&data->formats, format));
	}
	return NULL;
}

struct error *tracing_data_init(struct tracing_data *data, const void *bytes, size_t size)
{
	struct cursor cursor = cursor_over(bytes, size, false);
	const char *start = cursor_bytes(&cursor, sizeof(magic) - 1);

	*data = (struct tracing_data){ 0 };
	if (!start || memcmp(start, magic, sizeof(magic) - 1) != 0)
		cursor_fail(&cursor);
	cursor_string(&cursor); /* the version */
	data->big_endian = cursor_u8(&cursor);
	data->long_size = cursor_u8(&cursor);
	cursor.swap = data->big_endian != HOST_IS_BIG_ENDIAN;
	cursor_u32(&cursor); /* the page size */
	for (int ring_headers = 2; ring_headers; ring_headers--) {
		cursor_string(&cursor);
		cursor_bytes(&cursor, cursor_u64(&cursor));
	}
	TRY(read_formats(&cursor, "ftrace", data));
	for (uint32_t systems = cursor_u32(&cursor); systems && !cursor.failed; systems--)
		TRY(read_formats(&cursor, cursor_string(&cursor), data));
	cursor_bytes(&cursor, cursor_u32(&cursor)); /* kallsyms */
	struct cursor strings = cursor_slice(&cursor, cursor_u32(&cursor));

	data->strings = (const char *)strings.at;
	data->strings_size = cursor_left(&strings);
	data->damaged = cursor.failed;
	return NULL;
}

void tracing_data_deinit(struct tracing_data *data)
{
	vector_deinit(&data->formats);
}

/* Takes the line "KEY: value" from the front of a format. */
static bool take_line(struct cursor *text, const char *key, char value[NAME_MAX + 1])
{
	const uint8_t *end = memchr(text->at, '\n', cursor_left(text));
	size_t length = end ? (size_t)(end - text->at) : 0;
	size_t skip = strlen(key);

	if (length <= skip || length - skip > NAME_MAX || memcmp(text->at, key, skip) != 0)
		return false;
	memcpy(value, text->at + skip, length - skip);
	value[length - skip] = '\0';
	return cursor_bytes(text, length + 1);
}

static bool identify(const struct tracing_format *format, char name[NAME_MAX + 1], uint64_t *id)
{
	struct cursor text = cursor_over(format->text, format->size, false);
	char number[NAME_MAX + 1];

	return take_line(&text, "name: ", name) && take_line(&text, "ID: ", number) &&
	       text_to_number(number, id);
}

/* Events of one tracepoint share the texts of the first, which `first` finds by id. */
static struct error *describe(struct schema *schema, struct event *event,
			      const struct tracing_format *format, struct map *first)
{
	const struct event *same = map_pointer(first, event->attr.config);
	char name[NAME_MAX + 1];
	uint64_t id;

	event->format =
		same ? same->format : arena_substring(&schema->arena, format->text, format->size);
	TRY_ALLOC(event->format && map_set_pointer(first, event->attr.config, event));
	if (!strcmp(event->name, attr_name(&event->attr).text) && identify(format, name, &id)) {
		const char *whole = arena_printf(&schema->arena, "%.255s:%s", format->system, name);

		TRY_ALLOC(whole);
		event->name = whole;
	}
	return NULL;
}

struct error *tracing_data_describe(const struct tracing_data *data, struct schema *schema)
{
	CLEANUP(map_deinit) struct map formats = { 0 };
	CLEANUP(map_deinit) struct map first = { 0 };

	vector_for_each(format, &data->formats) {
		char name[NAME_MAX + 1];
		uint64_t id;

		if (identify(format, name, &id))
			TRY_ALLOC(map_set_pointer(&formats, id, format));
	}
	vector_for_each(event, &schema->events) {
		const struct tracing_format *format = map_pointer(&formats, (*event)->attr.config);

		if (format && (*event)->attr.type == WIRE_TYPE_TRACEPOINT)
			TRY(describe(schema, *event, format, &first));
	}
	return NULL;
}

static size_t begin_sized(struct output *output)
{
	put_u64(output, 0);
	return output->size;
}

static void end_sized(struct output *output, size_t start)
{
	if (!output->errno_value)
		store_u64(output->bytes + start - 8, output->size - start);
}

static void put_field(struct output *output, const char *declaration, size_t offset, size_t size)
{
	output_printf(output, "\tfield:%s;\toffset:%zu;\tsize:%zu;\tsigned:0;\n", declaration,
		      offset, size);
}

/* Samples do not come through ftrace's ring, but perf takes the size of a long from its header. */
static void put_ring_headers(struct output *output)
{
	put_text(output, "header_page");
	size_t start = begin_sized(output);

	put_field(output, " u64 timestamp", 0, 8);
	put_field(output, " local_t commit", 8, sizeof(long));
	put_field(output, " int overwrite", 8, 1);
	put_field(output, " char data", 8 + sizeof(long), 4096 - 8 - sizeof(long));
	end_sized(output, start);
	put_text(output, "header_event");
	put_u64(output, 0);
}

/* perf refuses a file that lacks the format of a tracepoint, so one without fields stands in. */
static void put_system(struct output *output, const struct event *event)
{
	size_t system = strcspn(event->name, ":");

	output_bytes(output, event->name, system);
	output_char(output, '\0');
	put_u32(output, 1);
	size_t start = begin_sized(output);

	if (event->format) {
		output_string(output, event->format);
	} else {
		output_printf(output, "name: tracepoint_%" PRIu64 "\nID: %" PRIu64 "\nformat:\n",
			      event->attr.config, event->attr.config);
		put_field(output, "unsigned short common_type", 0, 2);
		put_field(output, "int common_pid", 4, 4);
		output_string(output, "\n\nprint fmt: \"\"\n");
	}
	end_sized(output, start);
}

void tracing_data_encode(struct output *output, const struct schema *schema)
{
	uint32_t count = 0;

	vector_for_each(event, &schema->events)
		count += (*event)->attr.type == WIRE_TYPE_TRACEPOINT;
	if (!count)
		return;
	output_string(output, magic);
	put_text(output, "0.6");
	output_char(output, HOST_IS_BIG_ENDIAN);
	output_char(output, sizeof(long));
	put_u32(output, 4096);
	put_ring_headers(output);
	put_u32(output, 0); /* ftrace's own formats */
	put_u32(output, count);
	vector_for_each(event, &schema->events)
		if ((*event)->attr.type == WIRE_TYPE_TRACEPOINT)
			put_system(output, *event);
	put_u32(output, 0); /* kallsyms */
	put_u32(output, 0); /* constant strings */
	put_u64(output, 0); /* saved command names */
}
