/* The command that is recorded. It is forked early and held before its exec, so that its events can
 * be opened first, and so that it keeps the limits that we were started with. */
#pragma once

#include <stdatomic.h>
#include <sys/types.h>

#include "base/notices.h"
#include "record/target/own_cgroup.h"

enum workload_output {
	WORKLOAD_OUTPUT_SHARED,
	WORKLOAD_OUTPUT_TO_STDERR, /* standard output carries the recording */
	WORKLOAD_OUTPUT_NONE, /* a screen owns the terminal, and its input too */
};

struct workload {
	const char *name;
	pid_t pid; /* 0 if there is none, or none any more */
	int control_fd; /* until the release */
	int exit_fd; /* readable once it has ended; -1 before Linux 5.3 */
	int exit_status; /* as a shell would say it */
	int fatal_signal; /* that ended it, or 0 */
	uint64_t cpu_time; /* once it has ended, with that of the children that it waited for */
	uint64_t user_time; /* the part of that in user space */
	uint64_t peak_memory; /* bytes, of the largest of those processes */
};

#define NO_WORKLOAD ((struct workload){ .control_fd = -1, .exit_fd = -1 })

/* It is born in `cgroup`, unless that is NULL. */
MUST_USE struct error *workload_hold(struct workload *workload, char *const *command,
				     enum workload_output output, const struct own_cgroup *cgroup);
/* Returns once the exec has succeeded or failed. */
MUST_USE struct error *workload_release(struct workload *workload);
/* Reaps it if it has ended. */
bool workload_has_ended(struct workload *workload);
void workload_wait(struct workload *workload);
/* Sends one that runs `signal`, unless that is 0, and SIGTERM if it goes on. Each has its time,
 * which is short once `*stop_requests` is past 1. False if it outlasts both: it is never killed,
 * but named in a notice and left to itself. */
bool workload_end(struct workload *workload, int signal, const atomic_uint *stop_requests,
		  struct notices *notices);
/* One that is still held never runs. One that still runs is left to itself. */
void workload_deinit(struct workload *workload);
