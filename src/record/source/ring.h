/* The ring buffers into which the kernel writes, one for each CPU. The size of each is a power of
 * two, and its tail moves only past records that have been copied out. */
#pragma once

#include "record/events/plan.h"
#include "record/source/queue.h"
#include "record/source/thinning.h"

struct ring {
	int cpu;
	int fd; /* of the event that holds it, which outlives every target */
	void *memory; /* the control page, then the data */
	const uint8_t *data;
	size_t size; /* of the data: a power of two */
	uint64_t *head;
	uint64_t *tail;
	/* Where not 0, a sample that ends in a stack copy of this size loses the unfilled part. */
	uint32_t stack_copy;
	int64_t clock_offset; /* for record_clock_now() */
	bool lacked_memory; /* at the last take, so that its records are still there */
	bool was_full; /* at some time, so nearly that a record may have been lost */
	struct thinning thinning;
};

/* All zeros is an empty set. */
struct rings {
	VECTOR(struct ring) list;
	size_t size; /* of each ring on a CPU that is sampled */
	bool are_cramped; /* the locked memory allowed less than was wanted */
};

MUST_USE struct error *rings_open(struct rings *rings, const struct plan *plan);
void rings_deinit(struct rings *rings);

/* For a ring outside the set, with its `fd` and `size`. Gives 0, or the errno. */
int ring_map(struct ring *ring);
void ring_deinit(struct ring *ring);

/* Moves all that the ring holds into a new batch, but for what its thinning leaves out. Gives NULL
 * if it is empty or memory is short. In the second case the records stay in the ring. */
struct batch *ring_take(struct ring *ring);

/* The start of a record: enough for origin_decode() of a sample. */
struct peeked_record {
	struct raw_record raw;
	uint64_t words[16];
};

uint64_t ring_written(const struct ring *ring);
/* Shows the record at `*position` and steps over it, whether it has been taken or not. Safe on any
 * thread. False at the end, which is also where a reader that has fallen far behind goes on. */
MUST_USE bool ring_peek(const struct ring *ring, uint64_t *position, struct peeked_record *peeked);
