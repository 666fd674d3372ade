#include "runtime/go/rules.h"

#include "base/cleanup.h"
#include "base/output.h"
#include "support/seeds.h"
#include "support/test.h"

enum {
	TEXT = 0x401000,
	NAMES = 72,
	UNITS = NAMES + 24,
	FILES = UNITS + 4,
	VALUES = FILES + 8,
	FUNCTIONS = VALUES + 24,
	CALLS = FUNCTIONS + 12 + 72,
};

static void put(struct output *bytes, size_t size, const uint64_t *numbers, size_t count)
{
	for (size_t i = 0; i < count * size; i++)
		output_char(bytes, (char)(numbers[i / size] >> 8 * (i % size)));
}

#define PUT(bytes, size, ...) \
	put(bytes, size, (uint64_t[]){ __VA_ARGS__ }, ARRAY_SIZE(((uint64_t[]){ __VA_ARGS__ })))

/* main.outer has 32 bytes. It makes a frame of 24 after the first 4, and is at line 10 but for
 * bytes 8 to 15, which are line 3 of main.inner, inlined for the call at byte 4. */
static void build_table(struct output *bytes)
{
	PUT(bytes, 1, 0xf1, 0xff, 0xff, 0xff, 0, 0, 1, 8);
	PUT(bytes, 8, 1, 1, TEXT, NAMES, UNITS, FILES, VALUES, FUNCTIONS);
	output_bytes(bytes, "main.outer\0main.inner\0\0", 24);
	PUT(bytes, 4, 0);
	output_bytes(bytes, "main.go", 8);
	PUT(bytes, 1, 0, /* sizes at 1 */ 2, 4, 48, 28, 0, /* files at 6 */ 2, 32, 0);
	PUT(bytes, 1, /* lines at 9 */ 22, 8, 13, 8, 14, 16, 0, /* calls at 16 */ 0, 8, 2, 8, 1, 16,
	    0, 0);
	PUT(bytes, 4, 0, 12, 32);
	PUT(bytes, 4, 0, 0, 0, 0, 1, 6, 9, 3, 0, 9, 4 << 24, 0, 0, 16, -1, -1, -1, 0);
	PUT(bytes, 4, 0, 11, 4, 2);
	assert_int_equal(bytes->size, CALLS + 16);
}

static bool read_built(void *bytes, uint64_t address, void *into, size_t size)
{
	return address == CALLS && memcpy(into, ((struct output *)bytes)->bytes + CALLS, size);
}

TEST(gos_table_gives_lines_inlined_calls_and_frames)
{
	CLEANUP(output_deinit) struct output bytes = OUTPUT_TO_MEMORY;
	const struct memory_reader program = { read_built, &bytes };
	struct go_function function;
	struct frame_rule rule;
	struct go_table table;
	struct go_line lines[4];

	build_table(&bytes);
	test_seed("go", bytes.bytes, bytes.size);
	assert_true(
		go_table_init(&table, cursor_over(bytes.bytes, bytes.size, HOST_IS_BIG_ENDIAN), 0));
	assert_false(go_function_at(&table, TEXT + 32, &function));
	assert_true(go_function_at(&table, TEXT + 31, &function));
	assert_int_equal(go_lines(&table, &program, &function, TEXT + 16, lines, 4), 1);
	assert_int_equal(lines[0].line, 10);
	/* Until the calls can be read, the line of the inlined code must not pass for the caller's.
	 */
	assert_int_equal(go_lines(&table, &program, &function, TEXT + 8, lines, 4), 0);
	table.function_data = CALLS;
	assert_int_equal(go_lines(&table, &program, &function, TEXT + 8, lines, 4), 2);
	assert_string_equal(lines[0].function, "main.inner");
	assert_string_equal(lines[1].function, "main.outer");
	assert_string_equal(lines[1].file, "main.go");
	assert_int_equal(lines[0].line * 100 + lines[1].line, 310);
	assert_int_equal(lines[0].start_line * 100 + lines[1].start_line, 209);

	assert_true(go_frame_rule(&table, &function, TEXT + 3, ARCHITECTURE_X86_64, &rule));
	assert_int_equal(rule.cfa.offset, 8);
	assert_true(go_frame_rule(&table, &function, TEXT + 4, ARCHITECTURE_X86_64, &rule));
	assert_int_equal(rule.cfa.offset, 32);
	assert_true(go_frame_rule(&table, &function, TEXT + 4, ARCHITECTURE_AARCH64, &rule));
	assert_int_equal(rule.cfa.offset + rule.registers[0].offset, 0);
	assert_false(go_frame_rule(&table, &function, TEXT + 4, ARCHITECTURE_ARM, &rule));
}
