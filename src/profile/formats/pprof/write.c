#include "profile/formats/pprof/write.h"

#include "profile/formats/gzip.h"
#include "profile/formats/pprof/wire.h"
#include "profile/merge/order.h"
#include "profile/namesakes.h"

#define BLOCK_SIZE (256 * KIB)

struct pprof_writer {
	const struct merge *merge;
	struct merge_order order;
	/* Both are numbered by first use, which the order fixes. */
	struct interner strings;
	struct interner functions;
	struct output *output;
	struct output plain; /* not yet compressed */
	struct output message;
	struct output inner;
	struct gzip gzip;
	bool short_of_memory;
};

static void writer_deinit(struct pprof_writer *writer)
{
	merge_order_deinit(&writer->order);
	interner_deinit(&writer->strings);
	interner_deinit(&writer->functions);
	output_deinit(&writer->plain);
	output_deinit(&writer->message);
	output_deinit(&writer->inner);
	gzip_deinit(&writer->gzip);
}

static void compress_plain(struct pprof_writer *writer, bool last)
{
	gzip_write(&writer->gzip, writer->plain.bytes, writer->plain.size, last, writer->output);
	writer->plain.size = 0;
}

static void end_message(struct pprof_writer *writer, uint32_t field)
{
	proto_put_message(&writer->plain, field, &writer->message);
	if (writer->plain.size >= BLOCK_SIZE)
		compress_plain(writer, false);
}

static void put_text(struct pprof_writer *writer, struct output *message, uint32_t field,
		     const char *text)
{
	uint32_t id = 0;

	writer->short_of_memory |= !interner_add(&writer->strings, text, strlen(text), &id);
	proto_put_number(message, field, id);
}

static void put_string(struct pprof_writer *writer, uint32_t field, uint32_t string)
{
	put_text(writer, &writer->message, field, merge_string(writer->merge, string));
}

static void put_type(struct pprof_writer *writer, uint32_t field, const char *name,
		     enum weight_unit unit)
{
	put_text(writer, &writer->message, PPROF_TYPE_NAME, name);
	put_text(writer, &writer->message, PPROF_TYPE_UNIT, unit_names[unit]);
	end_message(writer, field);
}

static const struct merged_event *event_at(const struct pprof_writer *writer, size_t rank)
{
	return interner_key(&writer->merge->events, writer->order.events.order[rank]);
}

/* Each event has two columns of its own, so that no reader adds unlike ones up. */
static struct error *put_sample_types(struct pprof_writer *writer)
{
	size_t count = interner_count(&writer->merge->events);
	CLEANUP(arena_deinit) struct arena arena = { 0 };

	if (!count)
		put_type(writer, PPROF_SAMPLE_TYPE, PPROF_SAMPLES, UNIT_COUNT);
	for (size_t rank = 0; rank < count; rank++) {
		const struct merged_event *event = event_at(writer, rank);
		const char *name = merge_string(writer->merge, event->name);
		const char *counter = PPROF_SAMPLES;

		if (count > 1 || !strcmp(name, PPROF_SAMPLES))
			TRY_ALLOC(counter = arena_printf(&arena, "%s_" PPROF_SAMPLES, name));
		put_type(writer, PPROF_SAMPLE_TYPE, counter, UNIT_COUNT);
		put_type(writer, PPROF_SAMPLE_TYPE, name, (enum weight_unit)event->unit);
	}
	return NULL;
}

/* It is the event with the most samples. */
static struct error *put_default_type(struct pprof_writer *writer)
{
	const struct merge *merge = writer->merge;
	size_t count = interner_count(&merge->events);
	AUTO_FREE uint64_t *samples = calloc(count + 1, sizeof(*samples));
	size_t best = 0;

	TRY_ALLOC(samples);
	if (!count)
		return NULL;
	vector_for_each(row, &merge->rows) {
		const struct merged_label *label = interner_key(&merge->labels, row->label);
		uint64_t *sum = &samples[writer->order.events.ranks[label->event]];

		*sum = merge_sum(*sum, row->samples);
	}
	for (size_t rank = 1; rank < count; rank++)
		if (samples[rank] > samples[best])
			best = rank;
	const struct merged_event *event = event_at(writer, best);
	const char *name = merge_string(merge, event->name);

	put_text(writer, &writer->plain, PPROF_DEFAULT_TYPE, name);
	put_type(writer, PPROF_PERIOD_TYPE, name, (enum weight_unit)event->unit);
	return NULL;
}

static void put_text_label(struct pprof_writer *writer, const char *key, const char *text)
{
	if (!*text)
		return;
	put_text(writer, &writer->inner, PPROF_LABEL_KEY, key);
	put_text(writer, &writer->inner, PPROF_LABEL_TEXT, text);
	proto_put_message(&writer->message, PPROF_SAMPLE_LABEL, &writer->inner);
}

