#include "support/tree.h"

#include <limits.h>
#include <stdio.h>

#include "base/cleanup.h"
#include "base/output.h"
#include "support/test.h"

const char *tree_file(const char *text, const char *name_format, ...)
{
	char name[PATH_MAX];
	va_list arguments;

	va_start(arguments, name_format);
	vsnprintf(name, sizeof(name), name_format, arguments);
	va_end(arguments);
	return test_file(name, text, strlen(text));
}

static void write_status(const struct made_up_task *task)
{
	CLEANUP(output_deinit) struct output text = OUTPUT_TO_MEMORY;

	output_string(&text, "Name:\t");
	for (const char *at = task->name; *at; at++) {
		if (*at == '\n' || *at == '\\')
			output_char(&text, '\\');
		output_char(&text, *at == '\n' ? 'n' : *at);
	}
	output_printf(&text, "\nState:\t%c\nTgid:\t%d\nPid:\t%d\nPPid:\t%d\n", task->state,
		      task->pid, task->tid, task->parent);
	output_printf(&text, "Uid:\t%u\t%u\t%u\t%u\nGroups:\t", task->user, task->user, task->user,
		      task->user);
	for (unsigned group = 0; group < task->groups; group++)
		output_printf(&text, "%u ", 100000 + group);
	output_printf(&text, "\n%s", task->status_tail ?: "");
	tree_file(output_text(&text), "proc/%d/task/%d/status", task->pid, task->tid);
	if (task->pid == task->tid)
		tree_file(output_text(&text), "proc/%d/status", task->pid);
}

void tree_task(struct made_up_task task)
{
	char text[512], name[64];

	task.tid = task.tid ?: task.pid;
	task.state = task.state ?: 'S';
	write_status(&task);
	snprintf(text, sizeof(text), "%s\n", task.name);
	tree_file(text, "proc/%d/task/%d/comm", task.pid, task.tid);
	snprintf(text, sizeof(text), "%d (%s) %c %d 7 7 0 -1 %u 12 0 0 0 3 4 0 0 20 0 1 0 99\n",
		 task.tid, task.name, task.state, task.parent, task.flags);
	tree_file(text, "proc/%d/task/%d/stat", task.pid, task.tid);
	tree_file(task.maps ?: "", "proc/%d/task/%d/maps", task.pid, task.tid);

	size_t size = (size_t)snprintf(text, sizeof(text), "%s", task.arguments ?: "");

	for (size_t i = 0; i < size; i++)
		text[i] = text[i] == '|' ? '\0' : text[i];
	snprintf(name, sizeof(name), "proc/%d/task/%d/cmdline", task.pid, task.tid);
	test_file(name, text, size);
}
