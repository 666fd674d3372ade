#include <stdio.h>

#include "runtime/v8/maglev.h"
#include "support/seeds.h"
#include "support/test.h"
#include "support/v8_image.h"

enum type {
	STRING = 8,
	CONS = 9,
	ARRAY = 130,
	BYTECODE,
	CODE,
	STREAM,
	SCOPE,
	SCRIPT,
	SHARED,
	CLOSURE,
	TYPES_END,
};

enum {
	HEAP = V8_IMAGE_PAGE + 64,
	FULL_COLLECTIONS = HEAP + 24,
	ALL_COLLECTIONS = HEAP + 28,
	INTERPRETER = 0x1000,
	TURBOFAN = 12,
};

#define SMI(number) ((uint64_t)(number) << 32)
#define OBJECT(process, type, ...) \
	object(process, type, (uint64_t[]){ __VA_ARGS__ }, sizeof((uint64_t[]){ __VA_ARGS__ }) / 8)
#define BYTES(process, type, text) with_bytes(process, type, text, sizeof(text) - 1)

/* Made up, as the walker may not depend on any version's numbers. */
static const struct v8_layout layout = {
	.version = { 13, 6, .shared_data = 8, .bytecode_positions = 16, .code_data = 8,
		     .code_positions = 16, .code_start = 24, .code_flags = 32, .code_size = 40,
		     .stream_header = 32, .scope_starts_with_position = true, .page_heap = 8 },
	.first_nonstring_type = 128,
	.bytecode_type = BYTECODE,
	.code_type = CODE,
	.stream_type = STREAM,
	.interpreter_data_type = TYPES_END,
	.scope_type = SCOPE,
	.script_type = SCRIPT,
	.shared_type = SHARED,
	.map_type = 8,
	.function_shared = 8,
	.shared_scope = 16,
	.shared_script = 24,
	.shared_flags = 32,
	.script_source = 8,
	.script_name = 16,
	.script_line_ends = 32,
	.scope_local_count_index = 1,
	.scope_locals_index = 3,
	.string_length = 12,
	.string_characters = 16,
	.string_first = 16,
	.string_second = 24,
	.array_length = 8,
	.array_data = 16,
	.bytecode_data = 24,
	.code_kind_mask = 15,
	.baseline_kind = 10,
	.optimization_id_index = 1,
	.shared_index = 2,
	.inlinings_index = 3,
	.frame_marker = -8,
	.frame_function = -16,
	.frame_bytecode = -32,
	.frame_bytecode_offset = -40,
	.stub_frame = 18,
};

struct process {
	struct v8_image image;
	uint64_t next, meta_map, maps[TYPES_END];
	uint64_t clock;
	char names[16][32];
	size_t name_count;
	char shown[128];

	struct memory_reader memory;
	struct v8_host host;
	struct v8_isolate isolate;
	struct v8_walker walker;
};

static void store(uint8_t *at, uint64_t word, size_t size)
{
	for (size_t i = 0; i < size; i++)
		at[i] = (uint8_t)(word >> 8 * i);
}

static void poke(struct process *process, uint64_t address, uint64_t word, size_t size)
{
	store(process->image.page + (address - V8_IMAGE_PAGE), word, size);
}

static uint64_t allocate(struct process *process, uint64_t map, const uint64_t *words, size_t count)
{
	uint64_t start = process->next;

	process->next += 8 * (count + 1);
	poke(process, start, map, 8);
	for (size_t i = 0; i < count; i++)
		poke(process, start + 8 * (i + 1), words[i], 8);
	return start + 1;
}

static uint64_t object(struct process *process, enum type type, const uint64_t *words, size_t count)
{
	return allocate(process, process->maps[type], words, count);
}

static void append(struct process *process, const char *bytes, size_t size)
{
	memcpy(process->image.page + (process->next - V8_IMAGE_PAGE), bytes, size);
	process->next += (size + 7) / 8 * 8;
}

static uint64_t with_bytes(struct process *process, enum type type, const char *bytes, size_t size)
{
	uint64_t made = OBJECT(process, type, SMI(size));

	append(process, bytes, size);
	return made;
}

