#include "profile/doubt.h"
#include "support/story.h"
#include "support/test.h"

static struct recipe *two_programs(void)
{
	struct recipe *recipe = recipe_create();

	recipe_exec(recipe, AT(1), PID(7), "a,b");
	recipe_map(recipe, AT(1), PID(7), 0x1000, 0x2000, "/bin/one");
	recipe_exec(recipe, AT(1), PID(8), "a");
	recipe_map(recipe, AT(1), PID(8), 0x5000, 0x6000, "/bin/two");
	recipe_sample(recipe, AT(1 * NS_PER_SECOND), PID(7), TID(7), STACK(0x1010, 0x1020));
	recipe->cpu = 3;
	recipe_sample(recipe, AT(2 * NS_PER_SECOND), PID(8), TID(8), STACK(0x5030));
	recipe_sample(recipe, AT(5 * NS_PER_SECOND), PID(7), TID(7), STACK(0x1010, 0x1040));
	return recipe;
}

TEST(filters_choose_samples)
{
	static const struct {
		struct filter filter;
		const char *rows;
	} cases[] = {
		{ { 0 }, "a,b one+10 2\na two+30 1\n" },
		{ { .comms = "x,a" }, "a two+30 1\n" },
		{ { .pids = "1,7" }, "a,b one+10 2\n" },
		{ { .tids = "8-9" }, "a two+30 1\n" },
		{ { .cpus = "0" }, "a,b one+10 1\n" },
		{ { .objects = "/bin/two" }, "a two+30 1\n" },
		{ { .times = "1.5,2" }, "a two+30 1\n" },
		{ { .times = "2.000000001," }, "a,b one+10 1\n" },
		{ { .times = "25%/2" }, "a two+30 1\n" },
		{ { .times = "0%-10%,90%-100%" }, "a,b one+10 2\n" },
		{ { .hosts = "elsewhere" }, "" },
	};
	AUTO(recipe) struct recipe *recipe = two_programs();
	AUTO(analysis) struct analysis *analysis = story_analysis(recipe, 1);

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		AUTO_FREE char *rows =
			story_rows(analysis, &(struct aggregate_options){ cases[i].filter });

		assert_string_equal(rows, cases[i].rows);
	}
}

TEST(a_run_of_samples_ends_at_a_change_that_another_ring_tells_of)
{
	AUTO(recipe) struct recipe *recipe = recipe_create();

	for (uint64_t time = 1; time <= 600; time++)
		recipe_sample(recipe, AT(2 * time), PID(7), TID(7), STACK(0x1010));
	recipe_exec(recipe, AT(1), PID(7), "first");
	recipe_map(recipe, AT(1), PID(7), 0x1000, 0x2000, "/bin/one");
	recipe_rename(recipe, AT(201), PID(7), TID(7), "second");
	recipe_map(recipe, AT(601), PID(7), 0x1000, 0x2000, "/bin/two");
	AUTO(analysis) struct analysis *analysis = story_analysis(recipe, 1);
	AUTO_FREE char *rows = story_rows(analysis, &(struct aggregate_options){ 0 });

	assert_string_equal(rows, "first one+10 100\nsecond one+10 200\nsecond two+10 300\n");
}

static void add_mixed_samples(struct recipe *recipe, const struct event *const *events,
			      uint64_t seed)
{
	uint64_t time = 1;
	int32_t tid = 7;

	for (int i = 0; i < 4000; i++) {
		uint64_t dice = test_random_below(&seed, 40);
		uint16_t mode = dice == 0  ? WIRE_MISC_GUEST_USER
				: dice < 8 ? WIRE_MISC_KERNEL
					   : WIRE_MISC_USER;
		uint64_t base = mode == WIRE_MISC_KERNEL ? RECIPE_KERNEL_START : 0x1000;

		time = dice == 8 ? 1 + test_random_below(&seed, 1000) : time + 1;
		tid = dice == 9 ? 15 - tid : tid;
		if (dice == 10)
			recipe->event = events[recipe->event == events[0]];
		recipe_add_sample(recipe,
				  &(struct sample){ .origin = recipe_origin(recipe, time, 7, tid),
						    .misc = mode,
						    .ip = base + test_random_below(&seed, 50),
						    .period = 1 + test_random_below(&seed, 9) });
	}
}

