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

static void forget_name(struct profile *profile, const char *name)
{
	vector_for_each(function, &profile->functions)
		function->named &= strcmp(function->name, name) != 0;
}

static struct profile_label label_of_new_event(struct profile *profile, const char *name,
					       enum weight_unit unit)
{
	uint32_t event;

	assert_ok(profile_add_event(profile, (struct profile_event){ name, unit }, &event));
	return profile_blank_label(event);
}

static bool passes_max_doubt(const struct profile *profile, double limit)
{
	CLEANUP(doubts_deinit) struct doubts doubts = { 0 };
	const struct doubt *note;
	const char *words;

	assert_ok(doubts_init(&doubts, profile));
	assert_ok(doubts_above(&doubts, limit, &note, &words));
	return !note;
}

TEST(doubt_leads_with_its_share_of_the_weight)
{
	AUTO(profile) struct profile *profile = small_profile();
	struct report_options options = REPORT_DEFAULTS;

	forget_name(profile, "lex");
	options.json = true;
	AUTO_FREE char *text = report_of(profile, &REPORT_DEFAULTS);
	AUTO_FREE char *json = report_of(profile, &options);

	assert_contains(text, "\n70.0% of ticks is in code with no symbol (18.2% of frames): ");
	assert_contains(json, "\"unnamed_percent\":18.18");
	assert_contains(json, "\"event\":\"ticks\",\"unnamed_weight_percent\":70");
	assert_false(passes_max_doubt(profile, 69));
	assert_true(passes_max_doubt(profile, 70));
}

TEST(doubt_of_callers_alone_is_a_share_of_frames)
{
	AUTO(profile) struct profile *profile = small_profile();

	forget_name(profile, "main");
	AUTO_FREE char *text = report_of(profile, &REPORT_DEFAULTS);

	assert_contains(text, "\n36.4% of frames have no symbol: ");
	assert_false(passes_max_doubt(profile, 36));
}

TEST(doubt_weighs_a_long_wait_and_no_other_event)
{
	AUTO(profile) struct profile *profile = named_stacks_create();
	struct profile_label waiting = profile_blank_label(0);

	profile->has_waits = true;
	profile->events.items[0].unit = UNIT_NANOSECONDS;
	waiting.activity = ACTIVITY_BLOCKED;
	named_stacks_add_labelled(profile, waiting, "nap !schedule", 900);
	profile->rows.items[0].end = STACK_END_NO_RULE;
	named_stacks_add(profile, "app", "work", 100);
	named_stacks_add_labelled(profile, label_of_new_event(profile, "faults", UNIT_COUNT), "nap",
				  5000);
	named_stacks_add_labelled(
		profile, label_of_new_event(profile, "task-clock", UNIT_NANOSECONDS), "nap", 100);
	forget_name(profile, "nap");
	struct report_options perfs = REPORT_DEFAULTS, callers = REPORT_DEFAULTS;

	perfs.show_samples = true;
	callers.callers = "nap";
	const struct report_options *forms[] = { &REPORT_DEFAULTS, &perfs, &callers };

	for (size_t i = 0; i < ARRAY_SIZE(forms); i++) {
		AUTO_FREE char *text = report_of(profile, forms[i]);

		assert_contains(text,
				"90.0% of the time is in code with no symbol (60.0% of frames)");
		assert_contains(
			text,
			"90.0% of the time is in stacks that are cut short (25.0% of stacks)");
		assert_contains(text, "wall time");
		assert_null(strstr(strstr(text, "wall time") + 1, "wall time"));
	}
}

TEST(a_filtered_report_says_what_its_shares_are_of)
{
	AUTO(profile) struct profile *profile = small_profile();
	struct report_options options = REPORT_DEFAULTS;

	forget_name(profile, "lex");
	profile->unfiltered_weights.count = 0;
	assert_true(vector_push(&profile->unfiltered_weights, 400));
	options.callers = "parse";
	AUTO_FREE char *summary = report_of(profile, &REPORT_DEFAULTS);
	AUTO_FREE char *callers = report_of(profile, &options);
	const char *line =
		"\nShares are of all 400 in the recording, of which the filters pass 25.00%.\n";

	assert_contains(summary, line);
	assert_contains(callers, line);
	assert_contains(summary, "\n70.0% of the filtered ticks is in code with no symbol");
}

