/* Where execve has put a process's code and stack. */
#include <stdio.h>

#include "proc/reading.h"

enum {
	NAME_FIELD = 2,
	CODE_START_FIELD = 26,
};

bool proc_read_segments(const struct proc *proc, pid_t pid, pid_t tid,
			struct proc_segments *segments)
{
	char path[48], text[1024];

	snprintf(path, sizeof(path), "%d/task/%d/stat", pid, tid);

	const char *at =
		read_head(proc->fd, path, text, sizeof(text)) > 0 ? strrchr(text, ')') : NULL;

	for (int field = NAME_FIELD; at && field < CODE_START_FIELD; field++)
		at = strchr(at + 1, ' ');
	return at && scan_character(&at, ' ') && scan_number(&at, 10, &segments->code_start) &&
	       scan_character(&at, ' ') && scan_number(&at, 10, &segments->code_end) &&
	       scan_character(&at, ' ') && scan_number(&at, 10, &segments->stack_start) &&
	       segments->stack_start;
}
