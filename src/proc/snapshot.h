/* Running processes with their threads and mappings, read in one go. It is no single instant:
 * each process is as it was when its turn came. */
#pragma once

#include "base/containers/arena.h"
#include "proc/maps.h"

struct snapshot_thread {
	pid_t tid;
	const char *name;
};

struct snapshot_process {
	pid_t pid;
	struct proc_facts facts;
	bool maps_denied;
	const struct snapshot_thread *threads; /* by rising tid */
	size_t thread_count;
	const struct proc_mapping *mappings; /* by rising address */
	size_t mapping_count;
	const char *const *arguments; /* ends with NULL */
};

/* All zeros is an empty snapshot. */
struct snapshot {
	VECTOR(struct snapshot_process) processes;
	/* Processes. One with `maps_denied` is counted as denied, and is in the list as well. */
	struct proc_skipped skipped;
	struct arena arena;
};

/* Appends the processes `pids`, in that order, or all if it is NULL. `flags` are proc_maps_flag. */
MUST_USE struct error *snapshot_take(struct snapshot *snapshot, const struct proc *proc,
				     const struct pid_list *pids, unsigned flags);
void snapshot_deinit(struct snapshot *snapshot);
