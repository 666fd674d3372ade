#include "format/events/tracepoints.h"

#include <event-parse.h>

#include "base/cursor.h"
#include "base/text.h"
#include "base/workers.h"
#include "format/events/tracing_data.h"

/* libtraceevent follows the 16-bit offsets and lengths in a sample without checking them all. */
#define PADDED_SIZE (192 * KIB)

struct tracepoints {
	struct tep_handle *handle;
	struct map formats; /* struct tep_event, by the tracepoint's id */
	bool swap;
	function_namer *namer;
	void *namer_context;
	/* For the handle, which sorts and caches as it prints, and all below. */
	pthread_mutex_t mutex;
	struct trace_seq text;
	uint8_t *padded;
};

/* libtraceevent's parser keeps its place in variables of the whole process. */
static pthread_mutex_t parser_mutex = PTHREAD_MUTEX_INITIALIZER;

static struct error *parse_formats(struct tracepoints *tracepoints, const struct schema *schema)
{
	LOCKED(&parser_mutex);

	vector_for_each(each, &schema->events) {
		const struct event *event = *each;
		struct tep_event *format = NULL;

		if (!event->format || map_find(&tracepoints->formats, event->attr.config))
			continue;
		AUTO_FREE char *system = strndup(event->name, strcspn(event->name, ":"));

		TRY_ALLOC(system);
		if (tep_parse_format(tracepoints->handle, &format, event->format,
				     strlen(event->format), system))
			format = NULL;
		TRY_ALLOC(map_set_pointer(&tracepoints->formats, event->attr.config, format));
	}
	return NULL;
}

static struct error *start(struct tracepoints *tracepoints, const struct recording *recording)
{
	CLEANUP(tracing_data_deinit) struct tracing_data data = { 0 };

	TRY(tracing_data_init(&data, recording->header.tracing_data,
			      recording->header.tracing_data_size));
	AUTO_FREE char *strings = strndup(data.strings, data.strings_size);

	TRY_ALLOC(strings && (tracepoints->padded = calloc(1, PADDED_SIZE)));
	TRY_ALLOC(tracepoints->handle = tep_alloc());
	trace_seq_init(&tracepoints->text);
	tracepoints->swap = data.big_endian != HOST_IS_BIG_ENDIAN;
	tep_set_file_bigendian(tracepoints->handle,
			       data.big_endian ? TEP_BIG_ENDIAN : TEP_LITTLE_ENDIAN);
	tep_set_local_bigendian(tracepoints->handle,
				HOST_IS_BIG_ENDIAN ? TEP_BIG_ENDIAN : TEP_LITTLE_ENDIAN);
	tep_set_long_size(tracepoints->handle, data.long_size == 4 ? 4 : 8);
	tep_set_flag(tracepoints->handle, TEP_NSEC_OUTPUT);
	tep_parse_printk_formats(tracepoints->handle, strings);
	return parse_formats(tracepoints, &recording->schema);
}

struct error *tracepoints_create(const struct recording *recording, struct tracepoints **result)
{
	AUTO(tracepoints) struct tracepoints *tracepoints = calloc(1, sizeof(*tracepoints));

	TRY_ALLOC(tracepoints);
	pthread_mutex_init(&tracepoints->mutex, NULL);
	if (recording->header.tracing_data)
		TRY(start(tracepoints, recording));
	*result = TAKE(tracepoints);
	return NULL;
}

void tracepoints_destroy(struct tracepoints *tracepoints)
{
	if (tracepoints->handle) {
		trace_seq_destroy(&tracepoints->text);
		tep_free(tracepoints->handle);
	}
	pthread_mutex_destroy(&tracepoints->mutex);
	map_deinit(&tracepoints->formats);
	free(tracepoints->padded);
	free(tracepoints);
}

static char *name_function(void *context, unsigned long long *address, char **module)
{
	struct tracepoints *tracepoints = context;
	uint64_t function_start = *address;
	const char *name =
		tracepoints->namer(tracepoints->namer_context, *address, &function_start);

	*address = function_start;
	*module = NULL;
	return (char *)name;
}

void tracepoints_name_functions(struct tracepoints *tracepoints, function_namer *namer,
				void *context)
{
	tracepoints->namer = namer;
	tracepoints->namer_context = context;
	if (tracepoints->handle)
		tep_set_function_resolver(tracepoints->handle, name_function, tracepoints);
}

static struct tep_event *format_of(const struct tracepoints *tracepoints,
				   const struct sample *sample)
{
	const struct event_attr *attr = &sample->origin.event->attr;

	if (attr->type != WIRE_TYPE_TRACEPOINT || !sample->raw)
		return NULL;
	return map_pointer(&tracepoints->formats, attr->config);
}

static bool lies_inside(const struct tep_format_field *field, const struct sample *sample)
{
	return field->offset >= 0 && field->size >= 0 &&
	       (uint64_t)field->offset + (uint64_t)field->size <= sample->raw_size;
}

static bool all_lie_inside(const struct tep_format_field *field, const struct sample *sample)
{
	while (field && lies_inside(field, sample))
		field = field->next;
	return !field;
}

static bool read_number(const struct tracepoints *tracepoints, const struct tep_format_field *field,
			const struct sample *sample, uint64_t *value)
{
	if (!field || !lies_inside(field, sample))
		return false;
	struct cursor cursor =
		cursor_over(sample->raw + field->offset, (size_t)field->size, tracepoints->swap);
	unsigned bits = 8 * (unsigned)field->size;

	switch (bits) {
	case 8:
		*value = cursor_u8(&cursor);
		break;
	case 16:
		*value = cursor_u16(&cursor);
		break;
	case 32:
		*value = cursor_u32(&cursor);
		break;
	case 64:
		*value = cursor_u64(&cursor);
		return true;
	default:
		return false;
	}
	if (field->flags & TEP_FIELD_IS_SIGNED && *value >> (bits - 1))
		*value |= UINT64_MAX << bits;
	return true;
}

/* The printer picks its format by the type that the sample gives, not by the sample's event. */
static bool fits(const struct tracepoints *tracepoints, struct tep_event *format,
		 const struct sample *sample)
{
	uint64_t type;

	return all_lie_inside(format->format.common_fields, sample) &&
	       all_lie_inside(format->format.fields, sample) &&
	       read_number(tracepoints, tep_find_common_field(format, "common_type"), sample,
			   &type) &&
	       type == (uint64_t)format->id;
}

bool tracepoints_print(struct tracepoints *tracepoints, const struct sample *sample,
		       struct output *output)
{
	struct tep_event *format = format_of(tracepoints, sample);

	if (!format || !fits(tracepoints, format, sample))
		return false;
	LOCKED(&tracepoints->mutex);
	struct tep_record record = {
		.ts = sample->origin.time,
		.size = (int)sample->raw_size,
		.data = memcpy(tracepoints->padded, sample->raw, sample->raw_size),
		.cpu = (int)sample->origin.cpu,
	};

	trace_seq_reset(&tracepoints->text);
	tep_print_event(tracepoints->handle, &tracepoints->text, &record, "%s", TEP_PRINT_INFO);
	trace_seq_terminate(&tracepoints->text);
	memset(tracepoints->padded, 0, sample->raw_size);
	if (tracepoints->text.state != TRACE_SEQ__GOOD)
		return false;
	output_escaped(output, tracepoints->text.buffer);
	return true;
}
