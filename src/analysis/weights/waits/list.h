/* A recording's single waits: when, how long, where, for what, and who ended each. */
#pragma once

#include "analysis/weights/waits/kinds.h"
#include "analysis/weights/waits/wakers.h"
#include "format/parts/locks.h"

struct waker {
	enum waker_kind kind;
	int32_t pid; /* both -1 if unknown, and for an interrupt */
	int32_t tid;
	uint32_t task; /* of a thread or an exit: its id in the timeline; else PROFILE_NONE */
	const char *name; /* the thread's, or such as "[timer]"; never NULL */
	uint64_t time; /* of the wake-up, or 0. From then on the thread only lacked a CPU. */
	const struct profile_row *stack; /* NULL if it has none */
	/* Python's frames cannot be read at a wake-up. Then this is the waker's last stack that has
	 * them, from so many nanoseconds earlier. Else it is NULL. */
	const struct profile_row *earlier_stack;
	uint64_t earlier_by;
};

struct wait {
	uint64_t start;
	uint64_t duration;
	/* Its label has the thread. Without `has_stack`, its one frame is "[no stack]". */
	const struct profile_row *row;
	uint32_t task; /* as in that label */
	uint32_t cpu; /* that it left, or CPU_UNKNOWN */
	enum wait_kind kind;
	bool has_stack;
	bool is_idle; /* a pool or an event loop had no work */
	bool is_open; /* it had not ended when the recording did */
	bool is_inferred; /* its stack: see unwind/scan.h */
	struct waker waker;
	const struct lock_wait *mutex; /* NULL unless it was seen to wait for one with an owner */
	const char *owner_name; /* NULL unless that owner is a thread of the recording */
};

/* A sample of a thread on a CPU. */
struct cpu_sample {
	uint64_t time;
	uint64_t weight;
	const struct profile_row *row;
	uint32_t task;
};

struct wait_options {
	struct filter filter; /* a wait is chosen whole if any of it lies in the filter's time */
	uint64_t least_duration;
};

/* All zeros is an empty list. It needs the analysis for as long as it lives. */
struct wait_list {
	struct profile
		*profile; /* has the rows, with inlined frames and lines. Ignore its weights. */
	VECTOR(const struct wait *) chosen; /* by the options, longest first, idle ones too */
	/* Whatever the options. Both are by task, and then by time. */
	VECTOR(struct wait) waits;
	VECTOR(struct cpu_sample) samples;
	struct lock_waits locks;
	struct wait_rules rules;
	const struct timeline *timeline;
	uint64_t start_time; /* of the recording */
	uint64_t doubtful; /* waits that are left out, since records were lost during them */
	struct notices notices;
};

/* An error if the recording has no waits. Needs wait_list_deinit() after a failure too. */
MUST_USE struct error *wait_list_init(struct wait_list *list, const struct analysis *analysis,
				      const struct wait_options *options);
void wait_list_deinit(struct wait_list *list);

static inline uint64_t wait_end(const struct wait *wait)
{
	return wait->start + wait->duration;
}

/* What a view marks: a wait that is not idle, and long enough to be seen. */
static inline bool wait_is_stall(const struct wait *wait)
{
	return !wait->is_idle && wait->duration >= NS_PER_MS;
}

/* The function at the call site of any of the list's stacks. */
static inline const struct profile_function *wait_list_site(const struct wait_list *list,
							    const struct profile_row *row)
{
	return profile_function_of(list->profile, row->frames[wait_rules_site(&list->rules, row)]);
}

/* The stack that best tells where the waker was, or NULL. */
static inline const struct profile_row *waker_shown_stack(const struct waker *waker)
{
	return waker->earlier_stack ?: waker->stack;
}

/* Indexes: of the task's first wait that ends after `time`, and of its first sample after `time`.
 * If it has none, that is where those of the next task begin. */
size_t wait_list_next_wait(const struct wait_list *list, uint32_t task, uint64_t time);
size_t wait_list_next_sample(const struct wait_list *list, uint32_t task, uint64_t time);
