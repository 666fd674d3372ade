#include "view/report/report.h"

#include <stdio.h>

#include "support/named_stacks.h"
#include "support/test.h"

static struct profile *small_profile(void)
{
	struct profile *profile = named_stacks_create();

	named_stacks_add(profile, "app", "main parse lex", 50);
	named_stacks_add(profile, "app", "main check lex", 20);
	named_stacks_add(profile, "app", "main parse", 25);
	named_stacks_add(profile, "pool", "main write !copy", 5);
	return profile;
}

static struct error *print(const struct profile *profile, const struct report_options *options,
			   struct output *text)
{
	CLEANUP(doubts_deinit) struct doubts doubts = { 0 };

	TRY(report_check(options));
	TRY(doubts_init(&doubts, profile));
	return report_print(&(struct report){ options, profile, NULL, &doubts }, text);
}

static char *report_of(const struct profile *profile, const struct report_options *options)
{
	struct output text = OUTPUT_TO_MEMORY;

	assert_ok(print(profile, options, &text));
	assert_non_null(output_text(&text));
	return text.bytes;
}

static struct report_options rows_alone(const char *sort, const char *graph,
					enum report_choice children)
{
	struct report_options options = REPORT_DEFAULTS;

	options.quiet = true;
	options.children = children;
	assert_ok(sort_keys_parse(&options.sort, sort));
	assert_ok(graph_options_parse(&options.graph, graph));
	return options;
}

TEST(summary_puts_own_weight_first)
{
	AUTO(profile) struct profile *profile = small_profile();
	AUTO_FREE char *text = report_of(profile, &REPORT_DEFAULTS);

	assert_contains(text, "4 samples of ticks: 100 in all\n\n"
			      "   Self    Total  Command  Shared Object  Symbol\n"
			      " 70.00%   70.00%  app      app            [.] lex\n"
			      " 25.00%   75.00%  app      app            [.] parse\n"
			      "  5.00%    5.00%  pool     [kernel]       [k] copy\n\n");
}

TEST(summary_fits_a_screen_and_owns_up_to_the_rest)
{
	AUTO(profile) struct profile *profile = named_stacks_create();
	struct report_options options = REPORT_DEFAULTS;
	size_t lines = 0;

	for (int i = 0; i < 100; i++) {
		char name[128];

		snprintf(name, sizeof(name), "%d_%0100d", i, 0);
		named_stacks_add(profile, "app", name, 1);
	}
	options.line_width = 80;
	AUTO_FREE char *text = report_of(profile, &options);

	for (const char *line = text; *line; line = strchr(line, '\n') + 1, lines++)
		assert_true(strcspn(line, "\n") <= 80);
	assert_true(lines <= 24);
	assert_contains(text, " 85.00%  in 85 more functions\n");
}

TEST(summary_keeps_blocked_time_apart_from_runnable)
{
	AUTO(profile) struct profile *profile = named_stacks_create();
	struct profile_label label = profile_blank_label(0);

	profile->has_waits = true;
	profile->events.items[0].unit = UNIT_NANOSECONDS;
	label.activity = ACTIVITY_BLOCKED;
	named_stacks_add_labelled(profile, label, "main nap !schedule", 300 * NS_PER_MS);
	label.activity = ACTIVITY_RUNNABLE;
	named_stacks_add_labelled(profile, label, "main nap !schedule", 100 * NS_PER_MS);
	AUTO_FREE char *text = report_of(profile, &REPORT_DEFAULTS);

	assert_contains(text, "400 ms of wall time (300 ms blocked, 100 ms runnable)\n");
	assert_contains(text,
			" 75.00%   75.00%  300 ms  blocked   -        app            [.] nap\n");
	assert_contains(text,
			" 25.00%   25.00%  100 ms  runnable  -        app            [.] nap\n");
}

TEST(graph_of_callers_has_the_layout_of_perf)
{
	AUTO(profile) struct profile *profile = small_profile();
	struct report_options options = rows_alone("dso,sym", "graph,10,callee", REPORT_NO);
	AUTO_FREE char *text = report_of(profile, &options);

	assert_string_equal(text, "    70.00%  app            [.] lex\n"
				  "            |\n"
				  "            ---lex\n"
				  "               |          \n"
				  "               |--50.00%--parse\n"
				  "               |          main\n"
				  "               |          \n"
				  "                --20.00%--check\n"
				  "                          main\n\n"
				  "    25.00%  app            [.] parse\n"
				  "            |\n"
				  "            ---parse\n"
				  "               main\n\n"
				  "     5.00%  [kernel]       [k] copy\n\n\n");
}

TEST(names_cannot_break_a_line_or_a_field)
{
	AUTO(profile) struct profile *profile = named_stacks_create();
	struct report_options options = rows_alone("comm,sym", "none", REPORT_NO);

	named_stacks_add(profile, "a,\n\033[2J", "pair<a,b>", 1);
	options.separator = ",";
	AUTO_FREE char *text = report_of(profile, &options);
	AUTO_FREE char *summary = report_of(profile, &REPORT_DEFAULTS);

	assert_string_equal(text, " 100.00%,a.\\n\\x1b[2J,[.] pair<a.b>\n\n\n");
	assert_contains(summary, "a,\\n\\x1b[2J");
}

