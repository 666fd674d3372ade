/* The tasks that ran before the start. They are read from /proc, and written as the FORK, COMM and
 * MMAP2 records that the kernel would have written. */
#pragma once

#include "base/containers/arena.h"
#include "format/record.h"
#include "proc/maps.h"
#include "record/target/sideband.h"

struct running_process {
	pid_t pid;
	struct pid_list tids; /* the threads to name, besides the leader; none for all */
	/* The rest is filled by the reading. */
	bool was_read;
	bool was_denied;
	bool wants_leader; /* it lives, and is among `tids` */
	uint64_t read_start;
	uint64_t read_end;
	struct proc_facts facts;
	char (*names)[PROC_NAME_SIZE]; /* for `tids`, where one that has gone is set to 0 */
	VECTOR(struct proc_mapping) mappings;
	struct arena paths;
};

/* All zeros is an empty list. */
struct running {
	VECTOR(struct running_process) processes;
	struct map index_by_pid;
};

/* Finds or adds it. The address holds until the next call. NULL when short of memory. */
MUST_USE struct running_process *running_process(struct running *running, pid_t pid);
void running_deinit(struct running *running);

/* Adds every process that can run in a scope of CPUs or cgroups. */
MUST_USE struct error *running_add_scope(struct running *running, const struct scope *scope);
/* Reads all processes, on several threads. One that has gone or is closed to us is no error. */
MUST_USE struct error *running_read(struct running *running, const struct plan *plan);
size_t running_count_denied(const struct running *running);

/* Appends the records, with time 0 so that whatever the kernel says comes later and wins.
 * `sideband` must have been gathered after the reading. `event` is the one whose layout they get.
 */
void running_encode(const struct running *running, const struct plan *plan,
		    const struct sideband *sideband, const struct event *event,
		    struct output *output);

/* With no origin. */
struct record running_mapping_record(pid_t pid, const struct proc_mapping *mapping);

/* Reads one process that has turned up unannounced, and appends its records with `time`. */
MUST_USE struct error *running_encode_migrated(const struct plan *plan, pid_t pid, uint64_t time,
					       const struct event *event, struct output *output);
