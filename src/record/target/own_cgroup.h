/* A cgroup that holds the command and nothing else, so that events can stay on each CPU while the
 * command's tasks come and go. It lies below our own, changes nothing in that one, and is made only
 * where the command cannot tell the difference by its limits.
 *
 * A process of ours, the sweeper, removes it if we are killed. */
#pragma once

#include "proc/proc.h"

struct own_cgroup {
	int fd; /* -1 if there is none */
	int parent_fd;
	char name[40];
	pid_t sweeper;
	int sweeper_fd; /* whose closing wakes it */
};

#define NO_OWN_CGROUP ((struct own_cgroup){ .fd = -1, .parent_fd = -1, .sweeper_fd = -1 })

/* False where none can be had, which is no error. */
MUST_USE bool own_cgroup_create(struct own_cgroup *cgroup, const struct proc *proc);
/* As fork(), with the child born inside: to move it there would cost an RCU grace period. The child
 * may only make system calls. Needs Linux 5.7. */
pid_t own_cgroup_fork(const struct own_cgroup *cgroup);
/* What its tasks have used while inside, in nanoseconds. False if the kernel does not tell. */
MUST_USE bool own_cgroup_cpu_time(const struct own_cgroup *cgroup, uint64_t *time);
/* Starts the sweeper. */
MUST_USE bool own_cgroup_guard(struct own_cgroup *cgroup);
/* What still runs inside goes to the cgroup above, where it would have been without us. False if
 * the cgroup stays. Harmless twice. */
bool own_cgroup_remove(struct own_cgroup *cgroup);
