#include "base/cursor.h"
#include "base/workers.h"
#include "support/dwarf_builder.h"
#include "support/seeds.h"
#include "support/test.h"
#include "symbols/code.h"
#include "symbols/dwarf/spans.h"
#include "symbols/elf/expand.h"
#include "symbols/find/capture.h"
#include "symbols/names/names.h"
#include "symbols/object.h"

#define INLINED "helper /demo/lib/helper.h:3, outer /demo/main.cc:12, "

static const struct object_key app = { "/app", .inode = 5 };

static const char *describe(struct object *object, uint64_t offset, struct output *text)
{
	struct source_frame frames[SOURCE_FRAMES_MAX];
	size_t count = location_source((struct location){ object, BUILT_TEXT + offset }, frames);

	for (size_t i = 0; i < count; i++)
		output_printf(text, "%s %s:%u, ", frames[i].function, frames[i].file,
			      frames[i].line);
	return output_text(text);
}

static void assert_source(struct object *object, uint64_t offset, const char *expected)
{
	CLEANUP(output_deinit) struct output text = OUTPUT_TO_MEMORY;

	assert_string_equal(describe(object, offset, &text), expected);
}

TEST(lines_and_inline_frames_are_read_in_every_form)
{
	for (unsigned form = 0; form < 24; form++) {
		AUTO(symbols) struct symbols *symbols = test_symbols(TEST_SYMFS);
		struct object *object = test_object(symbols, app, NULL);
		struct location inlined = { object, BUILT_TEXT + 0x17 };
		unsigned version = form & 4 ? 5 : 4;
		struct source_frame frame;
		struct source_file file;

		built_with_dwarf((struct elf_builder){ form & 1, form & 2 }, "app", version,
				 form / 8);
		assert_source(object, 0xf, "outer /demo/main.cc:10, ");
		assert_source(object, 0x10, INLINED);
		assert_source(object, 0x18, "outer /demo/main.cc:13, ");
		assert_source(object, 0x20, "");
		assert_true(location_line(inlined, &frame));
		assert_int_equal(frame.line, 3);
		assert_true(location_source_file(inlined, frame.file, &file));
		assert_string_equal(file.compile_directory, "/demo");
		assert_int_equal(file.has_md5 ? file.md5[15] : 0, version == 5 ? 'h' : 0);
	}
}

static struct error *look_up(void *object, UNUSED size_t job, UNUSED unsigned worker)
{
	CLEANUP(output_deinit) struct output text = OUTPUT_TO_MEMORY;

	if (!strcmp(describe(object, 0x10, &text), INLINED))
		return NULL;
	return error_new(ERROR_NOT_FOUND, "found %s", output_text(&text));
}

TEST(threads_share_the_loading_of_a_unit)
{
	AUTO(symbols) struct symbols *symbols = test_symbols(TEST_SYMFS);

	built_with_dwarf((struct elf_builder){ 0 }, "app", 5, 0);
	assert_ok(workers_for_each(4, 64, look_up, test_object(symbols, app, NULL)));
}

TEST(spans_agree_with_a_naive_search)
{
	for (uint64_t round = 0, seed = 1; round < 50; round++) {
		CLEANUP(spans_deinit) struct spans spans = { 0 };
		struct dwarf_span all[40];

		for (uint32_t i = 0; i < ARRAY_SIZE(all); i++) {
			uint64_t start = test_random_below(&seed, 600);

			all[i] = (struct dwarf_span){ start,
						      start + 1 + test_random_below(&seed, 60),
						      i + 1, test_random_below(&seed, 4) };
			assert_true(vector_push(&spans.added, all[i]));
		}
		spans_finish(&spans);
		for (uint64_t address = 0; address < 700; address++) {
			struct dwarf_span best = { 0 };

			for (const struct dwarf_span *span = all; span < all + ARRAY_SIZE(all);
			     span++)
				if (span->start <= address && address < span->end &&
				    (COMPARE(span->depth, best.depth)
					     ?: COMPARE(span->start, best.start)) >= 0)
					best = *span;
			assert_int_equal(spans_owner(&spans, address), best.owner);
		}
	}
}

static const struct object_key anonymous = { "//anon", .executable = true, .pid = 7 };
static const struct object_key missing = { "/missing" };

static void seed_fuzzer(const struct output *part)
{
	struct cursor packed = cursor_over(part->bytes, part->size, false);
	size_t size = (size_t)cursor_uleb128(&packed);
	AUTO_FREE uint8_t *plain =
		expand_exactly(PACKING_ZSTD, packed.at, cursor_left(&packed), size);

	assert_non_null(plain);
	test_seed("stored_names", plain, size);
	test_seed("stored_names", part->bytes, part->size);
}

/* Stores names from files, and removes the files. */
static void store_names(struct output *part)
{
	AUTO(symbols) struct symbols *symbols = test_symbols(TEST_SYMFS);
	AUTO(name_store) struct name_store *store = NULL;
	const char *program = built_with_dwarf((struct elf_builder){ 0 }, "app", 5, 0);
	const char *map = test_file("tmp/perf-7.map", "10 8 hot\n20 8 cold\n", 19);
	const struct location sampled[] = {
		{ test_object(symbols, app, NULL), BUILT_TEXT + 0x18 },
		{ test_object(symbols, app, NULL), BUILT_TEXT + 0x100 },
		{ test_object(symbols, anonymous, NULL), 0x14 },
		{ test_object(symbols, missing, NULL), 1 },
		{ NULL, 1 },
	};

	assert_ok(name_store_create(symbols, &store));
	for (size_t i = 0; i < ARRAY_SIZE(sampled); i++) {
		assert_ok(name_store_add(store, sampled[i], true));
		if (i % 2)
			name_store_work_ahead(store);
	}
	assert_ok(name_store_write(store, 2, part));
	assert_int_equal(unlink(program) | unlink(map), 0);
	seed_fuzzer(part);
}

