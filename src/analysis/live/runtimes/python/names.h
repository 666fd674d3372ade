/* Remembers what Python calls the threads of one image, and looks again now and then. */
#pragma once

#include "analysis/live/runtimes/runtime.h"
#include "runtime/python/snapshot.h"

/* All zeros is ready for use. */
struct python_names {
	struct map threads; /* by tid */
	uint64_t interpreter;
	uint64_t dict; /* that interpreter's threading._active, or 0 */
	uint64_t next_search;
};

/* Sets the stack's `thread_name`, if Python has one for the thread of `frames`. */
MUST_USE struct error *python_names_apply(struct python_names *names,
					  const struct runtime_image *image,
					  const struct python_layout *layout,
					  const struct python_stack *frames,
					  struct runtime_stack *stack);
void python_names_forget(struct python_names *names, int32_t tid);
void python_names_deinit(struct python_names *names);
