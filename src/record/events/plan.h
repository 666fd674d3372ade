/* The events of a recording, with the attributes that the kernel is given. They follow from the
 * options, and from what the kernel has refused so far: see negotiate.h. */
#pragma once

#include "record/events/waking.h"
#include "record/target/scope.h"

/* What a kernel may lack, newest first, which is the order in which they are given up. */
enum capability {
	CAPABILITY_VECTOR_GRANULE, /* Linux 6.1, on aarch64 with SVE */
	CAPABILITY_READ_LOST, /* 6.0 */
	CAPABILITY_BUILD_ID, /* 5.12 */
	CAPABILITY_KSYMBOL, /* 5.1 */
	CAPABILITY_SWITCH_RECORDS, /* 4.3 */
	CAPABILITY_CLOCK_ID, /* 4.1 */
	CAPABILITY_COMM_EXEC, /* 3.16 */
	CAPABILITY_MMAP2, /* 3.16 */
	CAPABILITY_CLOSE_ON_EXEC, /* 3.14 */
	CAPABILITY_IDENTIFIER, /* 3.12 */
	CAPABILITY_DUMMY, /* 3.12 */
	CAPABILITY_STACK_COPY, /* 3.7, and not on every architecture */
	CAPABILITY_EXCLUDE_CALLCHAIN, /* 3.7 */
	CAPABILITY_EXCLUDE_GUEST, /* 3.2, and not on every PMU */
	CAPABILITY_COUNT,
};

enum event_role {
	ROLE_CHOSEN, /* by -e or by default; these come first, in the order of the choices */
	ROLE_WAITS, /* samples the context switches */
	ROLE_EXTRA,
	ROLE_TRACKER, /* never samples, and tells of tasks and mappings where no other event can */
	ROLE_SIBLING_THREAD, /* likewise, on the other threads of a process given by -t */
	/* The rest come last, and are not stored: see record/output/wakeups.h. */
	ROLE_WAKING_THREADS, /* each wake-up by a recorded thread, with its own frames */
	ROLE_WAKING_INTERRUPTS, /* those by an interrupt, with the kernel's frames */
	ROLE_GLOBAL_TIDS, /* in a pid namespace: what tracepoints call each thread */
	ROLE_TIMEOUTS, /* when a wait will end by itself */
};

struct planned_event {
	struct event_attr attr;
	enum event_role role;
	const char *name;
	const char *format;
	const char *filter; /* or NULL */
	uint32_t leader;
	const struct cpu_list *cpus; /* where it is opened, as far as they are online */
	const struct cpu_list *pmu_cpus; /* narrows `cpus`, unless NULL */
	const struct scope_cgroup *cgroup; /* its only one, or NULL for all of the scope's */
};

struct plan {
	const struct recorder_options *options;
	const struct scope *scope;
	struct event_choices choices;
	uint64_t frequency;
	int64_t clock_offset; /* for record_clock_now() */
	unsigned lacking; /* a bit for each enum capability */
	bool kernel_denied; /* the user may sample only user space */
	bool waits_denied;
	bool tracing_filtered; /* by seccomp; looked for only with `off_cpu` */
	struct waking_tracepoints waking; /* all zeros unless they are wanted and can be opened */
	VECTOR(struct planned_event) events;
};

/* Both arguments must outlive the plan. Needs plan_deinit() after a failure too. */
MUST_USE struct error *plan_init(struct plan *plan, const struct recorder_options *options,
				 const struct scope *scope, struct notices *notices);
/* Likewise with no event but one that tracks, for one who reads /proc as a recorder would. */
MUST_USE struct error *plan_init_idle(struct plan *plan, const struct recorder_options *options,
				      const struct scope *scope);
void plan_deinit(struct plan *plan);
/* Derives `events` anew from the other fields. */
MUST_USE struct error *plan_update(struct plan *plan);
/* The event's own choice, or else that of the options. */
enum call_graph plan_call_graph(const struct plan *plan, const struct event_choice *choice);

static inline bool plan_has(const struct plan *plan, enum capability capability)
{
	return !(plan->lacking >> capability & 1);
}

static inline bool planned_samples(const struct planned_event *event)
{
	return event->role != ROLE_TRACKER && event->role != ROLE_SIBLING_THREAD;
}

static inline bool planned_is_stored(const struct planned_event *event)
{
	return event->role < ROLE_WAKING_THREADS;
}

static inline bool planned_on_cpu(const struct planned_event *event, int cpu)
{
	return cpu_list_has(event->cpus, cpu) &&
	       (!event->pmu_cpus || cpu_list_has(event->pmu_cpus, cpu));
}

/* Whether it follows the command, and samples it at intervals that a brief task may never reach. */
bool planned_samples_by_time(const struct plan *plan, const struct planned_event *event);
/* Such an event in two halves: what samples on a CPU, and what tells of tasks and mappings. The
 * second is false if it has nothing to tell. */
struct event_attr planned_on_cgroup(const struct planned_event *event);
bool planned_tracking(const struct plan *plan, const struct planned_event *event,
		      struct event_attr *attr);

/* An event of our own thread that counts nothing, and to whose ring the others can write. */
struct event_attr plan_ring_holder(const struct plan *plan);
/* Whether /proc shows the tasks that the records tell of, and what is read there can be dated. */
bool plan_can_read_tasks(const struct plan *plan);
/* Whether no thread can be asleep when the sampling begins. */
bool plan_sees_all_waits_begin(const struct plan *plan);
/* Whether some waits get their stacks from outside: see record/blocked/sleepers.h. */
bool plan_reads_sleepers(const struct plan *plan);
/* Whether the options ask who wakes the threads. */
bool plan_wants_wakers(const struct plan *plan);
/* Whether the kernel can record them without harm. */
bool plan_bears_wakers(const struct plan *plan);
/* Whether they are recorded. */
bool plan_has_wakers(const struct plan *plan);
/* How many events the file has. They are the first. */
uint32_t plan_stored_events(const struct plan *plan);
/* The largest copy of the stack that any event takes, or 0. */
uint32_t plan_stack_copy(const struct plan *plan);
/* Whether the kernel's addresses can occur in a sample. */
bool plan_samples_kernel(const struct plan *plan);
/* A guess at the bytes that one busy CPU writes in a second. */
uint64_t plan_bytes_per_second(const struct plan *plan);
