/* A CPython 3.11 laid out by hand, at the offsets of its headers. */
#include "analysis/live/runtimes/python/doubts.h"
#include "analysis/live/runtimes/python/inbox.h"
#include "runtime/python/frames.h"
#include "support/seeds.h"
#include "support/test.h"

enum {
	RUNTIME = 0x40,
	CODE_TYPE = 0x100,
	TYPE_NAME = 0x140,
	INTERPRETER = 0x180,
	OTHER_STATE = 0x200,
	STATE = 0x300,
	CFRAME = 0x400,
	INNER = 0x480,
	OUTER = 0x500,
	CODE = 0x600,
	NAME = 0x700,
	FILE_NAME = 0x780,
	LINES = 0x800,
	PTHREAD = 0x7000,
	BYTECODE = CODE + 184,
};

struct fake_python {
	uint8_t bytes[0x900];
	struct memory_reader memory;
	struct python_walk walk;
	struct python_code_copy copy;
};

static bool read_fake(void *context, uint64_t address, void *bytes, size_t size)
{
	struct fake_python *python = context;

	if (address > sizeof(python->bytes) || size > sizeof(python->bytes) - address)
		return false;
	memcpy(bytes, python->bytes + address, size);
	return true;
}

static void put(struct fake_python *python, size_t address, uint64_t word)
{
	word = htole64(word);
	memcpy(python->bytes + address, &word, sizeof(word));
}

static void put_ascii(struct fake_python *python, size_t address, const char *text)
{
	put(python, address + 16, strlen(text));
	put(python, address + 32, 0x64);
	memcpy(python->bytes + address + 48, text, strlen(text) + 1);
}

static void put_lines(struct fake_python *python, const uint8_t *bytes, size_t size)
{
	put(python, LINES + 16, size);
	memcpy(python->bytes + LINES + 32, bytes, size);
}

/* One thread runs `spin`, which has called itself. Another thread comes first in the list. */
static struct fake_python *fake_python(void)
{
	struct fake_python *python = calloc(1, sizeof(*python));

	assert_non_null(python);
	python->memory = (struct memory_reader){ read_fake, python };
	put(python, CODE_TYPE + 24, TYPE_NAME);
	memcpy(python->bytes + TYPE_NAME, "code", 5);
	put(python, RUNTIME + 40, INTERPRETER);
	put(python, INTERPRETER + 16, OTHER_STATE);
	put(python, OTHER_STATE + 8, STATE);
	put(python, STATE + 56, CFRAME);
	put(python, STATE + 152, PTHREAD);
	put(python, STATE + 160, 77);
	put(python, CFRAME + 8, INNER);
	put(python, INNER + 32, CODE);
	put(python, INNER + 48, OUTER);
	put(python, INNER + 56, BYTECODE + 6);
	put(python, OUTER + 32, CODE);
	put(python, OUTER + 56, BYTECODE + 2);
	python->bytes[OUTER + 68] = true;
	put(python, CODE + 8, CODE_TYPE);
	put(python, CODE + 72, 10);
	put(python, CODE + 112, FILE_NAME);
	put(python, CODE + 128, NAME);
	put(python, CODE + 136, LINES);
	put_ascii(python, NAME, "Top.spin");
	put_ascii(python, FILE_NAME, "/app/top.py");
	/* Two instructions one line on, one without a line, and one 100 lines further. */
	put_lines(python, (uint8_t[]){ 0xd9, 0, 0, 0xf8, 0xe8, 0x48, 3 }, 7);
	python->walk.process = (struct python_process){ RUNTIME, CODE_TYPE };
	python->walk.thread.pointer = PTHREAD;
	assert_int_equal(
		python_process_init(&python->walk.process, &python->memory, PYTHON_VERSION(11)),
		PYTHON_KNOWN);
	return python;
}

static const struct python_stack *walk(struct fake_python *python)
{
	struct python_stack *stack = &python->walk.stack;

	python_read_frames(&python->memory, &python->walk, 0);
	for (size_t index = 0; index < stack->count; index++)
		python_key_step(&python->memory, &python->walk, &stack->frames[index]);
	return stack;
}

static struct python_code decode(struct fake_python *python)
{
	size_t size = (size_t)python_copy_code(&python->memory, &python->walk, &python->copy);
	struct python_code code;

	assert_ok(python_code_init(&code, &python->memory, &python->walk.process.layout,
				   &python->copy, size));
	return code;
}

TEST(python_frames_have_their_names_and_lines)
{
	AUTO_FREE struct fake_python *python = fake_python();
	const struct python_stack *stack = walk(python);
	CLEANUP(python_code_deinit) struct python_code code = decode(python);

	test_seed("python", python->bytes, sizeof(python->bytes));
	assert_int_equal(stack->count, 2);
	assert_false(stack->is_broken || stack->is_cut);
	assert_int_equal(stack->frames[0].entry, 0);
	assert_int_equal(stack->frames[1].entry, CFRAME);
	assert_string_equal(code.name, "Top.spin");
	assert_string_equal(code.file, "/app/top.py");
	assert_int_equal(python_code_line(&code, stack->frames[0].offset), 111);
	assert_int_equal(python_code_line(&code, stack->frames[1].offset), 11);
	assert_int_equal(python_code_line(&code, 4), 0);
	assert_int_equal(python_code_line(&code, (uint64_t)-2), 10);
}

