/* The open events: one descriptor for each target, CPU and event of the plan. */
#pragma once

#include <stdatomic.h>

#include "record/doctor/refusal.h"
#include "record/source/ring.h"

struct event_fd {
	int fd; /* -1 once it is given up */
	uint32_t event; /* in the plan */
	uint64_t id;
};

struct sampler {
	const struct plan *plan;
	const struct rings *rings;
	pthread_mutex_t mutex; /* of `event_fds`, while targets are covered */
	VECTOR(struct event_fd) event_fds;
	int program_fd; /* of a BPF program for each event with stacks, or -1 */
	size_t ended_fds; /* the first ones, whose tasks are known to have exited */
	/* If not -1: the command's own cgroup, on which the events that sample by time are opened.
	 */
	int command_cgroup;
	atomic_bool has_target;
	atomic_int wakers_refused; /* the errno value for which their events were closed, or 0 */
};

/* Both must outlive the sampler. The rings may be opened later. */
void sampler_init(struct sampler *sampler, const struct plan *plan, const struct rings *rings);
/* Closes the events. Harmless twice. */
void sampler_deinit(struct sampler *sampler);

/* Raises the soft limit on descriptors if that many more targets need it. Call it before any thread
 * starts where that is possible: afterwards, the kernel pauses each time it enlarges the table. */
MUST_USE struct error *sampler_reserve(struct sampler *sampler, size_t targets);

/* Opens every event on a thread, on a cgroup, or with neither (-1, NULL) on the CPUs as a whole.
 * False leaves none open, and fills `refused`. Several threads may call at once. Both this
 * and sampler_reserve() give up the wakers of all targets rather than fail for their sake. */
MUST_USE bool sampler_cover(struct sampler *sampler, pid_t tid, const struct scope_cgroup *cgroup,
			    struct refused_open *refused);
/* Likewise, but only the event for sibling threads. */
MUST_USE bool sampler_watch(struct sampler *sampler, pid_t tid, struct refused_open *refused);

/* Starts or stops the events of that name, or with NULL all that sample. False if there is none. */
bool sampler_switch(const struct sampler *sampler, const char *name, bool on);
/* Whether every covered thread has exited, with all that it started. Needs Linux 3.18. */
bool sampler_targets_ended(struct sampler *sampler);
/* The kernel's own count of lost records, or 0 before Linux 6.0. */
uint64_t sampler_count_lost(const struct sampler *sampler);

/* Adds the events with their ids: as the kernel has them, or as the file does. */
MUST_USE struct error *sampler_describe(const struct sampler *sampler, bool as_stored,
					struct schema *schema);
