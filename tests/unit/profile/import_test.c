#include <iconv.h>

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
		"main;idle 2\rmain;work(int, long);leaf 12\r",
		"# made by hand\n```\n" CLEAN "```\n",
		"My profile\n\n" CLEAN,
		"main;idle 2.0\nmain;work(int, long);leaf 1.2E+01\n",
		"Stack,Count\nmain;idle,2\n\"main;work(int, long);leaf\",12\n",
		"stack;count\n\"main;idle\";2\n;\n\"main;work(int, long);leaf\";12;\n",
		"2, main;idle,\n12,\"main;work(int, long);leaf\"\n14,Total\n",
		"      2 main;idle\n     12 main;work(int, long);leaf\n",
		"main;idle 7 2\nmain;work(int, long);leaf 0 12\n",
	};

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++) {
		AUTO(profile) struct profile *profile = import_text(texts[i]);

		assert_folds_to(profile, CLEAN);
		assert_true(profile->has_stacks);
		assert_int_equal(profile->unfiltered_weights.items[0], 14);
	}
}

TEST(text_with_a_byte_order_mark_is_decoded)
{
	static const char little[] = "\xff\xfe\xe9\0 \0\x32\0\r\0\n\0";
	static const char big[] = "\xfe\xff\0\xe9\0 \0\x32\0\r\0\n";
	struct profile *none = NULL;
	iconv_t converter = iconv_open("UTF-8", "UTF-16LE");

	/* As under an emulator that has the C library without its modules. */
	if ((intptr_t)converter == -1)
		skip();
	iconv_close(converter);
	for (int i = 0; i < 2; i++) {
		AUTO(profile) struct profile *profile = NULL;

		assert_ok(import_bytes(i ? big : little, sizeof(big) - 1, IMPORT_ALL, &profile));
		assert_folds_to(profile, "\xc3\xa9 2\n");
	}
	assert_fails(import_bytes(big, sizeof(big) - 2, IMPORT_ALL, &none), ERROR_FORMAT, "UTF-16");
	assert_fails(import_bytes(big + 2, sizeof(big) - 3, IMPORT_ALL, &none), ERROR_FORMAT,
		     "without a byte order mark");
}

TEST(fractions_are_rounded_only_where_that_moves_next_to_nothing)
{
	static const char *const cases[][3] = {
		{ "a 1000.25\nb 2000.5\na 0.5\n", "a 1001\nb 2001\n", "samples" },
		{ "a 31.5\nb 0,25\nc 2\n", "a 31500\nb 250\nc 2000\n", "thousandths" },
		{ "a 0.000012\nb 3e-6\n", "a 12\nb 3\n", "millionths" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		AUTO(profile) struct profile *profile = import_text(cases[i][0]);

		assert_folds_to(profile, cases[i][1]);
		assert_string_equal(profile->events.items[0].name, cases[i][2]);
		assert_int_equal(profile->notices.list.count, 1);
	}
}

TEST(there_are_two_counts_only_if_every_line_has_them)
{
	const char *two = "a;b 3 5\na;c 0 7\n";
	AUTO(profile) struct profile *names = import_text("worker 1 5\nmain 7\n");
	AUTO(profile) struct profile *before = NULL;

	assert_folds_to(names, "main 7\nworker\\x201 5\n");
	assert_ok(import_bytes(two, strlen(two),
			       (struct import_options){ .stacks = true, .column = COLUMN_BEFORE },
			       &before));
	assert_folds_to(before, "a;b 3\n");
}

TEST(another_known_format_is_named_with_what_converts_it)
{
	static const uint64_t gperftools[] = { 0, 3, 0, 10000, 0 };
	struct profile *none = NULL;
	struct error *error = import_bytes(gperftools, sizeof(gperftools), IMPORT_ALL, &none);

	assert_non_null(strstr(error->remedy, "pprof -proto"));
	assert_fails(error, ERROR_UNSUPPORTED, "gperftools");
	assert_fails(try_text("version: 1\ncreator: callgrind-3.19.0\n", IMPORT_ALL),
		     ERROR_UNSUPPORTED, "Callgrind");
	assert_fails(try_text("@[\n    read+12\n]: 5\n", IMPORT_ALL), ERROR_UNSUPPORTED,
		     "bpftrace");
	assert_ok(try_text("main;<svg>.draw 3\n", IMPORT_ALL));
	assert_ok(try_text("ffffffff81001234 3\n", IMPORT_ALL));
}

TEST(a_bad_folded_line_is_named)
{
	assert_fails(try_text("a;b 1\n\na;b\n", IMPORT_ALL), ERROR_FORMAT, "input: line 3: ");
	assert_fails(try_text("a;b 1\na;b -1\n", IMPORT_ALL), ERROR_FORMAT, "line 2");
	assert_fails(try_text("a;b 1\na;b 1,500\n", IMPORT_ALL), ERROR_FORMAT, "thousands");
	assert_fails(try_text("\"a;b\";1.200\n", IMPORT_ALL), ERROR_FORMAT, "thousands");
	assert_fails(try_text("a;b,1\na;c,2,3\n", IMPORT_ALL), ERROR_FORMAT, "two columns");
	assert_fails(try_text("stack;count\n\"a;b\";1\u00a0200\n\"a;c\";3\n", IMPORT_ALL),
		     ERROR_FORMAT, "line 2");
	assert_fails(try_text("stack,count\n\"a;b\nc\",12\na;c,3\n", IMPORT_ALL), ERROR_FORMAT,
		     "line 2");
	assert_fails(try_text("12k a;b\n3 a;c\n", IMPORT_ALL), ERROR_FORMAT, "line 1");
	assert_fails(try_text("a;b 1\na;c 1.2.3\n", IMPORT_ALL), ERROR_FORMAT, "no plain number");
	assert_fails(try_text("a 9223372036854775807\nb 0.6\n", IMPORT_ALL), ERROR_LIMIT, "2^63");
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
