#include "view/info/info.h"

#include "cli/console.h"
#include "cli/input.h"

struct info_settings {
	struct input_settings input;
	bool json;
};

#define AT(field) offsetof(struct info_settings, field)

static const struct flag info_flags[] = {
	{ "json", 0, FLAG_SWITCH, AT(json), NULL, "print JSON" },
	{ 0 },
};

static struct error *run_info(struct invocation *invocation)
{
	const struct info_settings *settings = invocation->settings;
	AUTO(analysis) struct analysis *analysis = NULL;
	CLEANUP(info_deinit) struct info info = { 0 };

	TRY(input_analysis(&settings->input, &analysis));
	TRY(info_init(&info, analysis));
	if (settings->json)
		info_print_json(&info, console_output());
	else
		info_print(&info, console_paged_output());
	return NULL;
}

const struct command info_command = {
	.name = "info",
	.summary = "show a recording's header, events, record counts, losses and damage",
	.usage = "[FLAGS]",
	.description = "Prints where and how a recording was made, its events with their samples, "
		       "how many records of each type it holds, how its execs were found, and what "
		       "is lost or damaged.",
	.examples =
		(const char *const[]){ "perfline info", "perfline info -i old.data --json", NULL },
	.groups = (const struct flag_group[]){ { NULL, info_flags },
					       { "Input", input_flags, AT(input) },
					       { 0 } },
	.settings_size = sizeof(struct info_settings),
	.run = run_info,
};
