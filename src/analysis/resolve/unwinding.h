/* Turns a sample's registers and its copy of the stack into user frames. One serves one thread.
 *
 * Rules are cached by location, which no change of the timeline makes stale. */
#pragma once

#include "analysis/resolve/resolver.h"
#include "unwind/frame.h"

enum {
	UNWINDING_MAX_DEPTH = 4096
};

/* Holds until the next call. */
struct unwound_stack {
	/* Leaf first, starting with the user ip, and all marked `unwound`. Where `is_return` is
	 * set, `address` is the true return address; perf shows and names the byte before it. */
	const struct stack_address *addresses;
	size_t count; /* 0 only if the sample has no user registers, as in a kernel thread */
	enum stack_end end;
	const struct frame *frames; /* one for each address */
	/* Those of the leaf, and what was walked. Both NULL if there is no unwinder. */
	const struct registers *registers;
	const struct stack_copy *copy;
	bool is_inferred; /* see unwind/scan.h */
};

/* What a walk found before any history was consulted. */
struct early_walk {
	const struct space *space;
	const struct frame *frames;
	size_t count;
	enum stack_end end;
	bool followed_chain; /* the kernel's, where the copy gave out */
};

/* How many entries of the callchain come before the mark of the user's part. */
static inline uint32_t sample_kernel_chain_length(const struct sample *sample)
{
	uint32_t length = 0;

	while (length < sample->callchain_length && sample->callchain[length] != WIRE_CONTEXT_USER)
		length++;
	return length;
}

struct unwinding;
struct stack_history;
struct runtime_stepper;

/* Cheap: nothing is allocated or loaded before the first stack. Any architecture will do: where
 * there is no unwinder, stacks end at once with STACK_END_NO_RULE. */
MUST_USE struct error *unwinding_create(enum architecture architecture,
					struct unwinding **unwinding);
void unwinding_destroy(struct unwinding *unwinding);
DEFINE_AUTO(unwinding);

/* `space` is where the sample's user addresses lie. `max_depth` is 0 for UNWINDING_MAX_DEPTH. */
MUST_USE struct error *unwinding_stack(struct unwinding *unwinding, const struct sample *sample,
				       const struct space *space, size_t max_depth,
				       struct unwound_stack *stack);

/* The same for a thread whose samples come in time order: draws on `history` for what the copy
 * lacks, and adds to it. `early` spares it the walk, if that would find the same. Any of the three
 * may be NULL. */
MUST_USE struct error *unwinding_next_stack(struct unwinding *unwinding,
					    const struct sample *sample, const struct space *space,
					    struct stack_history *history,
					    const struct runtime_stepper *runtime,
					    const struct early_walk *early,
					    struct unwound_stack *stack);
/* The part of that which needs no order in time. The frames hold until the next call, and there are
 * none if the sample has nothing to walk. */
MUST_USE struct error *unwinding_walk_early(struct unwinding *unwinding,
					    const struct sample *sample, const struct space *space,
					    struct early_walk *walk);

/* For a sample with registers and no copy of the stack, whose user code stood at `ip`: the return
 * address that only the link register holds, or 0. */
MUST_USE struct error *unwinding_linked_caller(struct unwinding *unwinding,
					       const struct sample *sample,
					       const struct space *space, uint64_t ip,
					       uint64_t *caller);
