/* What one thread's earlier samples tell of the frames that a later one cannot see. */
#pragma once

#include "base/containers/map.h"
#include "base/containers/vector.h"
#include "types/stack_end.h"
#include "unwind/frame.h"

/* Leaf first. */
struct frame_list {
	struct frame *items;
	size_t count;
	size_t capacity;
};

struct known_frame {
	struct frame frame;
	uint64_t lineage; /* a digest of where this frame and all its callers are */
};

/* All zeros is an empty history. */
struct stack_history {
	/* The latest whole stack, root first. */
	VECTOR(struct known_frame) whole;
	/* For each state of a frame, the lineage that it was seen with; and the states that were
	 * seen with several. Kept only once the thread has been deep enough to need them. */
	struct map lineages;
	struct map ambiguous;
	bool is_deep;
	/* The callers of probed functions that may still be running, outermost first. */
	struct frame_list probed;
};

void stack_history_deinit(struct stack_history *history);

/* Takes the thread's next stack. If the copy ended too soon, and the latest whole stack holds the
 * outermost frame in the very same state, appends that one's callers up to `max_depth`, and makes
 * `end` STACK_END_COMPLETED. False when short of memory. */
MUST_USE bool stack_history_advance(struct stack_history *history, struct frame_list *frames,
				    size_t max_depth, enum stack_end *end);

/* A return probe replaces its function's return address on the stack, just after the entry probe
 * has been sampled. Give this the caller's frame from each sample of a probe. */
MUST_USE bool stack_history_note_probe(struct stack_history *history, const struct frame *caller);
/* The true return address into the frame whose stack pointer is `sp`. */
MUST_USE bool stack_history_probed_return(const struct stack_history *history, uint64_t sp,
					  uint64_t *address);
