#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <zlib.h>

#include "base/file.h"
#include "support/elf_builder.h"
#include "support/test.h"
#include "symbols/code.h"
#include "symbols/find/capture.h"

#define ID "a1b2c3d4"
#define OTHER_ID "99887766"
#define HOST ((struct symbols_options){ 0 })

static const struct object_key app = { "/bin/app" };

static uint64_t inode_of(const char *path)
{
	struct stat status;

	assert_int_equal(stat(path, &status), 0);
	return status.st_ino;
}

/* `linked` is the debug file, or NULL. */
static void build_stripped(const char *build_id, const char *linked)
{
	CLEANUP(output_deinit) struct output debug = OUTPUT_TO_MEMORY;
	struct elf_builder builder = { 0 };

	built_begin(&builder, build_id);
	if (linked) {
		assert_ok(file_read_path(-1, linked, MIB, &debug));
		built_section(&builder, ".gnu_debuglink", SHT_PROGBITS, 0);
		built_put_string(&builder, "app.dbg");
		built_put(&builder, crc32(0, (Bytef *)debug.bytes, (uInt)debug.size), 4);
	}
	built_finish(&builder, "bin/app");
}

static void assert_app_is(const char *build_id, const char *name, const char *doubt)
{
	AUTO(symbols) struct symbols *symbols = test_symbols(TEST_SYMFS);
	struct object *object = test_object(symbols, app, build_id);

	assert_string_equal(test_name_at(object, BUILT_TEXT), name);
	if (doubt)
		assert_contains(object_doubt(object).cause, doubt);
}

TEST(a_file_with_another_build_id_is_never_used)
{
	assert_app_is(ID, "?", "/bin/app is missing");
	test_file("bin/app", "#!/bin/sh\n", 10);
	assert_app_is(ID, "?", "not an ELF file");
	built_program("bin/app", NULL, "rebuilt");
	assert_app_is(ID, "?", "not the file that was recorded");
	built_program("bin/app", OTHER_ID, "rebuilt");
	built_program(".debug/.build-id/a1/b2c3d4/elf", OTHER_ID, "misfiled");
	assert_app_is(ID, "?", "not the file that was recorded");
	built_program(".debug/.build-id/a1/b2c3d4/elf", ID, "cached");
	assert_app_is(ID, "cached", NULL);
}

TEST(a_fifo_in_place_of_a_file_is_not_opened)
{
	test_file("bin/other", "", 0);
	assert_int_equal(mkfifo(test_path("bin/app"), 0600), 0);
	assert_app_is(NULL, "?", "is missing");
}

TEST(debug_files_are_found_by_build_id)
{
	build_stripped(ID, NULL);
	built_program("usr/lib/debug/.build-id/a1/b2c3d4.debug", OTHER_ID, "stale");
	assert_app_is(ID, "?", "is stripped");
	built_program("usr/lib/debug/.build-id/a1/b2c3d4.debug", ID, "found");
	assert_app_is(ID, "found", NULL);
}

TEST(a_debug_link_is_checked_by_its_checksum)
{
	static const char *const places[] = { "bin/app.dbg", "bin/.debug/app.dbg",
					      "usr/lib/debug/bin/app.dbg" };

	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		build_stripped(NULL, built_program(places[i], NULL, "linked"));
		assert_app_is(NULL, "linked", NULL);
		built_program(places[i], NULL, "edited");
		assert_app_is(NULL, "?", "is stripped");
	}
}

TEST(without_a_build_id_the_inode_decides)
{
	AUTO(symbols) struct symbols *symbols = test_symbols(HOST);
	struct object_key key = { built_program("app", NULL, "work") };

	key.inode = inode_of(key.path);
	assert_string_equal(test_name_at(test_object(symbols, key, NULL), BUILT_TEXT), "work");
	key.inode++;
	assert_string_equal(test_name_at(test_object(symbols, key, NULL), BUILT_TEXT), "?");
}

