/* Made-up /proc and /sys trees, in the running test's folder. */
#pragma once

#include "base/compiler.h"

/* Writes `text` to the file whose name the format gives, and gives its path. */
PRINTF(2, 3) const char *tree_file(const char *text, const char *name_format, ...);

struct made_up_task {
	int pid;
	int tid; /* 0 for the leader */
	int parent;
	const char *name;
	char state; /* 0 for 'S' */
	unsigned flags;
	unsigned user;
	unsigned groups; /* how many */
	const char *status_tail; /* the lines after Groups */
	const char *maps; /* NULL for none */
	const char *arguments; /* with | for each NUL; NULL for none */
};

/* Writes the files of proc/PID/task/TID, and proc/TID/status for a leader. */
void tree_task(struct made_up_task task);