TEST(summary_leaves_probes_out_unless_they_are_named)
{
	AUTO(profile) struct profile *profile = small_profile();
	struct profile_label probe = label_of_new_event(profile, "perfline_7:step", UNIT_COUNT);
	struct report_options as_json = REPORT_DEFAULTS, named = REPORT_DEFAULTS;

	for (int i = 0; i < 10; i++)
		named_stacks_add_labelled(profile, probe, "probed", 1);
	as_json.json = true;
	as_json.limit = 0;
	named.filter.events = "perfline_7:step";
	AUTO_FREE char *text = report_of(profile, &REPORT_DEFAULTS);
	AUTO_FREE char *json = report_of(profile, &as_json);
	AUTO_FREE char *asked = report_of(profile, &named);

	assert_null(strstr(text, "perfline_7"));
	assert_contains(text, "`perfline calls`");
	assert_null(strstr(json, "perfline_7"));
	assert_contains(asked, "10 samples of perfline_7:step");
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

TEST(summary_asks_for_pythons_frames_only_where_they_lack)
{
	AUTO(profile) struct profile *profile = named_stacks_create();

	named_stacks_add(profile, "python",
			 "_PyEval_EvalFrameDefault %fib _PyEval_EvalFrameDefault", 70);
	AUTO_FREE char *whole = report_of(profile, &REPORT_DEFAULTS);

	assert_null(strstr(whole, "Python"));
	named_stacks_add(profile, "python", "_PyEval_EvalFrameDefault", 30);
	AUTO_FREE char *partial = report_of(profile, &REPORT_DEFAULTS);

	assert_contains(partial, "30.0% is in Python whose frames were not read");
	assert_null(strstr(partial, "perfline record"));
}

TEST(callers_put_an_object_in_one_pair_of_brackets)
{
	AUTO(profile) struct profile *profile = named_stacks_create();
	struct report_options options = REPORT_DEFAULTS;

	named_stacks_add(profile, "python", "main %fib", 1);
	options.callers = "fib";
	AUTO_FREE char *text = report_of(profile, &options);

	assert_contains(text, "fib  [python]\n");
	assert_contains(text, "main  [app]\n");
}

static struct profile *one_deep_stack(int depth)
{
	struct profile *profile = named_stacks_create();
	CLEANUP(output_deinit) struct output stack = OUTPUT_TO_MEMORY;

	for (int level = 1; level <= depth; level++)
		output_printf(&stack, "%sf%d", level > 1 ? " " : "", level);
	named_stacks_add(profile, "app", output_text(&stack), 1);
	return profile;
}

static size_t occurrences(const char *text, const char *words)
{
	size_t count = 0;

	for (; (text = strstr(text, words)); text++)
		count++;
	return count;
}

TEST(graphs_of_children_end_where_perfs_do_and_say_so)
{
	AUTO(profile) struct profile *profile = one_deep_stack(130);
	struct report_options options = rows_alone("sym", "graph,0.5,caller", REPORT_YES);
	AUTO_FREE char *cut = report_of(profile, &options);

	/* f1 to f3 have more than 127 frames from them on, and f130 draws its own stack whole. */
	assert_int_equal(occurrences(cut, "[deeper frames: see --max-stack]\n"), 4);
	assert_contains(cut, " f127\n               [deeper frames");
	assert_contains(cut, "100.00%     0.00%  [.] f1\n");
	options.max_stack = 1000;
	AUTO_FREE char *whole = report_of(profile, &options);

	assert_int_equal(occurrences(whole, "[deeper"), 0);
	options = rows_alone("sym", "graph,0.5,caller", REPORT_NO);
	AUTO_FREE char *own = report_of(profile, &options);

	assert_contains(own, " f129\n               f130\n");
}

/* Each has two functions of its own, whose shares differ from event to event, under a common one.
 */
static void add_numbered_event(struct profile *profile, int number)
{
	char text[64];

	snprintf(text, sizeof(text), "event%d", number);
	struct profile_label label = label_of_new_event(profile, text, UNIT_COUNT);

	label.comm = number % 2 ? "odd" : "even";
	snprintf(text, sizeof(text), "main light%d", number);
	named_stacks_add_labelled(profile, label, text, (uint64_t)number);
	snprintf(text, sizeof(text), "main heavy%d", number);
	named_stacks_add_labelled(profile, label, text, 100 - (uint64_t)number);
}

TEST(each_of_many_events_has_its_own_rows)
{
	AUTO(profile) struct profile *profile = named_stacks_create();
	struct report_options options = rows_alone("comm,sym", "none", REPORT_YES);
	char rows[256];

	for (int number = 1; number <= 40; number++)
		add_numbered_event(profile, number);
	AUTO_FREE char *table = report_of(profile, &options);
	AUTO_FREE char *summary = report_of(profile, &REPORT_DEFAULTS);

	assert_int_equal(occurrences(table, "[.] "), 3 * 40);
	for (int number = 1; number <= 40; number++) {
		const char *comm = number % 2 ? "odd" : "even";

		snprintf(rows, sizeof(rows), " %d.00%%    %d.00%%  %-7s  [.] heavy%d\n",
			 100 - number, 100 - number, comm, number);
		assert_contains(table, rows);
		snprintf(rows, sizeof(rows),
			 " %2d.00%%   %2d.00%%  %-7s  app            [.] light%d\n", number, number,
			 comm, number);
		assert_contains(summary, rows);
	}
}

TEST(a_long_table_has_each_row_in_its_place_on_any_threads)
{
	enum {
		ROWS = 5000,
		WIDEST = 4000
	};
	AUTO(profile) struct profile *profile = named_stacks_create();
	CLEANUP(output_deinit) struct output expected = OUTPUT_TO_MEMORY;
	struct report_options options = rows_alone("comm,sym", "none", REPORT_NO);

	for (int i = 0; i < ROWS; i++) {
		const char *comm = i == WIDEST ? "z_the_widest" : "app";
		char name[16];

		snprintf(name, sizeof(name), "f%04d", i);
		named_stacks_add(profile, comm, name, 1);
		if (i != WIDEST)
			output_printf(&expected, "     0.02%%  %-12s  [.] %s\n", comm, name);
	}
	output_printf(&expected, "     0.02%%  z_the_widest  [.] f%d\n\n\n", WIDEST);
	for (options.threads = 1; options.threads <= 3; options.threads++) {
		AUTO_FREE char *text = report_of(profile, &options);

		assert_true(!strcmp(text, output_text(&expected)));
	}
}
