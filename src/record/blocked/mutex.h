/* Who holds the pthread mutex that a thread waits for. glibc writes the owner's tid into each
 * mutex, and /proc tells the futex that a thread sleeps on. Nothing is stopped or woken. */
#pragma once

#include "base/containers/map.h"
#include "format/parts/locks.h"
#include "proc/sleep.h"

/* Start with all zeros. */
struct mutex_finder {
	pid_t mapped_pid;
	struct map outer_tids; /* of that process, by their numbers in its own pid namespace */
};

void mutex_finder_deinit(struct mutex_finder *finder);

/* Appends nothing unless the thread waits for a mutex whose owner can be told. If that is part of
 * a deadlock it appends the whole cycle, and else its own wait. */
MUST_USE struct error *mutex_find_owner(struct mutex_finder *finder, struct proc_thread thread,
					const struct proc_sleep *sleep, uint64_t time,
					struct lock_waits *waits);
