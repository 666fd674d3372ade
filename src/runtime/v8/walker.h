/* Puts JavaScript's frames into a stack that has been unwound. All of V8's code keeps frame
 * pointers, so the native walk has found its frames, but for the caller of a leaf that has none.
 * A frame that is surely JavaScript's, but whose function is in doubt, says just that. */
#pragma once

#include "runtime/v8/isolate.h"
#include "unwind/walker.h"

struct v8_sample {
	uint64_t time;
	const struct frame *frames; /* leaf first; those beyond the copy are native */
	size_t count;
	const struct stack_copy *copy;
	const struct registers *registers;
	enum code_presence (*presence)(void *context, uint64_t address);
	/* Whether unwind tables cover it, as they do C++ and none of V8's builtins. */
	bool (*has_tables)(void *context, uint64_t address);
	void *context;
};

struct v8_stack {
	/* In the form that a stack_history takes. An ip may be a runtime's address. */
	struct frame_list frames;
	bool has_javascript;
	bool has_unknown; /* a frame without a name */
	bool lacks_inlined; /* optimised code whose position is not known */
};

/* Whether the frame is the interpreter's own, at work for the function below it. */
static inline bool v8_frame_is_interpreter(const struct frame *frame)
{
	return frame->fingerprint & 1;
}

/* One process's. Start with all zeros. */
struct v8_walker {
	struct map interpreter; /* the return addresses that lead into the interpreter's entry */
	uint64_t unknown, regexp; /* the runtime's addresses for those */
};

void v8_walker_deinit(struct v8_walker *walker);

/* Replaces what `stack` holds. False when short of memory. */
MUST_USE bool v8_walk(struct v8_walker *walker, struct v8_isolate *isolate,
		      const struct v8_sample *sample, struct v8_stack *stack);