TEST(one_build_id_for_two_inodes_holds_only_for_the_present_one)
{
	AUTO(symbols) struct symbols *symbols = test_symbols(HOST);
	struct object_key key = { built_program("app", ID, "later") };

	key.inode = inode_of(key.path) + 1;
	struct object *earlier = test_object(symbols, key, ID);

	key.inode--;
	assert_string_equal(test_name_at(test_object(symbols, key, ID), BUILT_TEXT), "later");
	assert_string_equal(test_name_at(earlier, BUILT_TEXT), "?");
}

TEST(a_file_overwritten_after_opening_gives_no_names)
{
	AUTO(symbols) struct symbols *symbols = test_symbols(HOST);
	struct object *object;

	assert_ok(symbols_open_file(symbols, built_program("app", ID, "before"), &object));
	built_program("app", OTHER_ID, "a_longer_name_in_a_longer_file");
	assert_string_equal(test_name_at(object, BUILT_TEXT), "?");
	assert_contains(object_doubt(object).cause, "overwritten");
}

TEST(a_captured_file_outlasts_overwriting_and_deletion)
{
	AUTO(symbols) struct symbols *symbols = test_symbols(HOST);
	struct object_key key = { built_program("app", ID, "before") };
	struct object *object = test_object(symbols, key, ID);

	object_capture(object, &(struct mapper){ getpid(), getpid() });
	assert_int_equal(unlink(built_program("app", OTHER_ID, "after")), 0);
	assert_string_equal(test_name_at(object, BUILT_TEXT), "before");
	assert_int_equal(object_captured_build_id(object).bytes[0], 0xa1);
}

TEST(capture_falls_back_on_the_path_when_the_process_is_gone)
{
	AUTO(symbols) struct symbols *symbols = test_symbols(HOST);
	struct object_key key = { built_program("app", ID, "work") };
	struct object *right = test_object(symbols, key, ID);
	struct object *wrong = test_object(symbols, key, OTHER_ID);
	struct mapper gone = { INT32_MAX, INT32_MAX };

	object_capture(right, &gone);
	object_capture(wrong, &gone);
	assert_int_equal(unlink(key.path), 0);
	assert_string_equal(test_name_at(right, BUILT_TEXT), "work");
	assert_string_equal(test_name_at(wrong, BUILT_TEXT), "?");
}

TEST(there_may_be_more_objects_than_descriptors)
{
	struct object *objects[100];
	struct rlimit before;
	char name[16];

	assert_int_equal(getrlimit(RLIMIT_NOFILE, &before), 0);
	assert_int_equal(setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 64, before.rlim_max }), 0);
	AUTO(symbols) struct symbols *symbols = test_symbols(HOST);

	for (size_t i = 0; i < ARRAY_SIZE(objects); i++) {
		snprintf(name, sizeof(name), "f%zu", i);
		assert_ok(symbols_open_file(symbols, built_program(name, NULL, name), &objects[i]));
	}
	assert_int_equal(setrlimit(RLIMIT_NOFILE, &before), 0);
	for (size_t i = 0; i < ARRAY_SIZE(objects); i++)
		assert_string_equal(test_name_at(objects[i], BUILT_TEXT), object_name(objects[i]));
}

TEST(opening_by_path_says_what_is_wrong)
{
	AUTO(symbols) struct symbols *symbols = test_symbols(HOST);
	struct object *object;

	assert_fails(symbols_open_file(symbols, test_file("script", "#!", 2), &object),
		     ERROR_FORMAT, "interpreter");
	assert_fails(symbols_open_file(symbols, test_path(""), &object), ERROR_FORMAT, "regular");
}

TEST(a_mistyped_symfs_or_kallsyms_is_an_error)
{
	const char *nowhere = test_path("nowhere");
	struct symbols *symbols;

	assert_fails(symbols_create(&(struct symbols_options){ .symfs = nowhere }, &symbols),
		     ERROR_NOT_FOUND, "--symfs");
	assert_fails(symbols_create(&(struct symbols_options){ .kallsyms = nowhere }, &symbols),
		     ERROR_NOT_FOUND, "--kallsyms");
}
