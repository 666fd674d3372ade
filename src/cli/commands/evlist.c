#include "cli/console.h"
#include "cli/input.h"
#include "view/info/event_list.h"

struct evlist_settings {
	struct input_settings input;
	bool rates;
	bool attrs;
	bool groups;
};

#define AT(field) offsetof(struct evlist_settings, field)

static const struct flag evlist_flags[] = {
	{ "input", 'i', FLAG_PATH, AT(input.path), "FILE",
	  "read this file, or - for standard input (default: perf.data)" },
	{ "freq", 'F', FLAG_SWITCH, AT(rates), NULL, "add each event's frequency or period" },
	{ "verbose", 'v', FLAG_SWITCH, AT(attrs), NULL, "add all of each event's attributes" },
	{ "group", 'g', FLAG_SWITCH, AT(groups), NULL, "print each group on one line" },
	{ "force", 'f', FLAG_HARMLESS },
	REFUSED("trace-fields", 0, NULL),
	{ 0 },
};

static struct error *run_evlist(struct invocation *invocation)
{
	const struct evlist_settings *settings = invocation->settings;
	struct recording_options options = input_options(&settings->input).recording;
	AUTO(recording) struct recording *recording = NULL;
	enum event_list_detail detail = settings->rates ? EVENT_LIST_RATES : EVENT_LIST_NAMES;

	if (settings->groups && (settings->rates || settings->attrs))
		return error_new(ERROR_ARGUMENT, "--group does not go with --freq or --verbose");
	if (settings->attrs || settings->groups)
		detail = settings->attrs ? EVENT_LIST_ATTRS : EVENT_LIST_GROUPS;
	TRY(recording_open(&options, &recording));
	console_notices(&recording->notices);
	event_list_print(&recording->schema, detail, console_output());
	return NULL;
}

const struct command evlist_command = {
	.name = "evlist",
	.summary = "list the events of a recording, as perf does",
	.usage = "[FLAGS]",
	.examples = (const char *const[]){ "perfline evlist -v", NULL },
	.description = "Prints the name of each event in a recording, one a line.",
	.groups = (const struct flag_group[]){ { NULL, evlist_flags }, { 0 } },
	.settings_size = sizeof(struct evlist_settings),
	.run = run_evlist,
};
