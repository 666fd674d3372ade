/* Counts exactly what each task of the command uses of the events that are sampled by time.
 *
 * An exiting task writes its count from whatever CPU it is on, which would corrupt a ring that
 * another CPU writes to. So each CPU's counter has a ring of its own, where the kernel lets one
 * task write at a time. */
#pragma once

#include "record/source/ring.h"

struct counter {
	uint32_t event; /* in the plan */
	bool counts_time;
	/* Counts the first task's time. As it is not inherited, the kernel never swaps our counters
	 * into a child, which would then exit without telling its count. */
	int first_task_fd;
	struct rings rings; /* each of an inherited event */
};

/* All zeros is an empty set. */
struct counters {
	VECTOR(struct counter) list;
};

struct task_count {
	int32_t pid;
	int32_t tid;
	uint64_t value;
	uint64_t time;
};

struct task_counts {
	struct task_count *items;
	size_t count;
	size_t capacity;
};

/* On the held command, from its exec on. What the kernel refuses is done without, with a notice. */
MUST_USE struct error *counters_open(struct counters *counters, const struct plan *plan, pid_t pid,
				     struct notices *notices);
/* The counts then stand still, and tasks still tell them as they exit. */
void counters_stop(const struct counters *counters);
void counters_deinit(struct counters *counters);

/* Appends the counts of the tasks that have exited since the last call, one for each CPU, and
 * sorts all by time. */
MUST_USE struct error *counter_take(struct counter *counter, struct task_counts *counts);
/* Of all tasks, alive or not. */
uint64_t counter_total(const struct counter *counter);
uint64_t counter_first_task_time(const struct counter *counter);
