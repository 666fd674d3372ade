#include "view/waits/waits.h"

#include "cli/console.h"
#include "cli/input.h"

struct waits_settings {
	struct input_settings input;
	struct wait_options options;
	struct waits_view view;
	uint64_t limit;
	uint64_t chain;
	bool json;
};

#define SETTING(field) offsetof(struct waits_settings, field)

static const struct flag own_flags[] = {
	{ "min-duration", 0, FLAG_DURATION, SETTING(options.least_duration), "TIME",
	  "only waits of at least this long, such as 5ms" },
	{ "limit", 'n', FLAG_NUMBER, SETTING(limit), "N",
	  "show this many waits and call sites, or all with 0 (default: 10)" },
	{ "idle", 0, FLAG_SWITCH, SETTING(view.with_idle), NULL,
	  "list the idle waits of pools and event loops among the others" },
	{ "stacks", 'g', FLAG_SWITCH, SETTING(view.stacks), NULL,
	  "show the whole stack of each listed wait, and its waker's" },
	{ "chain", 0, FLAG_NUMBER, SETTING(chain), "N",
	  "show the wait with this number: who ended it, and what that thread did meanwhile", "1" },
	{ "json", 0, FLAG_SWITCH, SETTING(json), NULL, "print JSON, with every wait" },
	{ 0 },
};

static void set_defaults(void *settings)
{
	((struct waits_settings *)settings)->limit = 10;
}

static struct error *run_waits(struct invocation *invocation)
{
	struct waits_settings *settings = invocation->settings;
	AUTO(analysis) struct analysis *analysis = NULL;
	CLEANUP(wait_list_deinit) struct wait_list list = { 0 };
	struct waits_view view = settings->view;

	if (settings->options.filter.time_spent == TIME_SPENT_CPU)
		return error_with_remedy(error_new(ERROR_ARGUMENT, "a wait is no time on a CPU"),
					 "Leave out --time-spent, or use `perfline report`.");
	TRY(input_analysis(&settings->input, &analysis));
	TRY(wait_list_init(&list, analysis, &settings->options));
	view.list = &list;
	view.limit = (size_t)MIN(settings->limit, SIZE_MAX);
	view.chain = (size_t)MIN(settings->chain, SIZE_MAX);
	TRY(settings->json ? waits_print_json(&view, console_output())
			   : waits_print(&view, console_paged_output()));
	TRY(input_finish(analysis));
	TRY(waits_add_notices(&view, &list.notices));
	console_notices(&list.notices);
	return NULL;
}

const struct command waits_command = {
	.name = "waits",
	.summary = "list the longest waits, and who ended them",
	.usage = "[FLAGS]",
	.description =
		"Reads a recording made with `perfline record --off-cpu`, and lists single waits, "
		"longest first: when, how long, in which thread, of what kind, where, and who "
		"ended each. It sums them by call site, and shows what the waker of the longest "
		"did meanwhile.\n\n"
		"The idle waits of pools and event loops are set apart. A timer or an interrupt is "
		"named as such, and a waker that was not recorded is said to be outside.",
	.examples = (const char *const[]){ "sudo perfline record --off-cpu -- ./server",
					   "perfline waits --min-duration 5ms",
					   "perfline waits --chain 3", NULL },
	.groups = (const struct flag_group[]){ { NULL, own_flags },
					       { "Input", input_flags, SETTING(input) },
					       { "Filters", filter_flags, SETTING(options.filter) },
					       { 0 } },
	.settings_size = sizeof(struct waits_settings),
	.defaults = set_defaults,
	.run = run_waits,
};
