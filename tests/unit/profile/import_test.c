#include "profile/formats/gzip.h"
#include "support/exchange.h"
#include "support/test.h"

#define CLEAN "main;idle 2\nmain;work(int, long);leaf 12\n"

static struct error *try_text(const char *text, struct import_options options)
{
	AUTO(profile) struct profile *profile = NULL;

	return import_bytes(text, strlen(text), options, &profile);
}

TEST(untidy_folded_text_reads_as_clean_text)
{
	static const char *const texts[] = {
		CLEAN,
		"main;idle 2\r\nmain;work(int, long);leaf 12\r\n",
		"\xef\xbb\xbf" CLEAN,
		"\n\n  \r\nmain;idle 2\n\nmain;work(int, long);leaf 12\n\n",
		"  main;idle\t2 \nmain;work(int, long);leaf   12",
		"main;work(int, long);leaf 5\nmain;idle 2\n\xef\xbb\xbfmain;work(int, long);leaf "
		"7\nx 0",
	};

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++) {
		AUTO(profile) struct profile *profile = import_text(texts[i]);

		assert_folds_to(profile, CLEAN);
		assert_true(profile->has_stacks);
		assert_int_equal(profile->unfiltered_weights.items[0], 14);
	}
}

TEST(a_bad_folded_line_is_named)
{
	assert_fails(try_text("a;b 1\n\na;b\n", IMPORT_ALL), ERROR_FORMAT, "input: line 3: ");
	assert_fails(try_text("a;b 1\na;b -1\n", IMPORT_ALL), ERROR_FORMAT, "line 2");
	assert_fails(try_text("a;b 1\na;b 1.5\n", IMPORT_ALL), ERROR_FORMAT, "whole count");
	assert_fails(try_text("a;b 1\ra;c 2\r", IMPORT_ALL), ERROR_FORMAT, "carriage return");
	assert_fails(try_text("a 99999999999999999999\n", IMPORT_ALL), ERROR_LIMIT, "line 1");
	assert_fails(try_text("a 9223372036854775807\nb 1\n", IMPORT_ALL), ERROR_LIMIT, "line 2");
}

TEST(other_text_is_not_taken_for_folded_stacks)
{
	static const char *const texts[] = {
		"hello world\n", "\n\n",       "1\n2\n",  "  1\n  2\n",
		"{\"a\": 1}\n",	 "a,b\n1,2\n", "\177ELF",
	};

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		assert_fails(try_text(texts[i], IMPORT_ALL), ERROR_FORMAT, "not a perf.data");
}

TEST(folded_marks_give_the_kind_of_frame)
{
	const char *text = "main;helper_[i];run_[j];read_[k] 3\n";
	AUTO(profile) struct profile *all = import_text(text);
	AUTO(profile) struct profile *real = NULL;
	AUTO(profile) struct profile *leaves = NULL;

	assert_folds_to(all, "main;helper;run;read 3\n");
	assert_int_equal(profile_object_of(all, all->rows.items[0].frames[0])->kind, CODE_KERNEL);
	assert_int_equal(profile_object_of(all, all->rows.items[0].frames[1])->kind, CODE_JIT);
	assert_ok(
		import_bytes(text, strlen(text), (struct import_options){ .stacks = true }, &real));
	assert_folds_to(real, "main;run;read 3\n");
	assert_ok(import_bytes(text, strlen(text), (struct import_options){ 0 }, &leaves));
	assert_folds_to(leaves, "read 3\n");
	assert_false(leaves->has_stacks);
}

TEST(a_filter_that_an_import_cannot_serve_is_refused)
{
	static const struct filter filters[] = {
		{ .times = "0%-10%" }, { .cpus = "0" },	 { .comms = "main" },
		{ .pids = "1" },       { .hosts = "a" }, { .time_spent = TIME_SPENT_WAITING },
	};
	AUTO(profile) struct profile *profile = NULL;

	for (size_t i = 0; i < ARRAY_SIZE(filters); i++)
		assert_fails(try_text(CLEAN, (struct import_options){ filters[i] }), ERROR_ARGUMENT,
			     "cannot filter");
	assert_ok(import_bytes(CLEAN, strlen(CLEAN),
			       (struct import_options){ { .symbols = "idle" }, true }, &profile));
	assert_folds_to(profile, "main;idle 2\n");
}

