/* The open counters of one run: events without rings, for each target and each event. */
#pragma once

#include "record/count/events.h"
#include "record/target/scope.h"

enum count_split {
	SPLIT_NONE,
	SPLIT_BY_CPU,
	SPLIT_BY_THREAD,
};

/* A thread, or a CPU with or without a cgroup. */
struct count_target {
	pid_t tid; /* or -1 */
	const char *comm;
	int cpu; /* or -1 */
	const struct scope_cgroup *cgroup; /* or NULL */
};

struct counter_reading {
	uint64_t value;
	uint64_t enabled;
	uint64_t running;
};

struct open_counter {
	int fd;
	uint32_t choice;
	uint32_t target;
	bool leads;
	struct counter_reading last;
};

/* Start with all zeros but the fields up to `targets`, and push those. */
struct counter_set {
	struct counted_events *events;
	const struct kernel *kernel;
	enum count_split split;
	bool no_inherit;
	bool no_scaling;
	bool starts_at_exec; /* else all are off until counter_set_switch() */
	VECTOR(struct count_target) targets;

	VECTOR(struct open_counter) list; /* by target */
	VECTOR(bool) supported; /* by event */
	bool kernel_denied;
};

uint64_t counter_set_most_descriptors(const struct counter_set *counters);
/* An event that the machine lacks is no error, nor is a thread that has gone. Where the kernel may
 * not be counted, the events are narrowed to user space. */
MUST_USE struct error *counter_set_open(struct counter_set *counters);
void counter_set_deinit(struct counter_set *counters);

/* All events, or those of that name. False if there is none. */
bool counter_set_switch(const struct counter_set *counters, const char *name, bool on);

/* Replaces the rows with what was counted since the last call. The times of `counts` must be set,
 * since the tool's own events come from those. */
MUST_USE struct error *counter_set_read(struct counter_set *counters, struct counts *counts);
