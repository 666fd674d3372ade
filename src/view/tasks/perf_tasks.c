#include "view/tasks/perf_tasks.h"

#include "base/text.h"

/* A chain of forks has no bound, and the text must not grow with its square. */
enum {
	DEEPEST_INDENT = 128
};

struct task_links {
	const struct task *first_child;
	const struct task *next_sibling;
};

struct error *perf_tasks_print(const struct timeline *timeline, struct output *output)
{
	size_t count = timeline_task_count(timeline), depth = 0;
	AUTO_FREE struct task_links *links = calloc(count + 1, sizeof(*links));

	TRY_ALLOC(links);
	/* The last of the links are those of the tasks without a creator. */
	for (size_t id = count; id-- > 0;) {
		const struct task *task = timeline_task(timeline, id);
		struct task_links *parent = &links[task->creator ? task->creator->id : count];

		links[id].next_sibling = parent->first_child;
		parent->first_child = task;
	}
	output_printf(output, "# %8s %8s %8s  comm\n", "pid", "tid", "ppid");
	for (const struct task *task = links[count].first_child; task;) {
		output_line(output, "  %8d %8d %8d |%*s%s", task->process->pid, task->tid,
			    task->creator ? task->creator->tid : -1,
			    (int)MIN(depth, DEEPEST_INDENT), "", task_last_name(task));
		if (links[task->id].first_child) {
			task = links[task->id].first_child;
			depth++;
			continue;
		}
		for (; !links[task->id].next_sibling && task->creator; depth--)
			task = task->creator;
		task = links[task->id].next_sibling;
	}
	return NULL;
}
