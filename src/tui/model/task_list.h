/* The tree of the processes that have samples, and their ancestors, heaviest first. A process lists
 * its images and its threads if it has several. All zeros is an empty one. */
#pragma once

#include "tui/model/scope.h"
#include "tui/model/scroll.h"

struct task_line {
	struct task_choice task;
	uint32_t depth;
	struct amount own;
	struct amount inclusive; /* with the processes that it started */
};

struct task_list {
	VECTOR(struct task_line) lines;
	struct amount total;
	struct scroll scroll;
};

void task_list_deinit(struct task_list *task_list);

/* Goes by the scope's event and time spent alone. The cursor follows its task. */
MUST_USE struct error *task_list_load(struct task_list *task_list, const struct profile *profile,
				      const struct family *family, const struct view_scope *scope);
/* "thread 812 worker", raw. */
void task_choice_write(const struct task_choice *task, struct output *text);
