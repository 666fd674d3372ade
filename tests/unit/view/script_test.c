#include "view/script/script.h"

#include "base/cursor.h"
#include "format/bit_fields.h"
#include "support/story.h"
#include "support/test.h"
#include "view/report/report.h"

static struct recipe *running_program(void)
{
	struct recipe *recipe = recipe_create();

	recipe_exec(recipe, AT(1000), PID(7), "one");
	recipe_map(recipe, AT(2000), PID(7), 0x1000, 0x2000, "/bin/one");
	return recipe;
}

static struct script_options with_fields(const char *fields)
{
	struct script_options options = { .max_stack = SCRIPT_DEFAULT_MAX_STACK };

	assert_ok(field_choice_parse(&options.fields, fields));
	return options;
}

/* Gives the number of stacks that were cut. */
static uint64_t assert_script(struct recipe *recipe, struct script_options options,
			      const char *expected)
{
	AUTO(analysis) struct analysis *analysis = story_analysis(recipe, 2);
	CLEANUP(output_deinit) struct output text = OUTPUT_TO_MEMORY;
	struct script_counts printed;

	assert_ok(script_print(analysis, &options, &text, &printed));
	assert_string_equal(output_text(&text), expected);
	return printed.cut_stacks;
}

TEST(one_address_has_another_text_after_an_exec)
{
	AUTO(recipe) struct recipe *recipe = running_program();

	recipe_sample(recipe, AT(9000), PID(7), TID(7), STACK(0x1100, 0x9000));
	recipe_exec(recipe, AT(5000), PID(7), "two");
	recipe_map(recipe, AT(6000), PID(7), 0x1080, 0x2000, "/bin/two");
	recipe_sample(recipe, AT(3000), PID(7), TID(7), STACK(0x1100));
	assert_script(recipe, with_fields("comm,tid,time,ip,sym,dso"),
		      "one     7     0.000003: \n"
		      "\t             100 [unknown] (/bin/one)\n\n"
		      "two     7     0.000009: \n"
		      "\t              80 [unknown] (/bin/two)\n"
		      "\t            9000 [unknown] ([unknown])\n\n");
}

TEST(script_escapes_names_and_paths)
{
	AUTO(recipe) struct recipe *recipe = running_program();
	struct script_options options = with_fields("comm,ip,dso");

	recipe_rename(recipe, AT(3000), PID(7), TID(7), "a\nb");
	recipe_map(recipe, AT(4000), PID(7), 0x3000, 0x4000, "/lib/\033]0;x");
	recipe_sample(recipe, AT(5000), PID(7), TID(7), STACK(0x3000));
	options.hide_stacks = options.task_events = true;
	assert_script(recipe, options,
		      "             one PERF_RECORD_COMM exec: one:7/7\n"
		      "            a\\nb PERF_RECORD_COMM: a\\nb:7/7\n"
		      "            a\\nb              3000 (/lib/\\x1b]0;x)\n");
}

TEST(a_field_that_the_event_lacks_is_left_out)
{
	AUTO(recipe) struct recipe *recipe = running_program();

	recipe_sample(recipe, AT(3000), PID(7), TID(7), STACK(0x1100));
	assert_script(recipe, with_fields("tid,addr,brstack,trace"), "    7 \n");
}

TEST(stacks_past_the_limit_are_cut_and_counted)
{
	AUTO(recipe) struct recipe *recipe = running_program();
	struct script_options options = with_fields("ip");

	recipe_sample(recipe, AT(3000), PID(7), TID(7), STACK(0x1001, 0x1002));
	recipe_sample(recipe, AT(4000), PID(7), TID(7), STACK(0x1003));
	options.max_stack = 1;
	assert_int_equal(
		assert_script(recipe, options, "\n\t               1\n\n\n\t               3\n\n"),
		1);
}

TEST(bad_lists_of_fields_are_refused)
{
	struct field_choice choice = { 0 };

	assert_fails(field_choice_parse(&choice, "comm,tiem"), ERROR_ARGUMENT, "tiem");
	assert_fails(field_choice_parse(&choice, "insn"), ERROR_UNSUPPORTED, "insn");
	assert_fails(field_choice_parse(&choice, "comm,+ip"), ERROR_ARGUMENT, "mixes");
	assert_fails(field_choice_parse(&choice, "soft:comm"), ERROR_ARGUMENT, "hw, sw");
	assert_fails(field_choice_parse(&choice, ""), ERROR_ARGUMENT, "empty");
}

static struct recipe *with_branches(void)
{
	/* Predicted, after 3 cycles, a call; and mispredicted, in a transaction. */
	struct branch branches[] = {
		{ 0x1010, 0x1200, 2 | 3 << 4 | 4 << 20 },
		{ 0x1300, 0x9000, 1 | 4 },
		{ 0x1010, 0x1200, 2 | 3 << 4 | 4 << 20 },
	};
	struct event_attr attr = recipe_default_attr();
	struct recipe *recipe = recipe_create();
	struct sample sample = { .misc = WIRE_MISC_USER,
				 .ip = 0x1200,
				 .period = 1000,
				 .branches = branches,
				 .branch_count = ARRAY_SIZE(branches) };

	for (size_t i = 0; HOST_IS_BIG_ENDIAN && i < ARRAY_SIZE(branches); i++)
		branches[i].flags = reorder_branch_flags(branches[i].flags, BITS_TO_BIG_ENDIAN);
	attr.sample_type |= WIRE_SAMPLE_BRANCH_STACK;
	recipe_event(recipe, "cycles", &attr);
	recipe_exec(recipe, AT(1000), PID(7), "one");
	recipe_map(recipe, AT(2000), PID(7), 0x1000, 0x2000, "/bin/one");
	sample.origin = recipe_origin(recipe, AT(3000), PID(7), TID(7));
	recipe_add_sample(recipe, &sample);
	return recipe;
}

TEST(script_prints_branch_stacks)
{
	AUTO(recipe) struct recipe *recipe = with_branches();

	assert_script(recipe, with_fields("brstack"),
		      " 0x1010/0x1200/P/-/-/3/CALL  0x1300/0x9000/M/X/-/0/  "
		      "0x1010/0x1200/P/-/-/3/CALL \n");
	assert_script(
		recipe, with_fields("brstackoff"),
		" 0x10/0x200/P/-/-/3/CALL  0x300/0x9000/M/X/-/0/  0x10/0x200/P/-/-/3/CALL \n");
}

TEST(report_counts_each_branch_once)
{
	AUTO(recipe) struct recipe *recipe = with_branches();
	AUTO(analysis) struct analysis *analysis = story_analysis(recipe, 1);
	CLEANUP(output_deinit) struct output text = OUTPUT_TO_MEMORY;
	struct report_options options = REPORT_DEFAULTS;
	struct profile profile = { 0 };
	struct doubts doubts = { 0 };
	struct report report = { &options, &profile, analysis, &doubts };

	options.branches = options.quiet = true;
	assert_ok(sort_keys_parse(&options.sort, "symbol_from,mispredict,dso_to"));
	assert_ok(report_print(&report, &text));
	assert_string_equal(
		output_text(&text),
		"    66.67%  [.] 0x0000000000000010  N                    one                 \n"
		"    33.33%  [.] 0x0000000000000300  Y                    [unknown]           "
		"\n\n\n");
}
