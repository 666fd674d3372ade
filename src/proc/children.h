/* The processes that a process has started, and theirs. */
#pragma once

#include "proc/proc.h"

/* Appends the children of the processes in `pids`, each once, and with `all_levels` theirs too.
 * Leaves out `skipped` with all below it. One that has gone or is closed to us is no error. */
MUST_USE struct error *proc_add_children(const struct proc *proc, struct pid_list *pids,
					 pid_t skipped, bool all_levels);