/* Keeping the samples makes it take them one by one, as the random histories check. */
TEST(runs_of_samples_give_the_rows_that_single_samples_do)
{
	for (uint64_t seed = 1; seed <= 4; seed++) {
		AUTO(recipe) struct recipe *recipe = recipe_create();
		const struct event *events[] = { recipe_event(recipe, "first", NULL),
						 recipe_event(recipe, "second", NULL) };

		recipe_exec(recipe, AT(1), PID(7), "early");
		recipe_thread(recipe, AT(1), PID(7), TID(8));
		recipe_map(recipe, AT(1), -1, RECIPE_KERNEL_START, UINT64_MAX, "[kernel.kallsyms]");
		recipe_map(recipe, AT(1), PID(7), 0x1000, 0x2000, "/bin/one");
		recipe_rename(recipe, AT(300), PID(7), TID(7), "late");
		recipe_map(recipe, AT(600), PID(7), 0x1000, 0x2000, "/bin/two");
		add_mixed_samples(recipe, events, seed);
		AUTO(analysis) struct analysis *analysis = story_analysis(recipe, 1);
		AUTO_FREE char *by_runs = story_rows(analysis, &(struct aggregate_options){ 0 });
		AUTO_FREE char *singly =
			story_rows(analysis, &(struct aggregate_options){ .keep_samples = true });

		assert_contains(singly, "late two+");
		assert_true(!strcmp(by_runs, singly));
	}
}

TEST(many_rows_are_added_up_and_keep_their_order_on_any_threads)
{
	enum {
		ROWS = 40000,
		TURNS = 3
	};
	AUTO(recipe) struct recipe *recipe = recipe_create();

	recipe_exec(recipe, AT(1), PID(7), "one");
	recipe_map(recipe, AT(1), PID(7), 0x100000, 0x200000, "/bin/one");
	for (uint64_t i = 0; i < ROWS * TURNS; i++)
		recipe_sample(recipe, AT(2 + i), PID(7), TID(7), STACK(0x100000 + ROWS - i % ROWS));
	for (unsigned threads = 1; threads <= 4; threads++) {
		AUTO(analysis) struct analysis *analysis = story_analysis(recipe, threads);
		AUTO(profile) struct profile *profile = NULL;
		struct aggregate_options options = { .stacks = threads % 2 };

		assert_ok(analysis_profile(analysis, &options, &profile));
		assert_int_equal(profile->rows.count, ROWS);
		for (size_t i = 0; i < ROWS; i++) {
			const struct profile_row *row = &profile->rows.items[i];

			assert_int_equal(profile->frames.items[row->frames[0]].offset, ROWS - i);
			assert_int_equal(row->samples, TURNS);
		}
	}
}

TEST(a_filter_that_makes_no_sense_is_refused)
{
	static const struct {
		struct filter filter;
		const char *words;
	} cases[] = {
		{ { .pids = "7,x" }, "not a list of pids" },
		{ { .cpus = "" }, "not a list of CPUs" },
		{ { .times = "5,1" }, "not a span of time" },
		{ { .times = "60%/2" }, "not a span of time" },
		{ { .events = "cycles" }, "no event \"cycles\"" },
		{ { .time_spent = TIME_SPENT_WAITING }, "--off-cpu" },
	};
	AUTO(recipe) struct recipe *recipe = two_programs();
	AUTO(analysis) struct analysis *analysis = story_analysis(recipe, 1);
	struct profile *profile;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_fails(analysis_profile(analysis,
					      &(struct aggregate_options){ cases[i].filter },
					      &profile),
			     ERROR_ARGUMENT, cases[i].words);
}

TEST(a_kernel_that_covers_everything_leaves_its_modules_alone)
{
	AUTO(recipe) struct recipe *recipe = recipe_create();

	recipe_map(recipe, AT(0), PID(-1), RECIPE_KERNEL_START + 0x1000,
		   RECIPE_KERNEL_START + 0x2000, "/lib/modules/fan.ko");
	recipe_map(recipe, AT(0), PID(-1), 0, 0, "[kernel.kallsyms]_text");
	recipe_sample(recipe, AT(5), PID(0), TID(0),
		      STACK(RECIPE_KERNEL_START + 0x1100, RECIPE_KERNEL_START + 0x3000, 0x1100));
	assert_story(recipe, "swapper [fan]+ffff800000001100<[kernel.kallsyms]+ffff800000002fff"
			     "<[unknown]+1100 1\n");
}

TEST(doubt_has_a_share_a_cause_and_a_remedy)
{
	AUTO(recipe) struct recipe *recipe = two_programs();
	AUTO(profile) struct profile *profile = NULL;
	CLEANUP(doubts_deinit) struct doubts doubts = { 0 };

	recipe_lost(recipe, AT(10), 1);
	AUTO(analysis) struct analysis *analysis = story_analysis(recipe, 1);

	assert_ok(analysis_profile(
		analysis, &(struct aggregate_options){ .stacks = true, .max_depth = 1 }, &profile));
	assert_ok(doubts_init(&doubts, profile));
	assert_int_equal(doubts.list.count, 4);
	assert_contains(doubts.list.items[0].line, "66.7% of the time is in code with no symbol: ");
	assert_contains(doubts.list.items[0].cause, "/bin/one");
	assert_contains(doubts.list.items[2].line,
			"66.7% of the time is in stacks that are cut short");
	assert_contains(doubts.list.items[3].line,
			"1 record was lost, which is at most 25.0% of samples");
	assert_true(doubts.percent[DOUBT_UNNAMED].of_weight > 99.9);
}
