#include <fcntl.h>

#include "support/elf_builder.h"
#include "support/seeds.h"
#include "support/test.h"
#include "symbols/jit/image.h"

static const struct object_key anonymous = { "//anon", .executable = true, .pid = 7 };

static const char *name_when(struct object *object, uint64_t address, uint64_t time)
{
	struct location location = { object, address, object_generation(object, address, time) };
	struct symbol symbol;

	return location_symbol(location, &symbol) ? symbol.name : "?";
}

TEST(untidy_maps_read_as_a_clean_one)
{
	static const char *const maps[] = {
		"1000 20 JS:*add a.js:1\n1040 10 sub\n",
		"1000 20 JS:*add a.js:1\r\n1040 10 sub\r\n",
		"1000 20 JS:*add a.js:1\r1040 10 sub\r",
		"0x0000000000001000 0X20 JS:*add a.js:1\n0x1040 0x10 sub\n",
		"\n\n  1000\t20   JS:*add a.js:1 \n \r\nnonsense\n1040 10\n1040 10 sub\n\n",
		"1000 20 JS:*add a.js:1\n1040 10 sub\n1010 60 half_writ",
		"\357\273\2771000 20 JS:*add a.js:1\n1040 10 sub",
		"1000 20 JS:*add a.js:1\n1040 10 sub\n1000 2",
		"1000 20 JS:*add a.js:1\nffffffffffffffff 2000 wraps\n1040 0 empty\n1040 10 sub\n",
	};

	for (size_t i = 0; i < ARRAY_SIZE(maps); i++) {
		AUTO(symbols) struct symbols *symbols = test_symbols(TEST_SYMFS);
		struct object *object = test_object(symbols, anonymous, NULL);

		test_seed("jit", maps[i], strlen(maps[i]));
		test_file("tmp/perf-7.map", maps[i], strlen(maps[i]));
		assert_string_equal(name_when(object, 0x101f, 1), "JS:*add a.js:1");
		assert_string_equal(name_when(object, 0x1020, 1), "?");
		assert_string_equal(name_when(object, 0x1040, 1), "sub");
		assert_string_equal(name_when(object, 0x1060, 1), "?");
	}
}

TEST(a_reused_address_with_no_times_is_pointed_out)
{
	AUTO(symbols) struct symbols *symbols = test_symbols(TEST_SYMFS);
	CLEANUP(notices_deinit) struct notices notices = { 0 };

	test_file("tmp/perf-7.map", "10 8 old\n10 8 new\n", 18);
	assert_string_equal(name_when(test_object(symbols, anonymous, NULL), 0x10, 1), "new");
	assert_true(symbols_add_notices(symbols, &notices));
	assert_int_equal(notices.list.count, 1);
	assert_contains(notices.list.items[0].message, "/tmp/perf-7.map");
}

static void read_map(struct perf_map_reader *reader, const char *text, uint64_t time,
		     struct jit_history *history)
{
	AUTO_CLOSE int fd = open(test_file("map", text, strlen(text)), O_RDONLY);

	perf_map_read(reader, fd, (struct perf_map_dates){ time, time }, history);
}

TEST(a_growing_or_rewritten_map_is_dated_line_by_line)
{
	CLEANUP(jit_history_deinit) struct jit_history history = { 0 };
	struct perf_map_reader reader = { 0 };

	read_map(&reader, "10 8 first\n10 8 sec", 100, &history);
	read_map(&reader, "10 8 first\n10 8 second\n", 200, &history);
	read_map(&reader, "10 8 third, in a file written anew\n", 300, &history);
	assert_string_equal(jit_history_find(&history, 0x10, 50)->name, "first");
	assert_string_equal(jit_history_find(&history, 0x10, 199)->name, "first");
	assert_string_equal(jit_history_find(&history, 0x10, 200)->name, "second");
	assert_contains(jit_history_find(&history, 0x10, 300)->name, "third");
	assert_int_equal(history.codes.count, 3);
}

TEST(an_endless_line_is_skipped)
{
	CLEANUP(jit_history_deinit) struct jit_history history = { 0 };
	CLEANUP(output_deinit) struct output text = OUTPUT_TO_MEMORY;

	output_string(&text, "10 8 ");
	output_repeat(&text, 'x', MIB);
	output_string(&text, "\n20 8 after\n");
	read_map(&(struct perf_map_reader){ 0 }, output_text(&text), 0, &history);
	assert_int_equal(history.codes.count, 1);
	assert_string_equal(jit_history_find(&history, 0x20, 0)->name, "after");
}

static void put_record(struct elf_builder *dump, uint32_t type, uint64_t time, size_t size,
		       const uint64_t *numbers, size_t count)
{
	built_put(dump, type, 4);
	built_put(dump, 24 + 8 * count + size, 4);
	built_put(dump, time, 8);
	built_put(dump, 7, 4);
	built_put(dump, 7, 4);
	for (size_t i = 0; i < count; i++)
		built_put(dump, numbers[i], 8);
}

static void put_load(struct elf_builder *dump, uint64_t time, uint64_t start, size_t size,
		     const char *name)
{
	put_record(dump, 0, time, strlen(name) + 1 + size, (uint64_t[]){ start, start, size, 0 },
		   4);
	built_put_string(dump, name);
	output_repeat(&dump->file, '\xcc', size);
}

