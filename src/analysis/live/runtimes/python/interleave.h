/* Puts Python's frames among the native ones. Each call of the interpreter's loop runs one or more
 * Python frames, which come to stand just above the native frame of that call. */
#pragma once

#include "analysis/live/runtimes/runtime.h"

struct python_named_frame {
	uint64_t address; /* in stacks; 0 for one that is not shown */
	uint64_t entry; /* as in struct python_frame */
};

/* Start with all zeros. One serves the processes of one recording. */
struct interleaver {
	VECTOR(struct python_named_frame) frames; /* the input, leaf first */
	struct map loop_callers; /* the locations from which the loop was seen to be called */
	VECTOR(size_t) loops;
	VECTOR(struct stack_address) merged;
};

void interleaver_deinit(struct interleaver *interleaver);

/* Finds the calls of the loop in `stack`, and sets `loops` to their indexes. */
MUST_USE struct error *interleaver_find_loops(struct interleaver *interleaver,
					      const struct runtime_image *image,
					      const struct runtime_stack *stack);
/* Then puts `frames` into that stack, and marks the interpreter's own below them. */
MUST_USE struct error *interleaver_merge(struct interleaver *interleaver,
					 const struct runtime_image *image,
					 struct runtime_stack *stack);