TEST(callers_are_found_by_part_of_a_name)
{
	AUTO(profile) struct profile *profile = small_profile();
	CLEANUP(output_deinit) struct output unused = OUTPUT_TO_MEMORY;
	struct report_options options = REPORT_DEFAULTS;

	options.callers = "le";
	AUTO_FREE char *text = report_of(profile, &options);

	assert_contains(text, " 70.00%  lex  [app]\n"
			      " 50.00%    <- parse  [app]\n"
			      "           <- main  [app]\n"
			      " 20.00%    <- check  [app]\n"
			      "           <- main  [app]\n");
	options.callers = "e";
	assert_fails(print(profile, &options, &unused), ERROR_ARGUMENT, "parse, lex");
	options.callers = "pasre";
	assert_fails(print(profile, &options, &unused), ERROR_NOT_FOUND, "pasre");
	profile->has_stacks = false;
	assert_fails(print(profile, &options, &unused), ERROR_UNSUPPORTED, "-g");
}

TEST(report_refuses_what_makes_no_sense)
{
	struct report_options options = REPORT_DEFAULTS;

	assert_fails(sort_keys_parse(&options.sort, "comm,symbl"), ERROR_ARGUMENT, "symbol?");
	assert_fails(sort_keys_parse(&options.sort, ","), ERROR_ARGUMENT, "empty");
	assert_fails(graph_options_parse(&options.graph, "graph,sideways"), ERROR_ARGUMENT,
		     "sideways");
	assert_fails(graph_options_parse(&options.graph, "nan"), ERROR_ARGUMENT, "nan");
	assert_ok(sort_keys_parse(&options.sort, "symbol_from"));
	assert_fails(report_check(&options), ERROR_ARGUMENT, "Add -b");
}

TEST(a_flat_report_reads_no_stack)
{
	struct report_options flat = rows_alone("sym", "none", REPORT_NO);
	struct report_options inclusive = rows_alone("sym", "none", REPORT_DEFAULT);

	assert_false(report_needs(&flat).stacks || report_needs(&flat).inlines);
	assert_true(report_needs(&inclusive).stacks);
}

TEST(summary_keeps_to_its_limit_and_names_the_groups)
{
	AUTO(profile) struct profile *profile = small_profile();
	struct report_options options = REPORT_DEFAULTS;

	options.limit = 1;
	options.group_by = SORT_HOST;
	vector_for_each(label, &profile->labels)
		label->host = label->comm;
	AUTO_FREE char *text = report_of(profile, &options);

	assert_contains(text, "  Share  Host\n"
			      " 95.00%  app\n"
			      "  5.00%  in 1 more\n\n"
			      "   Self    Total  Host  Shared Object  Symbol\n"
			      " 70.00%   70.00%  app   app            [.] lex\n"
			      " 30.00%  in 2 more functions\n");
}

TEST(summary_says_where_inlined_code_is)
{
	AUTO(profile) struct profile *profile = small_profile();

	vector_for_each(function, &profile->functions)
		function->inlined = !strcmp(function->name, "lex");
	AUTO_FREE char *text = report_of(profile, &REPORT_DEFAULTS);

	assert_contains(text, "[.] lex (inlined) in parse +1\n");
}

TEST(summary_joins_unnamed_jit_addresses)
{
	AUTO(profile) struct profile *profile = named_stacks_create();

	named_stacks_add(profile, "app", "main 0x10", 30);
	named_stacks_add(profile, "app", "main 0x14", 30);
	named_stacks_add(profile, "app", "main", 40);
	vector_for_each(object, &profile->objects)
		object->kind = CODE_JIT;
	vector_for_each(function, &profile->functions)
		function->named = function->name[0] != '0';
	AUTO_FREE char *text = report_of(profile, &REPORT_DEFAULTS);

	assert_contains(text, " 60.00%   60.00%  app      app            [.] [unnamed]\n");
}

TEST(callers_prefer_a_whole_word_to_a_part)
{
	AUTO(profile) struct profile *profile = named_stacks_create();
	struct report_options options = REPORT_DEFAULTS;

	named_stacks_add(profile, "app", "main recount app::count counter", 1);
	options.callers = "count";
	AUTO_FREE char *text = report_of(profile, &options);

	assert_contains(text, "app::count is on the stack");
}

TEST(summary_gives_native_time_to_the_python_function_above)
{
	AUTO(profile) struct profile *profile = named_stacks_create();

	named_stacks_add(profile, "python", "_PyEval_EvalFrameDefault", 10);
	AUTO_FREE char *unnamed = report_of(profile, &REPORT_DEFAULTS);

	assert_contains(unnamed, "-X perf");
	named_stacks_add(profile, "python", "py::main py::fib _PyEval_EvalFrameDefault malloc", 60);
	named_stacks_add(profile, "python", "py::main _PyEval_EvalFrameDefault", 30);
	AUTO_FREE char *named = report_of(profile, &REPORT_DEFAULTS);

	assert_contains(named, " 60.00%  py::fib\n 30.00%  py::main\n");
}
