/* One step from a frame to its caller, by an unwind rule or by the frame pointer. */
#pragma once

#include "types/stack_end.h"
#include "unwind/arch/machine.h"

/* A step that gives this has found the caller. Any other value says why there is none. */
#define STEPPED STACK_END_UNKNOWN

struct frame_state {
	struct registers registers;
	bool is_return; /* else it was interrupted, by the sample or by a signal */
	/* Where calls push nothing, a frame record only bounds the stack pointer from below. */
	bool sp_is_bound;
};

/* Both leave `state` as it was unless they give STEPPED. Neither checks the new ip. */
enum stack_end step_by_rule(const struct machine *machine, const struct stack_copy *stack,
			    const struct frame_rule *rule, struct frame_state *state);
enum stack_end step_by_frame_pointer(const struct machine *machine, const struct stack_copy *stack,
				     struct frame_state *state);

/* Makes `state` the caller that a function returns to at `ip`, with that stack pointer. */
void step_to(const struct machine *machine, struct frame_state *state, uint64_t ip, uint64_t sp);
