/* Counts events for a command or for running processes, as `perfline stat` does.
 *
 *	perfline_counting_create(&options, &counting);
 *	perfline_counting_run(counting);
 *	count = perfline_counting_count_at(counting, 0);
 *	perfline_counting_destroy(counting);
 *
 * It starts no thread and installs no signal handler. If it needs to, it raises the soft limit on
 * open files; the run ends by putting back the limit that it found. A counting serves one thread at
 * a time, except where a function says otherwise. */
#ifndef PERFLINE_COUNTING_H
#define PERFLINE_COUNTING_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#include <perfline/error.h>

PERFLINE_BEGIN_DECLARATIONS

struct perfline_counting;
struct perfline_count;

enum perfline_counting_flag {
	/* Leaves out the threads and the children that start from now on. */
	PERFLINE_COUNTING_NO_INHERIT = 1 << 0,
	/* Counts nothing in the kernel. */
	PERFLINE_COUNTING_USER_ONLY = 1 << 1
};

/* Set exactly one of `command` and `pids`. */
struct perfline_counting_options {
	size_t size; /* sizeof(struct perfline_counting_options) */
	/* Like argv, ended by NULL. It is looked for in $PATH, and runs as a child of the caller,
	 * with its environment and descriptors. Leave the waiting for it to the counting. */
	const char *const *command;
	const pid_t *pids;
	size_t pid_count;
	/* As `perfline stat -e` takes them: "task-clock,page-faults". NULL for its default. */
	const char *events;
	uint64_t timeout; /* nanoseconds after which the run ends; 0 for no limit */
	uint64_t flags; /* of enum perfline_counting_flag */
};

/* Starts nothing yet. The caller destroys `*counting`. For any thread. */
PERFLINE_API PERFLINE_MUST_USE struct perfline_error *
perfline_counting_create(const struct perfline_counting_options *options,
			 struct perfline_counting **counting);
/* Accepts NULL. */
PERFLINE_API void perfline_counting_destroy(struct perfline_counting *counting);

/* Counts until the end of the command or the processes, the timeout or a stop, and only then
 * returns. A command that still runs gets SIGTERM. Call it once. */
PERFLINE_API PERFLINE_MUST_USE struct perfline_error *
perfline_counting_run(struct perfline_counting *counting);
/* Ends the run, be it going on or yet to be called. Safe on any thread and in a signal handler,
 * until the destroy. */
PERFLINE_API void perfline_counting_stop(struct perfline_counting *counting);

/* The rest is for after the run. What it gives holds until the destroy. */

/* How the command ended, as a shell would say it (128 + a signal's number). It is 0 if there was
 * none, or if the timeout's signal ended it. */
PERFLINE_API int perfline_counting_exit_status(const struct perfline_counting *counting);
/* For how many nanoseconds it counted. */
PERFLINE_API uint64_t perfline_counting_duration(const struct perfline_counting *counting);
/* What could not be counted as asked. NULL past the last. */
PERFLINE_API const struct perfline_notice *
perfline_counting_notice_at(const struct perfline_counting *counting, size_t index);
/* One for each event, in the order of the options, summed over all threads. NULL past the last. */
PERFLINE_API const struct perfline_count *
perfline_counting_count_at(const struct perfline_counting *counting, size_t index);

/* It gains ":u" where this user may not count in the kernel. */
PERFLINE_API const char *perfline_count_event_name(const struct perfline_count *count);
/* False if this machine cannot count the event. */
PERFLINE_API bool perfline_count_is_supported(const struct perfline_count *count);
/* False, with a value of 0, if there is none: the event is not supported, it never had a counter,
 * or the target never ran. */
PERFLINE_API PERFLINE_MUST_USE bool perfline_count_value(const struct perfline_count *count,
							 double *value);
/* Of the value: "" for a plain number, "ns" for a clock, or what the kernel says. */
PERFLINE_API const char *perfline_count_unit(const struct perfline_count *count);
/* For what share of the time it had a counter, from 0 to 1. Below 1, events had to take turns, and
 * the value is an estimate for the whole time. */
PERFLINE_API double perfline_count_running_share(const struct perfline_count *count);

PERFLINE_END_DECLARATIONS

#endif
