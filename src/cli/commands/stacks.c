#include "view/stacks/stacks.h"

#include "cli/command.h"
#include "cli/console.h"
#include "cli/suspension.h"
#include "record/blocked/dump.h"

struct stacks_settings {
	uint64_t pid;
	bool json;
	bool no_stop;
	bool no_runtime_frames;
};

#define AT(field) offsetof(struct stacks_settings, field)

static const struct flag stacks_flags[] = {
	{ "pid", 'p', FLAG_NUMBER, AT(pid), "PID", "the process" },
	{ "json", 0, FLAG_SWITCH, AT(json), NULL, "print JSON" },
	{ "no-stop", 0, FLAG_SWITCH, AT(no_stop), NULL,
	  "stop no thread, and leave those that run without a stack" },
	{ "no-runtime-frames", 0, FLAG_SWITCH, AT(no_runtime_frames), NULL,
	  "leave out Python's, Java's and JavaScript's own frames" },
	{ 0 },
};

static struct error *run_stacks(struct invocation *invocation)
{
	const struct stacks_settings *settings = invocation->settings;
	CLEANUP(thread_dump_deinit) struct thread_dump dump = { 0 };

	if (!settings->pid || settings->pid > INT32_MAX)
		return error_with_remedy(error_new(ERROR_ARGUMENT, "no process is named"),
					 "Give its id with -p, as `pgrep NAME` prints it.");
	suspension_put_off(true);
	struct error *error =
		dump_threads(&(struct dump_options){ (pid_t)settings->pid, settings->no_stop,
						     settings->no_runtime_frames },
			     &dump);

	suspension_put_off(false);
	TRY(error);
	if (settings->json)
		thread_dump_print_json(&dump, console_output());
	else
		thread_dump_print(&dump, console_paged_output());
	TRY(console_finish());
	console_notices(&dump.notices);
	return NULL;
}

const struct command stacks_command = {
	.name = "stacks",
	.summary = "show what every thread of a running process is doing right now",
	.usage = "-p PID [FLAGS]",
	.description =
		"Prints the stack of each thread, with equal stacks grouped, and with the frames of "
		"Python, Java and JavaScript. For a thread that waits for a pthread mutex it names "
		"the owner, and it reports a cycle of those as a deadlock.\n\n"
		"A thread that sleeps is read as it lies, and never woken. One that runs is stopped "
		"while its stack is copied. It takes the right to trace the process, and no right "
		"to sample.",
	.examples = (const char *const[]){ "perfline stacks -p 812",
					   "perfline stacks -p 812 --json", NULL },
	.groups = (const struct flag_group[]){ { NULL, stacks_flags }, { 0 } },
	.settings_size = sizeof(struct stacks_settings),
	.run = run_stacks,
};
