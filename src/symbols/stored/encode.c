#include "symbols/stored/encode.h"

#include "base/workers.h"
#include "symbols/jit/image.h"
#include "symbols/sorted.h"

struct sampled_function {
	uint64_t start;
	uint64_t size;
	uint32_t name;
	uint32_t aliases;
	uint64_t arrival; /* its number before sorting */
};

struct sampled_location {
	uint32_t function; /* 1 + its arrival, or 0 */
	uint32_t frame;
};

struct names_encoder {
	struct object *object;
	struct output strings;
	struct interner string_ids;
	VECTOR(uint32_t) string_locations;
	struct interner function_ids;
	VECTOR(struct sampled_function) functions;
	struct interner frame_ids;
	struct output frames;
	VECTOR(struct sampled_location) locations;
	struct output tables;
	bool lacks_names;
};

static void encoder_deinit(struct names_encoder *encoder)
{
	output_deinit(&encoder->strings);
	interner_deinit(&encoder->string_ids);
	vector_deinit(&encoder->string_locations);
	interner_deinit(&encoder->function_ids);
	vector_deinit(&encoder->functions);
	interner_deinit(&encoder->frame_ids);
	output_deinit(&encoder->frames);
	vector_deinit(&encoder->locations);
	output_deinit(&encoder->tables);
}

static struct error *add_text(struct names_encoder *encoder, const char *text, uint32_t *sampled)
{
	uint32_t id;

	*sampled = 0;
	if (!text)
		return NULL;
	size_t length = strlen(text);

	TRY_ALLOC(interner_add(&encoder->string_ids, text, length, &id));
	if (id == encoder->string_locations.count) {
		TRY_ALLOC(vector_push(&encoder->string_locations,
				      (uint32_t)encoder->strings.size + 1));
		output_bytes(&encoder->strings, text, length + 1);
	}
	*sampled = encoder->string_locations.items[id];
	return NULL;
}

static struct error *add_function(struct names_encoder *encoder, struct location location,
				  uint32_t *number)
{
	struct sampled_function function = { 0 };
	struct symbol symbol;
	bool found = location_function(location, &symbol);
	uint32_t id;

	encoder->lacks_names |= !found || !symbol.name;
	if (!found)
		return NULL;
	function.start = symbol.start;
	function.size = symbol.size;
	TRY(add_text(encoder, symbol.linkage_name ?: symbol.name, &function.name));
	TRY(add_text(encoder, symbol.aliases, &function.aliases));
	TRY_ALLOC(interner_add(&encoder->function_ids, &function, sizeof(function), &id));
	function.arrival = id;
	if (id == encoder->functions.count)
		TRY_ALLOC(vector_push(&encoder->functions, function));
	*number = id + 1;
	return NULL;
}

/* `*number` is that of the caller before, and of this frame after. */
static struct error *add_frame(struct names_encoder *encoder, const struct source_frame *source,
			       uint32_t *number)
{
	struct {
		uint32_t function, file, line, caller, declared_file, declared_line;
	} frame = { .line = source->line,
		    .caller = *number,
		    .declared_line = source->declared_line };
	size_t known = interner_count(&encoder->frame_ids);
	uint32_t id;

	TRY(add_text(encoder, source->function, &frame.function));
	TRY(add_text(encoder, source->file, &frame.file));
	TRY(add_text(encoder, source->declared_file, &frame.declared_file));
	TRY_ALLOC(interner_add(&encoder->frame_ids, &frame, sizeof(frame), &id));
	*number = id + 1;
	if (id == known) {
		output_uleb128(&encoder->frames, frame.function);
		output_uleb128(&encoder->frames, frame.file);
		output_uleb128(&encoder->frames, frame.line);
		output_uleb128(&encoder->frames, frame.caller ? *number - frame.caller : 0);
		output_uleb128(&encoder->frames, frame.declared_file);
		output_uleb128(&encoder->frames, frame.declared_line);
	}
	return NULL;
}

static struct error *add_location(struct names_encoder *encoder, uint64_t offset)
{
	struct location location = { .object = encoder->object, .offset = offset };
	struct source_frame frames[SOURCE_FRAMES_MAX];
	struct sampled_location sampled = { 0 };

	TRY(add_function(encoder, location, &sampled.function));
	for (size_t i = location_mangled_source(location, frames); i--;)
		TRY(add_frame(encoder, &frames[i], &sampled.frame));
	TRY_ALLOC(vector_push(&encoder->locations, sampled));
	return NULL;
}

/* `numbers` gets each function's number after sorting, by its number before. */
static void write_functions(struct names_encoder *encoder, uint32_t *numbers)
{
	struct output *tables = &encoder->tables;
	uint64_t previous = 0;

	output_uleb128(tables, encoder->functions.count);
	vector_for_each(function, &encoder->functions) {
		numbers[function->arrival + 1] =
			(uint32_t)(function - encoder->functions.items) + 1;
		output_uleb128(tables, function->start - previous);
		output_uleb128(tables, function->size);
		output_uleb128(tables, function->name);
		output_uleb128(tables, function->aliases);
		previous = function->start;
	}
}

