#include "cli/command.h"
#include "cli/console.h"
#include "record/doctor/checkup.h"

struct doctor_settings {
	bool json;
};

static const struct flag flags[] = {
	{ "json", .type = FLAG_SWITCH, .offset = offsetof(struct doctor_settings, json),
	  .help = "write JSON" },
	{ 0 },
};

static struct error *run(struct invocation *invocation)
{
	const struct doctor_settings *settings = invocation->settings;
	struct checkup checkup;

	checkup_run(&checkup);
	(settings->json ? checkup_print_json : checkup_print)(&checkup, console_output());
	invocation->exit_status = checkup.checks[0].obstacle != NULL;
	checkup_deinit(&checkup);
	return NULL;
}

const struct command doctor_command = {
	.name = "doctor",
	.summary = "say what you can record here, and how to allow the rest",
	.usage = "[FLAGS]",
	.description = "Says what this user can record on this machine, what is in the way of the "
		       "rest, and the command that would mend it. It changes nothing.\n\n"
		       "The exit status is 1 if not even your own programs can be recorded.",
	.examples = (const char *const[]){ "perfline doctor", "sudo perfline doctor --json", NULL },
	.groups = (const struct flag_group[]){ { .flags = flags }, { 0 } },
	.settings_size = sizeof(struct doctor_settings),
	.run = run,
};