TEST(folded_limits_are_stated)
{
	CLEANUP(output_deinit) struct output text = OUTPUT_TO_MEMORY;

	output_repeat(&text, ';', PROFILE_DEPTH_MAX - 1);
	output_string(&text, "a 1");
	assert_ok(try_text(output_text(&text), IMPORT_ALL));
	output_string(&text, "; 1");
	assert_fails(try_text(output_text(&text), IMPORT_ALL), ERROR_LIMIT, "65535 frames");
	text.size = 0;
	output_repeat(&text, 'a', MIB + 1);
	output_string(&text, " 1");
	assert_fails(try_text(output_text(&text), IMPORT_ALL), ERROR_LIMIT, "1 MiB");
}

TEST(gzip_members_are_joined_and_a_cut_one_is_damage)
{
	CLEANUP(output_deinit) struct output packed = OUTPUT_TO_MEMORY;
	AUTO(profile) struct profile *profile = NULL;
	struct profile *none = NULL;

	for (int member = 0; member < 2; member++) {
		CLEANUP(gzip_deinit) struct gzip gzip = { 0 };

		gzip_write(&gzip, "a;b 4\n", 6, true, &packed);
	}
	assert_ok(import_bytes(packed.bytes, packed.size, IMPORT_ALL, &profile));
	assert_folds_to(profile, "a;b 8\n");
	assert_fails(import_bytes(packed.bytes, packed.size - 1, IMPORT_ALL, &none), ERROR_FORMAT,
		     "ends early");
}

/* Encoded by hand from profile.proto, in forms that our writer does not use. */
/* clang-format off */
static const uint8_t foreign[] = {
	0x0a, 4, 0x08, 1, 0x10, 2, /* type: samples, count */
	0x0a, 4, 0x08, 3, 0x10, 4, /* type: cpu, milliseconds */
	0x12, 8, 0x08, 7, 0x08, 9, 0x10, 2, 0x10, 20, /* sample, unpacked: at 7 and 9; 2 and 20 */
	0x12, 4, 0x12, 2, 1, 5, /* sample without locations: 1 and 5 */
	0x1a, 8, 0x08, 3, 0x10, 0x60, 0x20, 0x10, 0x28, 7, /* mapping 3 at 0x60, from offset 0x10 */
	0x22, 18, 0x08, 7, 0x10, 3, 0x18, 0x64, /* location 7 at 0x64 */
	0x22, 4, 0x08, 1, 0x10, 11, 0x22, 4, 0x08, 2, 0x10, 22, /* function 1, inlined into 2 */
	0x22, 6, 0x08, 9, 0x10, 3, 0x18, 0x70, /* location 9 at 0x70, not named */
	0x2a, 4, 0x08, 1, 0x10, 5,
	0x2a, 4, 0x08, 2, 0x10, 6,
	0x32, 0,
	0x32, 7, 's', 'a', 'm', 'p', 'l', 'e', 's',
	0x32, 5, 'c', 'o', 'u', 'n', 't',
	0x32, 3, 'c', 'p', 'u',
	0x32, 12, 'm', 'i', 'l', 'l', 'i', 's', 'e', 'c', 'o', 'n', 'd', 's',
	0x32, 2, 'i', 'n',
	0x32, 3, 'o', 'u', 't',
	0x32, 4, '/', 'a', 'p', 'p',
};
/* clang-format on */

TEST(a_foreign_pprof_file_is_read)
{
	AUTO(profile) struct profile *profile = NULL;

	assert_ok(import_bytes(foreign, sizeof(foreign), IMPORT_ALL, &profile));
	assert_folds_to(profile, "[unknown] 5000000\napp+0x20;out;in 20000000\n");
	assert_int_equal(profile->events.count, 1);
	assert_string_equal(profile->events.items[0].name, "cpu");
	assert_int_equal(profile->events.items[0].unit, UNIT_NANOSECONDS);

	const struct profile_row *row = &profile->rows.items[0];

	assert_int_equal(row->samples, 2);
	assert_true(profile_function_of(profile, row->frames[0])->inlined);
	assert_int_equal(profile->frames.items[row->frames[0]].line, 11);
	assert_int_equal(profile->frames.items[row->frames[1]].offset, 0x14);
	assert_false(profile_function_of(profile, row->frames[2])->named);
}

TEST(a_flat_view_of_pprof_has_the_real_function)
{
	AUTO(profile) struct profile *profile = NULL;

	assert_ok(import_bytes(foreign, sizeof(foreign), (struct import_options){ 0 }, &profile));
	assert_folds_to(profile, "[unknown] 5000000\nout 20000000\n");
	vector_for_each(frame, &profile->frames)
		assert_int_equal(frame->line, 0);
}

TEST(every_cut_of_a_pprof_file_is_refused)
{
	struct profile *profile = NULL;

	for (size_t size = 1; size < sizeof(foreign); size++)
		assert_fails(import_bytes(foreign, size, IMPORT_ALL, &profile), ERROR_FORMAT,
			     "pprof");
}