static struct error *write_locations(struct names_encoder *encoder, const uint64_t *offsets,
				     size_t count)
{
	struct output *tables = &encoder->tables;

	for (size_t i = 0; i < count; i++)
		TRY(add_location(encoder, offsets[i]));
	AUTO_FREE uint32_t *numbers = calloc(encoder->functions.count + 1, sizeof(*numbers));

	TRY_ALLOC(numbers && vector_sort_by_start(&encoder->functions));
	write_functions(encoder, numbers);
	TRY(output_flush(&encoder->frames));
	output_uleb128(tables, interner_count(&encoder->frame_ids));
	output_bytes(tables, encoder->frames.bytes, encoder->frames.size);
	output_uleb128(tables, count);
	for (size_t i = 0; i < encoder->locations.count; i++) {
		output_uleb128(tables, offsets[i] - (i ? offsets[i - 1] : 0));
		output_uleb128(tables, numbers[encoder->locations.items[i].function]);
		output_uleb128(tables, encoder->locations.items[i].frame);
	}
	return NULL;
}

static struct error *write_history(struct names_encoder *encoder, const struct jit_history *history,
				   const uint64_t *addresses, size_t count)
{
	AUTO_FREE bool *sampled = calloc(history->codes.count + 1, sizeof(*sampled));
	struct output *tables = &encoder->tables;
	uint64_t previous = 0;
	size_t kept = 0;

	TRY_ALLOC(sampled);
	for (size_t i = 0; i < count; i++)
		jit_history_mark(history, addresses[i], sampled);
	for (size_t i = 0; i < history->codes.count; i++)
		kept += sampled[i];
	output_uleb128(tables, kept);
	vector_for_each(code, &history->codes) {
		uint32_t name;

		if (!sampled[code - history->codes.items])
			continue;
		TRY(add_text(encoder, code->name, &name));
		output_uleb128(tables, code->time - previous);
		output_uleb128(tables, code->start);
		output_uleb128(tables, code->size);
		output_uleb128(tables, name);
		previous = code->time;
	}
	return NULL;
}

static struct error *write_jit(struct names_encoder *encoder, const uint64_t *addresses,
			       size_t count)
{
	struct jit_image *image = encoder->object->jit;

	for (size_t i = 0; i < count; i++)
		encoder->lacks_names |= !object_generation(encoder->object, addresses[i], 0);
	LOCKED(&image->lock);

	output_uleb128(&encoder->tables, image->born);
	for (size_t source = 0; source < JIT_SOURCES; source++)
		TRY(write_history(encoder, &image->histories[source], addresses, count));
	return NULL;
}

static void write_sized(struct output *output, const struct output *bytes)
{
	output_uleb128(output, bytes->size);
	output_bytes(output, bytes->bytes, bytes->size);
}

static struct error *write_body(struct names_encoder *encoder, struct output *body)
{
	struct object_doubt doubt = { 0 };
	uint32_t cause, remedy;

	if (encoder->lacks_names)
		doubt = object_doubt(encoder->object);
	TRY(add_text(encoder, doubt.cause, &cause));
	TRY(add_text(encoder, doubt.remedy, &remedy));
	TRY(output_flush(&encoder->strings));
	TRY(output_flush(&encoder->tables));
	write_sized(body, &encoder->strings);
	output_uleb128(body, cause);
	output_uleb128(body, remedy);
	output_bytes(body, encoder->tables.bytes, encoder->tables.size);
	return output_flush(body);
}

struct error *stored_encode_object(struct object *object, const uint64_t *offsets, size_t count,
				   struct output *output)
{
	WATCH_OBJECT(object);
	CLEANUP(encoder_deinit)
	struct names_encoder encoder = {
		.object = object,
		.strings = OUTPUT_TO_MEMORY,
		.frames = OUTPUT_TO_MEMORY,
		.tables = OUTPUT_TO_MEMORY,
	};
	CLEANUP(output_deinit) struct output identity = OUTPUT_TO_MEMORY;
	CLEANUP(output_deinit) struct output body = OUTPUT_TO_MEMORY;

	TRY(object->kind == OBJECT_JIT ? write_jit(&encoder, offsets, count)
				       : write_locations(&encoder, offsets, count));
	TRY(write_body(&encoder, &body));
	object_write_identity(&identity, object->kind, &object->key);
	TRY(output_flush(&identity));
	write_sized(output, &identity);
	output_uleb128(output, object->key.image_start);
	write_sized(output, &body);
	return output_flush(output);
}
