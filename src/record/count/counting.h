/* Counts events for a command, running tasks, cgroups or CPUs, in one run or in several. It
 * installs no signal handler: call counting_stop() from yours. */
#pragma once

#include "base/progress.h"
#include "profile/counts/comparison.h"
#include "record/control.h"
#include "record/count/counter_set.h"

/* All zeros gives the defaults. Whatever is pointed at must outlive the counting. */
struct counting_options {
	/* Ended by NULL. With a target, it only says how long to count. May be NULL then. */
	char *const *command;
	struct recorder_targets targets;
	const char *const *events; /* each as the value of -e */
	size_t event_count;
	bool no_events;
	unsigned detail;
	bool user_only;
	bool kernel_only;
	enum count_split split;
	bool no_inherit;
	bool no_scaling;

	uint64_t delay; /* nanoseconds, or CONTROL_UNTIL_ENABLED */
	uint64_t timeout; /* 0 for none. It ends the command too. */
	const char *control;
	const char *before; /* a shell's line for before each run, or NULL */
	const char *after;
	uint64_t runs; /* 0 for as many as there are until the stop */
	uint64_t warmups; /* runs before those, which do not count */

	uint64_t interval; /* nanoseconds; 0 for none */
	uint64_t interval_count; /* the run ends after so many; 0 for no limit */
	struct error *(*on_interval)(void *context, const struct counts *counts, uint64_t time);
	void (*on_control)(const struct schema *events, const struct control_command *command,
			   bool is_done);
	void *context;
	struct progress progress;
	const struct kernel *kernel; /* NULL for the real one */
};

struct counting;

MUST_USE struct error *counting_create(const struct counting_options *options,
				       struct counting **counting);
void counting_destroy(struct counting *counting);
DEFINE_AUTO(counting);

/* Does all the runs. The texts of `counts`, which starts as all zeros, are the counting's. With
 * intervals it has only the last. */
MUST_USE struct error *counting_run(struct counting *counting, struct counts *counts);
/* Runs two lines of the shell in turns, without their input and output. It is an error if one
 * fails. Give the options a command all the same, for which any will do. */
MUST_USE struct error *counting_compare(struct counting *counting, const char *const lines[2],
					struct comparison *comparison);

/* Asks for the end, and has `signal` sent to the command unless it is 0. Safe in a handler. */
void counting_stop(struct counting *counting, int signal);

/* The command's, as a shell would say it; of several runs, that of the last one that failed. */
int counting_exit_status(const struct counting *counting);
const struct notices *counting_notices(const struct counting *counting);
