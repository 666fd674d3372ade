/* PART_LOCKS: who held the mutexes that threads were found waiting for. A recording may have many
 * of these parts. docs/internals/formats.md has the bytes. */
#pragma once

#include "base/output.h"
#include "format/recording.h"

enum {
	LOCKS_PART_VERSION = 1
};

/* Files store these numbers: add only at the end. */
enum owner_kind {
	OWNER_SIBLING, /* a thread of the same process, or the waiter itself */
	OWNER_EXITED, /* it ended without unlocking */
	OWNER_ELSEWHERE, /* of another process, which shares the mutex or has forked this one */
	OWNER_KIND_COUNT,
};

struct lock_wait {
	uint64_t time; /* at which this held */
	int32_t pid;
	int32_t tid;
	uint64_t mutex; /* its address */
	int32_t owner; /* unless it is a sibling, as the process's own pid namespace numbers it */
	enum owner_kind owner_kind;
	/* 0, or the lowest tid of a cycle that the thread is part of. The waits of one cycle follow
	 * each other from that thread on, each before the owner that it waits for. */
	int32_t deadlock;
};

/* All zeros is an empty list. */
struct lock_waits {
	struct lock_wait *items;
	size_t count;
	size_t capacity;
	bool is_damaged; /* some could not be read */
};

void lock_wait_encode(const struct lock_wait *wait, struct output *output);
/* Appends those of all parts, in the order in which they were found. What is damaged or of a later
 * version is left out. False when short of memory. */
MUST_USE bool lock_waits_load(const struct recording *recording, struct lock_waits *waits);

/* How many waits from `first` on make up one deadlock. 0 unless that one begins one. */
size_t lock_waits_cycle_length(const struct lock_waits *waits, size_t first);
