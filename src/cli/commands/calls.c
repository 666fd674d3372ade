#include "analysis/weights/calls/calls.h"

#include "cli/console.h"
#include "cli/input.h"
#include "view/calls/calls.h"

struct calls_settings {
	struct input_settings input;
	struct calls_options options;
	struct calls_view view;
	uint64_t slowest;
	bool json;
	bool whole_names;
};

#define SETTING(field) offsetof(struct calls_settings, field)

static const char *const orders[] = {
	[CALLS_BY_TOTAL] = "total",
	[CALLS_BY_OWN] = "own",
	[CALLS_BY_COUNT] = "count",
	[CALLS_BY_MEDIAN] = "median",
	[CALLS_BY_P99] = "p99",
	[CALLS_BY_MAX] = "max",
	NULL,
};

static const struct flag own_flags[] = {
	{ "sort", 's', FLAG_CHOICE, SETTING(view.order), "KEY",
	  "order functions by total (the default), own, count, median, p99 or max",
	  .choices = orders },
	{ "histogram", 0, FLAG_SWITCH, SETTING(view.histograms), NULL,
	  "show how long each function's calls took" },
	{ "tree", 0, FLAG_SWITCH, SETTING(options.tree), NULL, "show the call tree" },
	{ "slowest", 0, FLAG_NUMBER, SETTING(slowest), "N",
	  "show the slowest calls, with their thread and their moment (default: 10)", "10" },
	WHOLE_NAMES_FLAG(SETTING(whole_names)),
	{ "json", 0, FLAG_SWITCH, SETTING(json), NULL, "print JSON" },
	{ 0 },
};

static struct error *run_calls(struct invocation *invocation)
{
	struct calls_settings *settings = invocation->settings;
	AUTO(analysis) struct analysis *analysis = NULL;
	CLEANUP(summary_deinit) struct call_summary summary = { 0 };
	struct calls_view view = settings->view;

	settings->options.slowest = (size_t)MIN(settings->slowest, SIZE_MAX);
	TRY(input_analysis(&settings->input, &analysis));
	TRY(analysis_calls(analysis, &settings->options, &summary));
	if (!settings->json && !settings->whole_names)
		TRY(summary_shorten_names(&summary));
	view.summary = &summary;
	TRY(settings->json ? calls_print_json(&view, console_output())
			   : calls_print(&view, console_paged_output()));
	return input_finish(analysis);
}

const struct command calls_command = {
	.name = "calls",
	.summary = "pair calls with their returns, and show how long they took",
	.usage = "[FLAGS]",
	.description =
		"Reads a recording made with `perfline record --calls`, or a trace of every "
		"branch, and prints for each function its calls, their total and own time, and "
		"their median, p99 and maximum. An exec or an exit ends the open calls, and marks "
		"them so. What cannot be paired is counted.",
	.examples = (const char *const[]){ "sudo perfline record --calls 'parse_*' -- ./program",
					   "perfline calls --histogram --slowest",
					   "perfline calls --tree", NULL },
	.groups = (const struct flag_group[]){ { NULL, own_flags },
					       { "Input", input_flags, SETTING(input) },
					       { "Filters", filter_flags, SETTING(options.filter) },
					       { 0 } },
	.settings_size = sizeof(struct calls_settings),
	.run = run_calls,
};