static struct symbols *symbols_from(const struct output *part, size_t size, uint32_t version)
{
	return test_symbols((struct symbols_options){
		.symfs = test_path(""),
		.stored_names = part->bytes,
		.stored_names_size = size,
		.stored_names_version = version,
	});
}

TEST(stored_names_stand_in_for_the_files)
{
	CLEANUP(output_deinit) struct output part = OUTPUT_TO_MEMORY;

	store_names(&part);
	AUTO(symbols)
	struct symbols *symbols = symbols_from(&part, part.size, STORED_NAMES_VERSION);
	struct object *object = test_object(symbols, app, "a1b2c3d4");
	struct object_key other = { "/app", .inode = 6 };

	assert_null(symbols_stored_names_problem(symbols));
	assert_string_equal(test_name_at(object, BUILT_TEXT + 0x18), "outer");
	assert_string_equal(test_name_at(object, BUILT_TEXT + 0x100), "?");
	assert_source(object, 0x18, "outer /demo/main.cc:13, ");
	assert_source(object, 0x17, INLINED);
	assert_contains(object_doubt(object).cause, "no symbol covers");
	assert_string_equal(test_name_at(test_object(symbols, other, NULL), BUILT_TEXT), "?");
	assert_string_equal(test_name_at(test_object(symbols, anonymous, NULL), 0x14), "hot");
	assert_string_equal(test_name_at(test_object(symbols, anonymous, NULL), 0x24), "?");
	built_program("missing", NULL, "installed_since");
	assert_string_equal(test_name_at(test_object(symbols, missing, NULL), BUILT_TEXT),
			    "installed_since");
}

TEST(what_the_recorder_found_no_line_for_is_not_looked_up_again)
{
	CLEANUP(output_deinit) struct output part = OUTPUT_TO_MEMORY;
	CLEANUP(output_deinit) struct output text = OUTPUT_TO_MEMORY;

	store_names(&part);
	built_with_dwarf((struct elf_builder){ 0 }, "app", 5, 0);
	AUTO(symbols)
	struct symbols *symbols = symbols_from(&part, part.size, STORED_NAMES_VERSION);
	struct object *object = test_object(symbols, app, NULL);

	assert_string_equal(describe(object, 0x100, &text), "");
	assert_null(object->dwarf);
	/* This one was not sampled. */
	assert_source(object, 0xf, "outer /demo/main.cc:10, ");
	assert_non_null(object->dwarf);
}

TEST(damaged_or_newer_stored_names_are_set_aside)
{
	CLEANUP(output_deinit) struct output part = OUTPUT_TO_MEMORY;

	store_names(&part);
	for (size_t size = 0; size < part.size; size += 7) {
		AUTO(symbols) struct symbols *cut = symbols_from(&part, size, STORED_NAMES_VERSION);

		assert_contains(symbols_stored_names_problem(cut), "damaged");
	}
	AUTO(symbols) struct symbols *newer = symbols_from(&part, part.size, 99);

	assert_contains(symbols_stored_names_problem(newer), "version 99");
}

static bool owns(struct object *object, uint64_t first, uint64_t last)
{
	struct symbol symbol;

	assert_true(location_symbol((struct location){ object, BUILT_TEXT + first }, &symbol));
	return symbol_owns_range(object, &symbol, BUILT_TEXT + first, BUILT_TEXT + last);
}

TEST(a_stored_function_owns_no_range_that_has_another_inside)
{
	static const struct built_symbol functions[] = {
		{ "outer", BUILT_TEXT, 0x40, STB_GLOBAL, STT_FUNC },
		{ "inner", BUILT_TEXT + 0x10, 8, STB_LOCAL, STT_FUNC },
		{ "plain", BUILT_TEXT + 0x40, 0x20, STB_GLOBAL, STT_FUNC },
		{ 0 },
	};
	CLEANUP(output_deinit) struct output part = OUTPUT_TO_MEMORY;
	AUTO(symbols) struct symbols *symbols = test_symbols(TEST_SYMFS);
	AUTO(name_store) struct name_store *store = NULL;
	struct elf_builder builder = { 0 };

	built_begin(&builder, NULL);
	built_symbols(&builder, SHT_SYMTAB, functions);
	const char *program = built_finish(&builder, "app");

	assert_ok(name_store_create(symbols, &store));
	for (uint64_t offset = BUILT_TEXT; offset < BUILT_TEXT + 0x60; offset++)
		assert_ok(name_store_add(
			store, (struct location){ test_object(symbols, app, NULL), offset }, true));
	assert_ok(name_store_write(store, 1, &part));
	assert_int_equal(unlink(program), 0);
	AUTO(symbols) struct symbols *stored = symbols_from(&part, part.size, STORED_NAMES_VERSION);
	struct object *object = test_object(stored, app, NULL);

	assert_true(owns(object, 0, 0xf));
	assert_false(owns(object, 0, 0x3f));
	assert_true(owns(object, 0x10, 0x17));
	assert_true(owns(object, 0x40, 0x5f));
}