static bool name(void *context, const struct runtime_frame *frame, uint64_t *address)
{
	struct process *process = context;

	assert_true(process->name_count < ARRAY_SIZE(process->names));
	snprintf(process->names[process->name_count], sizeof(process->names[0]), "%s",
		 frame->function);
	*address = runtime_address(LANGUAGE_JAVASCRIPT, process->name_count++ << RUNTIME_LINE_BITS);
	return true;
}

static uint64_t now(void *context)
{
	return ((struct process *)context)->clock;
}

static void collect(struct process *process, uint32_t count)
{
	poke(process, FULL_COLLECTIONS, count, 4);
	poke(process, ALL_COLLECTIONS, count + 1, 4);
}

static void start(struct process *process)
{
	*process = (struct process){ .image.layout = layout, .next = V8_IMAGE_PAGE + 128 };
	process->meta_map = allocate(process, process->next + 1, (uint64_t[]){ 0 }, 1);
	for (uint64_t type = STRING; type < TYPES_END; type = type == CONS ? ARRAY : type + 1)
		process->maps[type] = allocate(process, process->meta_map, &type, 1);
	poke(process, V8_IMAGE_PAGE + 8, HEAP, 8);
	collect(process, 0);
	process->memory = (struct memory_reader){ v8_image_read, &process->image };
	process->host = (struct v8_host){ name, now, process };
	v8_isolate_init(&process->isolate, &process->image.layout, &process->memory,
			&process->host);
}

static void finish(struct process *process)
{
	v8_isolate_deinit(&process->isolate);
	v8_walker_deinit(&process->walker);
}

struct function {
	uint64_t shared, bytecode, closure;
};

/* In a script of its own whose lines are two characters long. Bytecode 0 is at position 0, and
 * bytecode 4 at position 4. */
static struct function define(struct process *process, const char *called, uint32_t script_id)
{
	uint64_t source = OBJECT(process, CONS, SMI(9), BYTES(process, STRING, "a\nb\n"),
				 BYTES(process, STRING, "c\r\nd\n"));
	uint64_t script = OBJECT(process, SCRIPT, source, BYTES(process, STRING, "a.js"), 0, 0,
				 SMI(script_id));
	uint64_t scope = OBJECT(process, SCOPE, 1 << 12, SMI(0), SMI(0),
				with_bytes(process, STRING, called, strlen(called)));
	uint64_t bytecode =
		OBJECT(process, BYTECODE, SMI(8), BYTES(process, ARRAY, "\2\4\10\20"), 0);
	uint64_t shared = OBJECT(process, SHARED, bytecode, scope, script, SMI(1));

	return (struct function){ shared, bytecode, OBJECT(process, CLOSURE, shared) };
}

static void enter(struct process *process, struct function function, uint64_t caller)
{
	uint8_t *frame = process->image.stack + (V8_IMAGE_FRAME - V8_IMAGE_STACK);

	store(frame - 8, function.closure, 8);
	store(frame - 16, function.closure, 8);
	store(frame - 32, function.bytecode, 8);
	store(frame - 40, SMI(layout.bytecode_data - 1 + 5), 8);
	process->image.leaf = 1;
	process->image.caller = caller;
}

/* The JavaScript of the sample at `time`, as it is read at `read_at`. */
static const char *walk(struct process *process, uint64_t time, uint64_t read_at)
{
	struct v8_stack stack = { 0 };
	int length = 0;

	process->clock = read_at;
	process->shown[0] = '\0';
	test_seed("v8", &process->image, sizeof(process->image));
	assert_true(
		v8_image_walk(&process->image, &process->walker, &process->isolate, time, &stack));
	vector_for_each(frame, &stack.frames) {
		if (is_runtime_address(frame->ip))
			length += sprintf(process->shown + length, "%s:%u ",
					  process->names[runtime_address_offset(frame->ip) >>
							 RUNTIME_LINE_BITS],
					  (unsigned)(frame->ip % RUNTIME_FUNCTION_SIZE));
	}
	vector_deinit(&stack.frames);
	return process->shown;
}

