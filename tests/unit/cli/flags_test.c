#include "cli/flags.h"
#include "cli/help.h"
#include "support/test.h"

struct settings {
	bool quiet;
	enum tristate children;
	uint64_t frequency;
	const char *graph;
	struct words events;
};

static const struct flag flags[] = {
	{ "quiet", 'q', FLAG_SWITCH, offsetof(struct settings, quiet) },
	{ "children", 0, FLAG_TRISTATE, offsetof(struct settings, children) },
	{ "freq", 'F', FLAG_NUMBER, offsetof(struct settings, frequency), "HZ" },
	{ "call-graph", 'g', FLAG_TEXT, offsetof(struct settings, graph), "HOW",
	  .fallback = "graph" },
	{ "event", 'e', FLAG_LIST, offsetof(struct settings, events), "EVENT" },
	{ "gtk", 0, FLAG_REFUSED, .help = "Use the terminal." },
	{ 0 },
};

static const struct command command = {
	.name = "try",
	.groups = (const struct flag_group[]){ { .flags = flags }, { 0 } },
	.operands = OPERANDS_COMMAND,
};

#define PARSE(invocation, ...)                                                            \
	flags_parse(&command, (char **)(const char *[]){ __VA_ARGS__, NULL }, invocation, \
		    &(bool){ 0 })

TEST(flags_are_spelled_in_all_of_perfs_ways)
{
	struct settings settings = { 0 };
	struct invocation invocation = { &settings };
	const char *words[] = { "-qF99", "--no-children", "-e", "a",  "--event=b",
				"-g",	 "--ev",	  "-c", "ls", "-q",
				NULL };

	assert_ok(flags_parse(&command, (char **)words, &invocation, &(bool){ 0 }));
	assert_true(settings.quiet);
	assert_int_equal(settings.frequency, 99);
	assert_int_equal(settings.children, TRISTATE_NO);
	assert_string_equal(settings.graph, "graph");
	assert_int_equal(settings.events.count, 3);
	assert_string_equal(settings.events.items[2], "-c");
	assert_int_equal(invocation.operand_count, 2);
	assert_string_equal(invocation.operands[1], "-q");
	flags_release(&command, &settings);
}

TEST(a_bad_flag_is_named_with_a_remedy)
{
	struct settings settings = { 0 };
	struct invocation invocation = { &settings };

	assert_fails(PARSE(&invocation, "--quiett"), ERROR_ARGUMENT, "Did you mean --quiet?");
	assert_fails(PARSE(&invocation, "--c"), ERROR_ARGUMENT, "unknown flag --c");
	assert_fails(PARSE(&invocation, "-F"), ERROR_ARGUMENT, "-F needs a value");
	assert_fails(PARSE(&invocation, "-F", "9k"), ERROR_ARGUMENT, "-F: \"9k\" is not");
	assert_fails(PARSE(&invocation, "--quiet=1"), ERROR_ARGUMENT, "takes no value");
	assert_fails(PARSE(&invocation, "--gtk"), ERROR_UNSUPPORTED, "Use the terminal.");
	assert_fails(command_unknown("mem"), ERROR_UNSUPPORTED, "perf mem");
}

TEST(every_command_has_help_that_fits_a_screens_width)
{
	for (const struct command *const *each = commands; *each; each++) {
		CLEANUP(output_deinit) struct output text = OUTPUT_TO_MEMORY;

		help_for_command(&text, *each);
		assert_contains(output_text(&text), (*each)->name);
		for (const char *line = text.bytes; *line; line += strcspn(line, "\n") + 1)
			if (strcspn(line, "\n") > 100)
				fail_msg("too wide: %.100s", line);
	}
}