static void put_id_label(struct pprof_writer *writer, const char *key, int32_t id)
{
	if (id < 0)
		return;
	put_text(writer, &writer->inner, PPROF_LABEL_KEY, key);
	proto_put_number(&writer->inner, PPROF_LABEL_NUMBER, (uint64_t)id);
	proto_put_message(&writer->message, PPROF_SAMPLE_LABEL, &writer->inner);
}

static void put_labels(struct pprof_writer *writer, const struct merged_label *label)
{
	const struct merge *merge = writer->merge;

	put_text_label(writer, PPROF_KEY_HOST, merge_string(merge, label->host));
	put_text_label(writer, PPROF_KEY_PROCESS, merge_string(merge, label->process));
	put_text_label(writer, PPROF_KEY_IMAGE, merge_string(merge, label->image));
	put_text_label(writer, PPROF_KEY_THREAD, merge_string(merge, label->thread));
	put_text_label(writer, PPROF_KEY_CORE_TYPE, merge_string(merge, label->core_type));
	put_id_label(writer, PPROF_KEY_PID, label->pid);
	put_id_label(writer, PPROF_KEY_TID, label->tid);
	if (label->activity != ACTIVITY_RUNNING)
		put_text_label(writer, PPROF_KEY_ACTIVITY, activity_names[label->activity]);
	proto_put_number(&writer->message, PPROF_SAMPLE_STACK_END, label->stack_end);
}

static void put_sample(struct pprof_writer *writer, const struct merged_row *row)
{
	const struct merge *merge = writer->merge;
	const struct merged_label *label = interner_key(&merge->labels, row->label);
	const uint32_t *locations = interner_key(&merge->stacks, row->stack);
	size_t depth = merge->stacks.keys.items[row->stack].size / sizeof(*locations);

	for (size_t i = 0; i < depth; i++)
		output_uleb128(&writer->inner, writer->order.locations.ranks[locations[i]] + 1);
	proto_put_message(&writer->message, PPROF_SAMPLE_LOCATIONS, &writer->inner);
	for (size_t rank = 0; rank < interner_count(&merge->events); rank++) {
		bool own = rank == writer->order.events.ranks[label->event];

		output_uleb128(&writer->inner, own ? row->samples : 0);
		output_uleb128(&writer->inner, own ? row->weight : 0);
	}
	proto_put_message(&writer->message, PPROF_SAMPLE_VALUES, &writer->inner);
	put_labels(writer, label);
	end_message(writer, PPROF_SAMPLE);
}

/* Every object lies at address 0, so that a location's address is its offset. */
static void put_mapping(struct pprof_writer *writer, uint32_t id, uint64_t last_offset)
{
	const struct merged_object *object = &writer->merge->objects.items[id];
	struct output *message = &writer->message;

	proto_put_number(message, PPROF_ID, writer->order.objects.ranks[id] + 1);
	proto_put_number(message, PPROF_MAPPING_LIMIT, MIN(last_offset, UINT64_MAX - 1) + 1);
	put_string(writer, PPROF_MAPPING_PATH, object->path);
	put_text(writer, message, PPROF_MAPPING_BUILD_ID, build_id_to_text(&object->build_id).text);
	/* These keep pprof from naming it again, from whatever file is at that path now. */
	for (uint32_t field = PPROF_MAPPING_HAS_FUNCTIONS; field <= PPROF_MAPPING_HAS_INLINES;
	     field++)
		proto_put_number(message, field, true);
	put_string(writer, PPROF_MAPPING_NAME, object->name);
	proto_put_number(message, PPROF_MAPPING_KIND, object->kind + 1);
	put_string(writer, PPROF_MAPPING_DOUBT_CAUSE, object->doubt_cause);
	put_string(writer, PPROF_MAPPING_DOUBT_REMEDY, object->doubt_remedy);
	end_message(writer, PPROF_MAPPING);
}

struct written_function {
	struct merged_line line; /* without its number */
	uint32_t object;
	uint32_t inlined;
};

static uint32_t function_id(struct pprof_writer *writer, struct written_function function)
{
	uint32_t id = 0;

	function.line.line = 0;
	writer->short_of_memory |=
		!interner_add(&writer->functions, &function, sizeof(function), &id);
	return id + 1;
}

static void put_location(struct pprof_writer *writer, size_t rank,
			 const struct merged_location *location)
{
	size_t count;
	const struct merged_line *lines = merge_lines(writer->merge, location->lines, &count);

	proto_put_number(&writer->message, PPROF_ID, rank + 1);
	proto_put_number(&writer->message, PPROF_LOCATION_MAPPING,
			 writer->order.objects.ranks[location->object] + 1);
	proto_put_number(&writer->message, PPROF_LOCATION_ADDRESS, location->offset);
	for (size_t i = 0; i < count; i++) {
		proto_put_number(
			&writer->inner, PPROF_LINE_FUNCTION,
			function_id(writer, (struct written_function){ lines[i], location->object,
								       i + 1 < count }));
		proto_put_number(&writer->inner, PPROF_LINE_NUMBER, lines[i].line);
		proto_put_message(&writer->message, PPROF_LOCATION_LINE, &writer->inner);
	}
	end_message(writer, PPROF_LOCATION);
}