TEST(python_threads_are_found_by_their_id_too)
{
	AUTO_FREE struct fake_python *python = fake_python();

	python->walk.thread = (struct python_thread){ .tid = 77 };
	assert_int_equal(walk(python)->count, 2);
	python->walk.thread.tid = 78;
	assert_int_equal(walk(python)->count, 0);
	assert_false(python->walk.stack.is_broken);
}

TEST(python_code_at_the_same_addresses_has_another_key)
{
	AUTO_FREE struct fake_python *python = fake_python();
	uint64_t key = walk(python)->frames[0].code;

	assert_int_equal(walk(python)->frames[0].code, key);
	put_ascii(python, NAME, "Top.span");
	assert_int_not_equal(walk(python)->frames[0].code, key);
}

TEST(python_walks_end_in_damaged_memory)
{
	AUTO_FREE struct fake_python *python = fake_python();

	put(python, OUTER + 48, INNER);
	assert_true(walk(python)->is_cut);
	put(python, OUTER + 48, 0x123456);
	assert_true(walk(python)->is_broken);
	put(python, OUTER + 48, 0);
	put(python, CODE + 8, INTERPRETER);
	assert_true(walk(python)->is_broken);
	put(python, CODE + 8, CODE_TYPE);
	put(python, OTHER_STATE + 8, OTHER_STATE);
	assert_true(walk(python)->is_broken);
}

TEST(python_line_tables_of_3_9_and_3_10)
{
	AUTO_FREE struct fake_python *python = fake_python();

	walk(python);
	put_lines(python, (uint8_t[]){ 4, 2, 2, 0x80, 6, 0xff }, 6);
	python->walk.process.layout.minor = 10;
	CLEANUP(python_code_deinit) struct python_code newer = decode(python);

	put_lines(python, (uint8_t[]){ 4, 2, 6, 0xff }, 4);
	python->walk.process.layout.minor = 9;
	CLEANUP(python_code_deinit) struct python_code older = decode(python);

	for (size_t index = 0; index < 6; index++) {
		assert_int_equal(python_code_line(&newer, 2 * index),
				 ((uint32_t[]){ 12, 12, 0, 11, 11, 11 })[index]);
		assert_int_equal(python_code_line(&older, 2 * index),
				 ((uint32_t[]){ 10, 10, 12, 12, 12, 11 })[index]);
	}
}

TEST(python_versions_are_never_guessed)
{
	AUTO_FREE struct fake_python *python = fake_python();
	struct python_process *process = &python->walk.process;
	const uint32_t beta = 0x030f00b1;

	assert_int_equal(python_process_init(process, &python->memory, PYTHON_VERSION(8)),
			 PYTHON_UNKNOWN_VERSION);
	assert_int_equal(python_process_init(process, &python->memory, beta),
			 PYTHON_UNKNOWN_VERSION);
	assert_int_equal(python_process_init(process, &python->memory, PYTHON_VERSION(13)),
			 PYTHON_UNKNOWN_BUILD);
}

static void add_snapshot(struct python_inbox *inbox, uint64_t time, bool is_stop)
{
	AUTO_FREE struct python_stack *stack = calloc(1, sizeof(*stack));
	const struct python_stop stop = { .stack = (const uint8_t *)"" };

	assert_non_null(stack);
	stack->tid = 7;
	stack->start = time;
	stack->end = time + 5 * NS_PER_US;
	assert_ok(python_inbox_add(inbox, stack, python_stack_size(0), is_stop ? &stop : NULL));
}

static uint64_t found_for(struct python_inbox *inbox, uint64_t time, bool stop_will_do)
{
	const struct python_snapshot *snapshot = python_inbox_find(inbox, 7, time, stop_will_do);

	return snapshot ? snapshot->stack->start : 0;
}

TEST(python_snapshots_pair_with_their_samples)
{
	CLEANUP(python_inbox_deinit) struct python_inbox inbox = { 0 };

	add_snapshot(&inbox, 1000000, false);
	add_snapshot(&inbox, 1020000, false);
	add_snapshot(&inbox, 9000000, true);
	/* Stamped after the program has run, and before. */
	assert_int_equal(found_for(&inbox, 1007000, true), 1000000);
	assert_int_equal(found_for(&inbox, 1018000, true), 1020000);
	assert_null(python_inbox_find(&inbox, 8, 1018000, true));
	assert_int_equal(found_for(&inbox, 2000000, false), 0);
	assert_int_equal(found_for(&inbox, 2000000, true), 9000000);
	assert_int_equal(found_for(&inbox, 20000000, true), 9000000);
	assert_int_equal(found_for(&inbox, NS_PER_SECOND, true), 0);
}

TEST(missed_frames_come_with_what_to_do)
{
	const struct python_doubts doubts = { .samples = 10, .missed = 9 };
	CLEANUP(notices_deinit) struct notices notices = { 0 };

	assert_true(python_doubts_tell(&doubts, &notices));
	assert_int_equal(notices.list.count, 1);
	assert_contains(notices.list.items[0].message, "90.0%");
	assert_contains(notices.list.items[0].remedy, "sudo");
}
