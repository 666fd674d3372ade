#include "analysis/file/load.h"
#include "support/recipe.h"
#include "support/test.h"
#include "view/export/formats.h"

TEST(folded_names_cannot_break_a_line)
{
	static const char *const cases[][2] = {
		{ "std::map<int, long>::at(int const&) const", NULL },
		{ "Größe", NULL },
		{ "<[u8; 4]>::eq", "<[u8\\x3b 4]>::eq" },
		{ "a\nb 7", "a\\nb\\x207" },
		{ " both ", "\\x20both\\x20" },
		{ "worker 1 of 2x", NULL },
		{ "#1", "\\x231" },
		{ "fake_[k]", "fake_\\x5bk]" },
		{ "a\u2028b", "a\\xe2\\x80\\xa8b" },
		{ "\xff", "\\xff" },
		{ "PERFILE2", "\\x50ERFILE2" },
		{ "", "[empty]" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		CLEANUP(output_deinit) struct output text = OUTPUT_TO_MEMORY;

		export_folded_name(&text, cases[i][0]);
		assert_string_equal(output_text(&text), cases[i][1] ?: cases[i][0]);
	}
}

TEST(the_format_follows_the_ending)
{
	assert_int_equal(export_format_of_path("a.pb.gz"), EXPORT_PPROF);
	assert_int_equal(export_format_of_path("a.json"), EXPORT_FIREFOX);
	assert_int_equal(export_format_of_path("a.csv.gz"), EXPORT_CSV);
	assert_int_equal(export_format_of_path("a.csv/b"), EXPORT_NONE);
	assert_int_equal(export_format_of_path(".gz"), EXPORT_NONE);
}

struct exported {
	struct output text;
	struct notices notices;
};

static void exported_deinit(struct exported *exported)
{
	output_deinit(&exported->text);
	notices_deinit(&exported->notices);
}

static const char *export_recipe(struct recipe *recipe, enum export_format format,
				 struct exported *exported)
{
	AUTO(analysis) struct analysis *analysis = NULL;
	AUTO(profile) struct profile *profile = NULL;
	struct analysis_options options = { .recording.path = recipe_write(recipe) };
	struct aggregate_options needs = export_needs(format);

	exported->text = OUTPUT_TO_MEMORY;
	assert_ok(load_profile(&options, &needs, &analysis, &profile));
	assert_ok(export_write(profile, analysis, &(struct export_options){ format },
			       &exported->text, &exported->notices));
	return output_text(&exported->text);
}

static void run_program(struct recipe *recipe, uint64_t time, const char *name)
{
	recipe_exec(recipe, time, PID(7), name);
	recipe_map(recipe, time + 1, PID(7), 0x1000, 0x2000, "/nowhere/app");
	recipe_sample(recipe, time + 2, PID(7), TID(7), STACK(0x1100));
}

TEST(no_csv_cell_is_a_formula)
{
	static const char *const cases[][2] = {
		{ "=1+1", ",\"'=1+1\"," },	 { " @SUM(A1)", ",\"' @SUM(A1)\"," },
		{ "-2", ",\"'-2\"," },		 { "a;+b", ",\"a;'+b\"," },
		{ "\t=1", ",\"\\t=1\"," },	 { "a\",=b", ",\"a\"\",=b\"," },
		{ "\uff1d1", ",\"'\uff1d1\"," },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		AUTO(recipe) struct recipe *recipe = recipe_create();
		CLEANUP(exported_deinit) struct exported exported = { 0 };

		run_program(recipe, AT(10), cases[i][0]);
		const char *text = export_recipe(recipe, EXPORT_CSV, &exported);

		if (!strstr(text, cases[i][1]))
			fail_msg("%s lacks %s", text, cases[i][1]);
	}
}

TEST(csv_rows_come_in_time_order)
{
	AUTO(recipe) struct recipe *recipe = recipe_create();
	CLEANUP(exported_deinit) struct exported exported = { 0 };

	recipe->period = 5;
	recipe->cpu = 3;
	run_program(recipe, AT(10), "app");
	recipe_sample(recipe, AT(30), PID(7), TID(7), STACK(0x1100));
	recipe_sample(recipe, AT(20), PID(7), TID(7), STACK(0x1100));

	const char *text = export_recipe(recipe, EXPORT_CSV, &exported);

	assert_contains(text, "stack\n12,5,1,3,\"cpu-clock");
	assert_true(strstr(text, "\n20,5,1,3,") &&
		    strstr(text, "\n20,5,1,3,") < strstr(text, "\n30,"));
}

TEST(folded_counts_are_periods_only_where_those_differ)
{
	AUTO(recipe) struct recipe *recipe = recipe_create();
	CLEANUP(exported_deinit) struct exported even = { 0 }, uneven = { 0 };

	struct event_attr attr = recipe_default_attr();

	attr.type = attr.config = 0;
	recipe_event(recipe, "cycles", &attr);
	recipe->period = 500;
	run_program(recipe, AT(10), "a");
	assert_string_equal(export_recipe(recipe, EXPORT_FOLDED, &even), "a;app+0x100 1\n");
	assert_int_equal(even.notices.list.count, 0);
	recipe->period = 70;
	run_program(recipe, AT(20), "b");
	assert_string_equal(export_recipe(recipe, EXPORT_FOLDED, &uneven),
			    "a;app+0x100 500\nb;app+0x100 70\n");
	assert_int_equal(uneven.notices.list.count, 1);
}

TEST(a_late_tick_of_a_clock_is_still_one_sample)
{
	AUTO(recipe) struct recipe *recipe = recipe_create();
	CLEANUP(exported_deinit) struct exported exported = { 0 };

	recipe->period = 500;
	run_program(recipe, AT(10), "a");
	recipe->period = 1500;
	recipe_sample(recipe, AT(20), PID(7), TID(7), STACK(0x1100));
	assert_string_equal(export_recipe(recipe, EXPORT_FOLDED, &exported), "a;app+0x100 2\n");
}

TEST(folded_text_says_which_event_it_holds)
{
	AUTO(recipe) struct recipe *recipe = recipe_create();
	CLEANUP(exported_deinit) struct exported exported = { 0 };

	recipe_event(recipe, "first", NULL);
	run_program(recipe, AT(10), "a");
	recipe_event(recipe, "second", NULL);
	recipe_sample(recipe, AT(20), PID(7), TID(7), STACK(0x1100));
	assert_string_equal(export_recipe(recipe, EXPORT_FOLDED, &exported), "a;app+0x100 1\n");
	assert_int_equal(exported.notices.list.count, 1);
	assert_contains(exported.notices.list.items[0].message, "first");
}

TEST(each_image_is_a_firefox_process)
{
	AUTO(recipe) struct recipe *recipe = recipe_create();
	CLEANUP(exported_deinit) struct exported exported = { 0 };

	run_program(recipe, AT(1000000), "sh");
	run_program(recipe, AT(3000002), "cc");

	const char *text = export_recipe(recipe, EXPORT_FIREFOX, &exported);

	assert_contains(text, "\"pid\":\"7\",\"tid\":\"7\",\"isMainThread\":true,"
			      "\"processStartupTime\":0.000000,\"processShutdownTime\":2.000000");
	assert_contains(text, "\"pid\":\"7.1\",\"tid\":\"7.1\",\"isMainThread\":true,"
			      "\"processStartupTime\":2.000000,\"processShutdownTime\":null");
}