/* Locations are in order of object and offset, so an object's last tells its size. */
static void put_locations(struct pprof_writer *writer)
{
	const struct merged_location *locations = writer->merge->locations.items;
	const uint32_t *order = writer->order.locations.order;
	size_t count = writer->merge->locations.count;

	for (size_t rank = 0; rank < count; rank++) {
		const struct merged_location *location = &locations[order[rank]];

		put_location(writer, rank, location);
		if (rank + 1 == count || locations[order[rank + 1]].object != location->object)
			put_mapping(writer, location->object, location->offset);
	}
}

static struct namesake namesake_in(const struct merge *merge,
				   const struct written_function *function)
{
	const struct merged_line *line = &function->line;
	struct function_names names = {
		line->unnamed ? NULL : merge_string(merge, line->name),
		line->linkage_name ? merge_string(merge, line->linkage_name) : NULL,
		.file = line->declared_file ? merge_string(merge, line->declared_file) : NULL,
		.line = line->declared_line,
		.start = merge->objects.items[function->object].kind == CODE_JIT ? 0 : line->start,
	};

	return (struct namesake){ names, function->object, function->inlined };
}

/* Other readers add up the functions of one name. */
static struct error *put_functions(struct pprof_writer *writer)
{
	size_t count = interner_count(&writer->functions);
	AUTO_FREE struct namesake *all = calloc(count + 1, sizeof(*all));
	CLEANUP(interner_deinit) struct interner names = { 0 };

	TRY_ALLOC(all);
	for (uint32_t id = 0; id < count; id++)
		all[id] = namesake_in(writer->merge, interner_key(&writer->functions, id));
	TRY(namesakes_tell_apart(all, count, &names));
	for (uint32_t id = 0; id < count; id++) {
		const struct merged_line *function = interner_key(&writer->functions, id);
		struct output *message = &writer->message;
		bool has_detail = all[id].shown != all[id].names.name;

		proto_put_number(message, PPROF_ID, id + 1);
		if (has_detail)
			put_text(writer, message, PPROF_FUNCTION_NAME, all[id].shown);
		put_string(writer, has_detail ? PPROF_FUNCTION_PLAIN_NAME : PPROF_FUNCTION_NAME,
			   function->name);
		put_string(writer, PPROF_FUNCTION_LINKAGE_NAME, function->linkage_name);
		put_string(writer, PPROF_FUNCTION_FILE, function->file);
		proto_put_number(message, PPROF_FUNCTION_DECLARED_LINE, function->declared_line);
		proto_put_number(message, PPROF_FUNCTION_UNNAMED, function->unnamed);
		put_string(writer, PPROF_FUNCTION_ALIASES, function->aliases);
		put_string(writer, PPROF_FUNCTION_DECLARED_FILE, function->declared_file);
		proto_put_number(message, PPROF_FUNCTION_START, function->start);
		end_message(writer, PPROF_FUNCTION);
	}
	return NULL;
}

static void put_totals(struct pprof_writer *writer)
{
	const struct merge *merge = writer->merge;

	proto_put_number(&writer->plain, PPROF_DURATION, merge->duration);
	proto_put_number(&writer->plain, PPROF_LOST_SAMPLES, merge->lost_samples);
	proto_put_number(&writer->plain, PPROF_THROTTLES, merge->throttles);
	proto_put_number(&writer->plain, PPROF_INFERRED_EXECS, merge->inferred_execs);
	proto_put_number(&writer->plain, PPROF_DOUBTFUL_EXECS, merge->doubtful_execs);
	proto_put_number(&writer->plain, PPROF_STACK_COPY_SIZE, merge->stack_copy_size);
	proto_put_number(&writer->plain, PPROF_THINNED_SAMPLES, merge->thinned_samples);
}

struct error *pprof_write(const struct merge *merge, struct output *output)
{
	CLEANUP(writer_deinit)
	struct pprof_writer writer = {
		.merge = merge,
		.output = output,
		.plain = OUTPUT_TO_MEMORY,
		.message = OUTPUT_TO_MEMORY,
		.inner = OUTPUT_TO_MEMORY,
	};
	uint32_t empty;

	TRY_ALLOC(interner_add(&writer.strings, "", 0, &empty));
	TRY(merge_order_init(&writer.order, merge));
	TRY(put_sample_types(&writer));
	TRY(put_default_type(&writer));
	for (size_t rank = 0; rank < merge->rows.count; rank++)
		put_sample(&writer, &merge->rows.items[writer.order.rows.order[rank]]);
	put_locations(&writer);
	TRY(put_functions(&writer));
	put_totals(&writer);
	vector_for_each(string, &writer.strings.keys) {
		output_bytes(&writer.message, string->bytes, string->size);
		end_message(&writer, PPROF_STRING);
	}
	TRY_ALLOC(!writer.short_of_memory && !writer.plain.errno_value);
	compress_plain(&writer, true);
	return NULL;
}
