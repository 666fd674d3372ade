/* The tables of libraries, functions, frames and stacks. Frames have lines and no addresses: ours
 * are file offsets, which the viewer would take for virtual addresses. */
#include <stdio.h>

#include "profile/stack_order.h"
#include "view/export/firefox/firefox.h"

#define ABSENT UINT32_MAX
#define RESOURCE_LIBRARY "1"

/* The rows of the tables. Every field is a uint32_t, so that write_column() can take any. */

/* Both a function, inlined or not, and the native symbol with the same index. */
struct firefox_function {
	uint32_t name;
	uint32_t object; /* a library, and the resource with the same index */
	uint32_t source;
};

struct firefox_frame {
	uint32_t function;
	uint32_t symbol;
	uint32_t inline_depth;
	uint32_t category;
	uint32_t line;
};

struct shared {
	const struct profile *profile;
	struct interner strings;
	struct interner sources; /* of a string's index */
	struct interner functions;
	struct interner frames;
	uint32_t *frame_indexes; /* by the profile's frame */
	VECTOR(struct ordered_stack) stacks;
	struct output name;
};

static void shared_deinit(struct shared *shared)
{
	interner_deinit(&shared->strings);
	interner_deinit(&shared->sources);
	interner_deinit(&shared->functions);
	interner_deinit(&shared->frames);
	free(shared->frame_indexes);
	vector_deinit(&shared->stacks);
	output_deinit(&shared->name);
}

static bool add_string(struct shared *shared, const char *text, uint32_t *index)
{
	return text && interner_add(&shared->strings, text, strlen(text), index);
}

static struct error *add_function(struct shared *shared, uint32_t frame_id, uint32_t *index)
{
	const struct profile *profile = shared->profile;
	const struct profile_frame *frame = &profile->frames.items[frame_id];
	struct firefox_function function = { .object =
						     profile_function_of(profile, frame_id)->object,
					     .source = ABSENT };
	uint32_t file;

	TRY_ALLOC(add_string(shared, export_function_name(profile, frame->function, &shared->name),
			     &function.name));
	if (frame->file)
		TRY_ALLOC(add_string(shared, frame->file, &file) &&
			  interner_add(&shared->sources, &file, sizeof(file), &function.source));
	TRY_ALLOC(interner_add(&shared->functions, &function, sizeof(function), index));
	return NULL;
}

/* `caller` is the index of the frame above, or ABSENT. */
static struct error *add_frame(struct shared *shared, uint32_t id, uint32_t caller)
{
	const struct profile *profile = shared->profile;
	uint32_t line = profile->frames.items[id].line;
	struct firefox_frame frame = { .category = profile_object_of(profile, id)->kind,
				       .line = line ? line : ABSENT };

	TRY(add_function(shared, id, &frame.function));
	frame.symbol = frame.function;
	if (caller != ABSENT && profile_function_of(profile, id)->inlined) {
		const struct firefox_frame *host = interner_key(&shared->frames, caller);

		frame.symbol = host->symbol;
		frame.inline_depth = host->inline_depth + 1;
	}
	TRY_ALLOC(interner_add(&shared->frames, &frame, sizeof(frame), &shared->frame_indexes[id]));
	return NULL;
}

static struct error *add_stacks(struct shared *shared)
{
	const struct profile *profile = shared->profile;

	shared->frame_indexes = malloc((profile->frames.count + 1) * sizeof(uint32_t));
	TRY_ALLOC(shared->frame_indexes);
	for (size_t id = 0; id < profile->frames.count; id++)
		shared->frame_indexes[id] = ABSENT;
	for (uint32_t id = 0; id < profile->rows.count; id++) {
		const struct profile_row *row = &profile->rows.items[id];
		uint32_t caller = ABSENT;

		for (size_t left = row->depth; left--;) {
			if (shared->frame_indexes[row->frames[left]] == ABSENT)
				TRY(add_frame(shared, row->frames[left], caller));
			caller = shared->frame_indexes[row->frames[left]];
		}
		TRY_ALLOC(vector_push(
			&shared->stacks,
			(struct ordered_stack){ row->frames, id, .depth = row->depth }));
	}
	return stacks_order(shared->stacks.items, shared->stacks.count, shared->frame_indexes);
}

