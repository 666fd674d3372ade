/* Who ended each wait, from a recording's PART_WAKEUPS. */
#pragma once

#include "analysis/weights/waiting.h"

enum waker_kind {
	WAKER_UNKNOWN,
	WAKER_THREAD,
	WAKER_EXIT, /* a child or a fellow thread had just ended, which may be chance */
	WAKER_OUTSIDE, /* a thread that was not recorded, or an interrupt that hit one */
	WAKER_TIMER,
	WAKER_DISK,
	WAKER_NETWORK,
	WAKER_INTERRUPT, /* any other */
	WAKER_KIND_COUNT,
};

struct waker_words {
	const char *key; /* as JSON has it */
	const char *name; /* in place of a thread's; NULL for a thread */
};

extern const struct waker_words waker_words[WAKER_KIND_COUNT];

struct waker_stack {
	const uint64_t *callchain;
	uint32_t length;
	enum stack_end end;
	enum waker_kind interrupt; /* its kind, if it is an interrupt's */
};

struct found_waker {
	enum waker_kind kind;
	uint64_t time; /* 0 if unknown */
	int32_t pid; /* both -1 if unknown, and for an interrupt */
	int32_t tid;
	const struct waker_stack *stack; /* or NULL */
};

/* All zeros has none. */
struct wakers {
	const struct analysis *analysis;
	VECTOR(struct stored_wakeup) wakeups; /* by thread and time */
	VECTOR(struct waker_stack) stacks;
	VECTOR(struct gap) gaps; /* in time order, and apart from each other */
	bool is_damaged;
	struct interner chains;
	struct interner labels;
};

/* Needs wakers_deinit() after a failure too. */
MUST_USE struct error *wakers_load(struct wakers *wakers, const struct analysis *analysis);
void wakers_deinit(struct wakers *wakers);

/* Whether records were lost during the wait, so that it may really be several. */
bool wakers_doubt(const struct wakers *wakers, const struct span *wait);
/* Such a wait has no known waker, and nor has one that is open or that waits for a CPU. */
struct found_waker wakers_find(const struct wakers *wakers, const struct span *wait);
/* What a report groups any span under. The text lasts as long as `wakers`. */
MUST_USE struct error *wakers_label(struct wakers *wakers, const struct span *span,
				    const char **label);
/* Says so if they were not recorded, or if they are damaged. False when short of memory. */
MUST_USE bool wakers_add_notices(const struct wakers *wakers, struct notices *notices);
