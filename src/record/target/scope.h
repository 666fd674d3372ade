/* What is to be recorded: the targets of the options, parsed and checked. */
#pragma once

#include "proc/cpus.h"
#include "proc/proc.h"
#include "record/recorder.h"

enum scope_kind {
	SCOPE_COMMAND,
	SCOPE_TASKS, /* that run already */
	SCOPE_CPUS,
	SCOPE_CGROUPS,
};

struct scope_cgroup {
	char *name;
	int fd;
};

struct scope {
	enum scope_kind kind;
	struct proc proc;
	struct cpu_list online;
	struct cpu_list sampled; /* those of `online` that were asked for */
	struct pid_list pids;
	struct pid_list tids;
	bool by_user;
	uid_t user;
	VECTOR(struct scope_cgroup) cgroups;
};

/* Needs scope_deinit() after a failure too. */
MUST_USE struct error *scope_init(struct scope *scope, const struct recorder_options *options);
void scope_deinit(struct scope *scope);

/* The process of a thread that the user has named, and called `what`. */
MUST_USE struct error *scope_find_process(const struct scope *scope, pid_t id, const char *what,
					  pid_t *pid);

/* Whether each of `pids` and `tids` has exited. Its parent need not have reaped it. */
bool scope_tasks_have_ended(const struct scope *scope);

static inline bool scope_follows_tasks(const struct scope *scope)
{
	return scope->kind == SCOPE_COMMAND || scope->kind == SCOPE_TASKS;
}