/* The stack table has tens of millions of these, so they bypass the JSON writer. */
static inline void put_index(struct output *output, uint32_t index, bool first)
{
	char digits[32] = "";
	char *end = digits + 16;
	char *start = end;
	char *room = output_room(output, 16);

	if (!room)
		return;
	if (index == ABSENT) {
		start -= 4;
		memcpy(start, (const char[]){ 'n', 'u', 'l', 'l' }, 4);
	} else {
		do
			*--start = (char)('0' + index % 10);
		while (index /= 10);
	}
	if (!first)
		*--start = ',';
	memcpy(room, start, 16);
	output->size += (size_t)(end - start);
}

/* In sorted order, each stack adds a node for every frame that it does not share. */
static struct error *write_stack_table(const struct shared *shared, struct json *json,
				       uint32_t *row_stacks)
{
	AUTO_FREE uint32_t *path = calloc(PROFILE_DEPTH_MAX + 1, sizeof(*path));
	uint32_t count = 0;

	TRY_ALLOC(path);
	path[0] = ABSENT;
	json_begin_object(json, "stackTable");
	json_begin_array(json, "prefix");
	vector_for_each(stack, &shared->stacks) {
		if (count > INT32_MAX)
			return error_with_remedy(
				error_new(ERROR_LIMIT,
					  "the call tree is past the limit of 2^31 nodes"),
				"Export a part of the recording, with --time or --comms.");
		for (size_t level = stack->shared; level < stack->depth; level++) {
			put_index(json->output, path[level], !count);
			path[level + 1] = count++;
		}
		row_stacks[stack->id] = path[stack->depth];
	}
	json_end_array(json);
	json_begin_array(json, "frame");
	count = 0;
	vector_for_each(stack, &shared->stacks)
		for (size_t level = stack->shared; level < stack->depth; level++)
			put_index(json->output, shared->frame_indexes[ordered_frame(stack, level)],
				  !count++);
	json_end_array(json);
	json_unsigned(json, "length", count);
	json_end_object(json);
	return NULL;
}

/* A field of the table's rows, or else the same JSON in each. */
struct firefox_column {
	const char *key;
	size_t field;
	const char *constant;
};

static void write_column(struct json *json, const struct interner *rows,
			 const struct firefox_column *column)
{
	json_begin_array(json, column->key);
	vector_for_each(row, &rows->keys) {
		uint32_t value;

		memcpy(&value, row->bytes + column->field, sizeof(value));
		put_index(json->output, value, row == rows->keys.items);
	}
	json_end_array(json);
}

static void write_table(struct json *json, const char *key, const struct interner *rows,
			const struct firefox_column *columns)
{
	json_begin_object(json, key);
	for (const struct firefox_column *column = columns; column->key; column++) {
		if (column->constant)
			firefox_constant_column(json, column->key, column->constant,
						interner_count(rows));
		else
			write_column(json, rows, column);
	}
	json_unsigned(json, "length", interner_count(rows));
	json_end_object(json);
}

static const struct firefox_column frame_columns[] = {
	{ "func", offsetof(struct firefox_frame, function) },
	{ "nativeSymbol", offsetof(struct firefox_frame, symbol) },
	{ "inlineDepth", offsetof(struct firefox_frame, inline_depth) },
	{ "category", offsetof(struct firefox_frame, category) },
	{ "line", offsetof(struct firefox_frame, line) },
	{ "subcategory", .constant = "0" },
	{ "address", .constant = "-1" },
	{ "innerWindowID", .constant = "0" },
	{ "column", .constant = "null" },
	{ 0 },
};

