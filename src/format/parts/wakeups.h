/* PART_WAKEUPS: who ended each wait. A recording has many such parts among its records, and each
 * stands alone. docs/internals/formats.md has the bytes. */
#pragma once

#include "base/containers/vector.h"
#include "format/parts/missed.h"

enum {
	WAKEUPS_PART_VERSION = 1
};

/* Files store the numbers of both: add only at the end. */
enum wakeups_entry_kind {
	WAKEUPS_STACK = 1,
	WAKEUPS_WAKEUP = 2,
	WAKEUPS_GAP = 3,
};

enum wakeup_source {
	WAKEUP_BY_THREAD,
	WAKEUP_FROM_OUTSIDE, /* by nothing that was recorded */
	WAKEUP_BY_INTERRUPT,
	WAKEUP_BY_TIMEOUT, /* the wait's own */
	WAKEUP_AFTER_EXIT, /* of its child or of a thread of its process, and by nothing else seen
			    */
	WAKEUP_SOURCE_COUNT,
};

struct wakeup {
	uint64_t tid; /* of the thread that was woken */
	uint64_t resumed; /* the time of its switch in */
	uint64_t delay; /* from the wake-up to then; 0 if unknown */
	uint64_t source; /* enum wakeup_source */
	uint64_t waker_pid; /* both 0 if there is none, or it is unknown */
	uint64_t waker_tid;
	uint64_t stack; /* counts from 1 among the part's stacks; 0 for none */
};

/* A stack's numbers are its enum stack_end, and then its callchain. */
void wakeups_part_encode(enum wakeups_entry_kind kind, const uint64_t *numbers, size_t count,
			 struct output *output);

struct wakeups_entry {
	uint64_t kind; /* a reader skips those that it does not know */
	VECTOR(uint64_t) numbers;
};

/* Replaces `entry`, whose kind is 0 at the end and at damage. That also fails the cursor. */
MUST_USE struct error *wakeups_part_decode(struct cursor *cursor, struct wakeups_entry *entry);
