/* The inside of a counting, for the files that do one run and that repeat it. */
#pragma once

#include <stdatomic.h>

#include "record/count/counting.h"
#include "record/target/workload.h"

struct counting {
	struct counting_options options;
	struct scope scope;
	struct counted_events events;
	struct control control;
	struct notices notices;
	struct arena arena;
	int wakeup_fd;
	atomic_uint stop_requests;
	atomic_int stop_signal;
	int exit_status; /* of the last run that failed */
};

/* `command` may be NULL. Sets `*status` as a shell would. */
MUST_USE struct error *counting_run_once(struct counting *counting, char *const *command,
					 enum workload_output output, struct counts *counts,
					 int *status);

/* Pushes what the scope covers. `command` is the pid of the command, if that is the scope. */
MUST_USE struct error *counting_find_targets(struct counting *counting, pid_t command,
					     struct counter_set *counters);
/* Notes the threads that were born while the counters were opened. */
MUST_USE struct error *counting_note_new_threads(struct counting *counting,
						 const struct counter_set *counters);