TEST(a_successor_at_the_same_addresses_never_lends_its_name)
{
	struct process process;

	start(&process);
	uint64_t place = process.next;

	enter(&process, define(&process, "old", 1), INTERPRETER);
	assert_string_equal(walk(&process, 10, 20), "old:3 ");

	process.next = place;
	define(&process, "new", 2);
	collect(&process, 1);
	assert_string_equal(walk(&process, 19, 40), "old:3 ");
	assert_string_equal(walk(&process, 30, 40), "[unknown JavaScript]:0 ");
	assert_string_equal(walk(&process, 45, 60), "new:3 ");
	finish(&process);
}

TEST(bytecode_that_has_moved_keeps_its_name_for_one_collection)
{
	struct process process;

	start(&process);
	struct function function = define(&process, "moved", 1);

	enter(&process, function, INTERPRETER);
	assert_string_equal(walk(&process, 10, 20), "moved:3 ");
	poke(&process, function.bytecode - 1, 0, 8);
	poke(&process, function.closure - 1 + 8, 0, 8);
	collect(&process, 1);
	assert_string_equal(walk(&process, 25, 40), "moved:3 ");
	collect(&process, 2);
	assert_string_equal(walk(&process, 26, 60), "[unknown JavaScript]:0 ");
	finish(&process);
}

TEST(optimised_code_tells_what_is_inlined)
{
	struct process process;

	start(&process);
	struct function outer = define(&process, "outer", 1), inner = define(&process, "inner", 2);
	uint64_t literals = OBJECT(&process, ARRAY, SMI(1), inner.shared);
	/* It is called from position 7. */
	uint64_t inlinings = OBJECT(&process, ARRAY, SMI(16), (7 + 1) << 1, 0);
	uint64_t data =
		OBJECT(&process, ARRAY, SMI(5), literals, SMI(1), outer.shared, inlinings, SMI(28));
	/* Position 0 from offset 0 on, and from offset 16 on position 2 of the first inlining. */
	uint64_t positions = BYTES(&process, ARRAY, "\2\4\x20\x88\x80\x80\x80\x10");
	uint64_t first = (process.next + 128) / 32 * 32;
	uint64_t code = OBJECT(&process, CODE, data, positions, first, TURBOFAN, 32);

	process.next = first - 32;
	OBJECT(&process, STREAM, code, 0, 0);
	append(&process, "\x55\x48\x89\xe5", 4);

	enter(&process, outer, first + 16);
	assert_string_equal(walk(&process, 10, 20), "outer:1 ");
	enter(&process, outer, first + 17);
	assert_string_equal(walk(&process, 11, 20), "inner:2 outer:4 ");

	/* Before its prologue it has no frame, and the frame pointer is its caller's. */
	enter(&process, inner, 0);
	process.image.leaf = first;
	store(process.image.stack, INTERPRETER, 8);
	assert_string_equal(walk(&process, 12, 20), "outer:1 inner:3 ");
	finish(&process);
}

TEST(between_two_of_maglevs_points_only_their_common_callers_are_told)
{
	const struct v8_inlining inlinings[] = { { NULL, 7, V8_NOT_INLINED },
						 { NULL, 20, 0 },
						 { NULL, 21, 0 } };
	struct v8_row points[] = { { 10, 30, 1 }, { 20, 31, 1 }, { 30, 40, 2 } };
	AUTO_VECTOR struct v8_rows rows = { 0 };

	assert_true(v8_maglev_fill(&(struct v8_rows){ points, 3 }, inlinings, &rows));
	assert_int_equal(v8_find_row(&rows, 15)->inlining, 1);
	assert_false(v8_find_row(&rows, 15)->is_vague);
	assert_int_equal(v8_find_row(&rows, 25)->inlining, 0);
	assert_int_equal(v8_find_row(&rows, 25)->value, 21);
	assert_true(v8_find_row(&rows, 25)->is_vague);
	assert_int_equal(v8_find_row(&rows, 30)->value, 40);
	assert_int_equal(v8_find_row(&rows, 31)->value, 7);
}
