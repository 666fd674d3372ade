/* Where execve has put a process's code and stack. */
#include <stdio.h>

#include "proc/reading.h"

enum {
	CODE_START_FIELD = 26,
	CODE_END_FIELD,
	STACK_START_FIELD,
};

bool proc_read_segments(const struct proc *proc, pid_t pid, pid_t tid,
			struct proc_segments *segments)
{
	char path[48], text[1024];

	snprintf(path, sizeof(path), "%d/task/%d/stat", pid, tid);
	return read_head(proc->fd, path, text, sizeof(text)) > 0 &&
	       stat_number(text, CODE_START_FIELD, &segments->code_start) &&
	       stat_number(text, CODE_END_FIELD, &segments->code_end) &&
	       stat_number(text, STACK_START_FIELD, &segments->stack_start) &&
	       segments->stack_start;
}