static const struct firefox_column function_columns[] = {
	{ "name", offsetof(struct firefox_function, name) },
	{ "resource", offsetof(struct firefox_function, object) },
	{ "source", offsetof(struct firefox_function, source) },
	{ "isJS", .constant = "false" },
	{ "relevantForJS", .constant = "false" },
	{ "lineNumber", .constant = "null" },
	{ "columnNumber", .constant = "null" },
	{ 0 },
};

static const struct firefox_column symbol_columns[] = {
	{ "name", offsetof(struct firefox_function, name) },
	{ "libIndex", offsetof(struct firefox_function, object) },
	{ "address", .constant = "0" },
	{ "functionSize", .constant = "null" },
	{ 0 },
};

static const struct firefox_column source_columns[] = {
	{ "filename", 0 },
	{ "uuid", .constant = "null" },
	{ 0 },
};

static struct error *write_resources(struct shared *shared, struct json *json)
{
	size_t count = shared->profile->objects.count;
	uint32_t name;

	json_begin_object(json, "resourceTable");
	json_begin_array(json, "name");
	vector_for_each(object, &shared->profile->objects) {
		TRY_ALLOC(add_string(shared, object->name, &name));
		json_unsigned(json, NULL, name);
	}
	json_end_array(json);
	json_begin_array(json, "lib");
	for (size_t i = 0; i < count; i++)
		json_unsigned(json, NULL, i);
	json_end_array(json);
	firefox_constant_column(json, "host", "null", count);
	firefox_constant_column(json, "type", RESOURCE_LIBRARY, count);
	json_unsigned(json, "length", count);
	json_end_object(json);
	return NULL;
}

static void write_library(const struct profile_object *object, const char *machine,
			  struct json *json)
{
	/* Breakpad reads the first 16 bytes of a build id as a little-endian GUID, and adds an age.
	 */
	static const uint8_t order[16] = { 3, 2, 1, 0, 5, 4, 7, 6, 8, 9, 10, 11, 12, 13, 14, 15 };
	char breakpad[2 * sizeof(order) + 2];

	for (size_t i = 0; i < sizeof(order); i++)
		snprintf(breakpad + 2 * i, 4, "%02X0", object->build_id.bytes[order[i]]);
	json_begin_object(json, NULL);
	json_string(json, "arch", machine ? machine : "");
	json_string(json, "name", object->name);
	json_string(json, "path", object->path);
	json_string(json, "debugName", object->name);
	json_string(json, "debugPath", object->path);
	json_string(json, "breakpadId", object->build_id.size ? breakpad : "");
	json_string(json, "codeId",
		    object->build_id.size ? build_id_to_text(&object->build_id).text : NULL);
	json_end_object(json);
}

struct error *firefox_write_shared(const struct export_job *job, struct json *json,
				   uint32_t *row_stacks)
{
	CLEANUP(shared_deinit) struct shared shared = { job->profile, .name = OUTPUT_TO_MEMORY };
	uint32_t first;

	TRY_ALLOC(!firefox_has_stalls(job) || add_string(&shared, FIREFOX_STALL, &first));
	TRY(add_stacks(&shared));
	json_begin_array(json, "libs");
	vector_for_each(object, &job->profile->objects)
		write_library(object,
			      job->analysis ? job->analysis->recording->header.machine : NULL,
			      json);
	json_end_array(json);

	json_begin_object(json, "shared");
	TRY(write_stack_table(&shared, json, row_stacks));
	write_table(json, "frameTable", &shared.frames, frame_columns);
	write_table(json, "funcTable", &shared.functions, function_columns);
	write_table(json, "nativeSymbols", &shared.functions, symbol_columns);
	write_table(json, "sources", &shared.sources, source_columns);
	TRY(write_resources(&shared, json));
	json_begin_array(json, "stringArray");
	vector_for_each(string, &shared.strings.keys)
		json_string(json, NULL, string->bytes);
	json_end_array(json);
	json_end_object(json);
	return NULL;
}