static void write_jitdump(bool big_endian)
{
	struct elf_builder dump = { .big_endian = big_endian, .file = OUTPUT_TO_MEMORY };

	built_put(&dump, 0x4a695444, 4);
	built_put(&dump, 1, 4);
	built_put(&dump, 40, 4);
	output_repeat(&dump.file, 0, 28);
	put_load(&dump, 100, 0x1000, 16, "first");
	put_record(&dump, 99, 110, 0, NULL, 0);
	put_record(&dump, 1, 150, 0, (uint64_t[]){ 0x2000, 0x1000, 0x2000, 16, 0 }, 5);
	test_seed("jit", dump.file.bytes, dump.file.size);
	put_load(&dump, 160, 0x100000, 300 * KIB, "larger than a block");
	put_load(&dump, 200, 0x1008, 16, "second");
	put_load(&dump, 300, 0x1000, 16, "cut short");
	test_file("app/jit-7.dump", dump.file.bytes, dump.file.size - 20);
	output_deinit(&dump.file);
}

TEST(a_jitdump_names_code_by_time)
{
	for (int big_endian = 0; big_endian < 2; big_endian++) {
		AUTO(symbols) struct symbols *symbols = test_symbols(TEST_SYMFS);
		struct object *object = test_object(symbols, anonymous, NULL);

		write_jitdump(big_endian);
		test_object(symbols, (struct object_key){ "/app/jit-7.dump", .pid = 7 }, NULL);
		assert_string_equal(name_when(object, 0x1008, 199), "first");
		assert_string_equal(name_when(object, 0x1008, 200), "second");
		assert_string_equal(name_when(object, 0x1008, 400), "second");
		assert_string_equal(name_when(object, 0x2000, 400), "first");
		assert_string_equal(name_when(object, 0x140000, 400), "larger than a block");
	}
}

static const char *naive_find(const struct jit_code *codes, size_t count, uint64_t address,
			      uint64_t time)
{
	const char *found = "?";

	for (size_t i = 0; i < count; i++)
		if (address - codes[i].start < codes[i].size &&
		    (codes[i].time <= time || *found == '?'))
			found = codes[i].name;
	return found;
}

TEST(a_history_agrees_with_a_naive_search)
{
	static const char *const names[] = { "a", "b", "c" };
	CLEANUP(jit_history_deinit) struct jit_history history = { 0 };
	struct jit_code codes[600];
	uint64_t seed = 1;

	for (size_t i = 0; i < ARRAY_SIZE(codes); i++) {
		codes[i] = i > 9 && i % 3 == 0
				   ? codes[i - 1 - test_random_below(&seed, 9)]
				   : (struct jit_code){
					     .start = test_random_below(&seed, 8000),
					     .size = 1 + test_random_below(&seed,
									   i % 97 ? 3000 : 200000),
					     .name = names[test_random_below(&seed, 3)],
				     };
		codes[i].time = i / 2;
		assert_true(jit_history_add(&history, codes[i], 1));
	}
	for (int i = 0; i < 5000; i++) {
		uint64_t address = test_random_below(&seed, 12000);
		uint64_t time = test_random_below(&seed, 310);
		const struct jit_code *code = jit_history_find(&history, address, time);

		assert_string_equal(code ? code->name : "?",
				    naive_find(codes, ARRAY_SIZE(codes), address, time));
	}
}

TEST(code_of_every_size_is_found_from_end_to_end)
{
	CLEANUP(jit_history_deinit) struct jit_history history = { 0 };

	/* Each ends a byte before the next starts. */
	for (unsigned bits = 1; bits < 64; bits++) {
		uint64_t size = UINT64_C(1) << bits;

		assert_true(
			jit_history_add(&history, (struct jit_code){ size, size - 1, 0, "f" }, 1));
	}
	for (unsigned bits = 1; bits < 64; bits++) {
		uint64_t start = UINT64_C(1) << bits, last = start + (start - 2);

		assert_int_equal(jit_history_find(&history, start, 0)->start, start);
		assert_int_equal(jit_history_find(&history, last, 0)->start, start);
		assert_null(jit_history_find(&history, last + 1, 0));
	}
}

TEST(images_of_one_pid_are_told_apart_by_their_start)
{
	struct jit_images *images = jit_images_create("");
	struct jit_image *found[100];

	for (uint64_t i = 0; i < ARRAY_SIZE(found); i++) {
		uint64_t place = i * 37 % ARRAY_SIZE(found);

		found[place] = jit_images_find(images, 7, 10 + 10 * place, NULL);
	}
	assert_ptr_equal(jit_image_at(found[50], 0), found[0]);
	for (uint64_t i = 1; i < ARRAY_SIZE(found); i += 2) {
		assert_ptr_equal(jit_images_find(images, 7, 10 + 10 * i, NULL), found[i]);
		jit_image_release(found[i], NULL);
		assert_ptr_equal(jit_image_at(found[0], 15 + 10 * i), found[i]);
		jit_image_release(found[i], NULL);
		assert_ptr_equal(jit_image_at(found[0], 15 + 10 * i), found[i - 1]);
	}
	jit_images_destroy(images);
}
