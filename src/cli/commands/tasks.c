#include "view/tasks/tasks.h"

#include "cli/console.h"
#include "cli/input.h"

struct tasks_settings {
	struct input_settings input;
	struct filter filter;
	bool json;
};

#define AT(field) offsetof(struct tasks_settings, field)

static const struct flag tasks_flags[] = {
	{ "json", 0, FLAG_SWITCH, AT(json), NULL, "print JSON" },
	{ 0 },
};

static struct error *run_tasks(struct invocation *invocation)
{
	const struct tasks_settings *settings = invocation->settings;
	AUTO(analysis) struct analysis *analysis = NULL;
	CLEANUP(task_tree_deinit) struct task_tree tree = { 0 };

	TRY(filter_check(&settings->filter));
	TRY(input_analysis(&settings->input, &analysis));
	TRY(task_tree_init(&tree, analysis, &settings->filter));
	if (settings->json)
		task_tree_print_json(&tree, console_output());
	else
		task_tree_print(&tree, console_paged_output());
	return input_finish(analysis);
}

const struct command tasks_command = {
	.name = "tasks",
	.summary = "show the processes, their programs and their threads' names over time",
	.usage = "[FLAGS]",
	.description =
		"Prints the tree of processes. Under each stand its images, which are the programs "
		"that it ran, and its threads with the names that they had. Each has its start, "
		"its length and its samples. An exec is marked as flagged by the kernel, or as "
		"inferred.\n\n"
		"A filter narrows the samples that are counted, and leaves out processes with "
		"none.",
	.examples = (const char *const[]){ "perfline tasks", "perfline tasks --comms cc1",
					   "perfline tasks --json", NULL },
	.groups = (const struct flag_group[]){ { NULL, tasks_flags },
					       { "Input", input_flags, AT(input) },
					       { "Filters", filter_flags, AT(filter) },
					       { 0 } },
	.settings_size = sizeof(struct tasks_settings),
	.run = run_tasks,
};
