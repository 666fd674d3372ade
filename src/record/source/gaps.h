/* Finds when each ring had no room. The kernel tells of a loss only in front of the ring's next
 * record, which may be long in coming, so a ring that was found nearly full is suspected at once.
 */
#pragma once

#include "format/parts/missed.h"
#include "format/record.h"
#include "record/source/queue.h"

/* All zeros is an empty one. */
struct gaps {
	VECTOR(struct gap) list; /* those that the kernel has confirmed; none is settled */
	VECTOR(struct ring_history) rings; /* by CPU */
};

/* A ring's batches must come in their order. `*end` is that of the last gap that the batch shows or
 * gives reason to suspect, or 0. */
MUST_USE struct error *gaps_note(struct gaps *gaps, const struct schema *schema,
				 const struct batch *batch, uint64_t *end);
/* For a loss that no record has told of by the end. */
MUST_USE struct error *gaps_confirm_suspected(struct gaps *gaps);
void gaps_deinit(struct gaps *gaps);
