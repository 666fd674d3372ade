/* Gives a sample its task and its stack, and never changes the model. One serves one thread. */
#pragma once

#include "analysis/model/model.h"

/* One frame, before inlined functions are told apart. */
struct stack_address {
	uint64_t address;
	bool in_kernel;
	bool foreign; /* in a guest or the hypervisor, of which we know no mappings */
	bool is_return; /* the address follows a call: its line is that of the byte before */
	bool unwound; /* found here, from a copy of the stack */
	bool is_interpreter; /* it works for the runtime's frame above it, and is folded into that
			      */
};

struct resolved_sample {
	const struct sample *sample;
	const struct symbols *symbols; /* which have the objects of runtimes' addresses */
	struct moment moment; /* task and image are NULL only if the model never saw the thread */
	/* Where user addresses lie. Inside execve, resolver_stack() sets the previous image's. */
	const struct space *user_space;
	struct stack_address leaf; /* the sample's own ip, or the runtime's frame that it is in */
	/* Set by resolver_stack(): leaf first, and empty if the sample has no stack. */
	const struct stack_address *addresses;
	size_t depth;
	enum stack_end stack_end;
	/* The interpreter's frames that were left out of those. */
	const struct stack_address *folded;
	size_t folded_count;
};

struct resolver;
struct unwound_stack;
struct stack_history;
struct runtime_stepper;
struct early_walk;

MUST_USE struct error *resolver_create(const struct model *model, enum architecture architecture,
				       struct resolver **resolver);
void resolver_destroy(struct resolver *resolver);
DEFINE_AUTO(resolver);

/* Drops what it remembers of the timeline. Call it whenever the model has changed. */
void resolver_reset(struct resolver *resolver);

/* Finds the task and the leaf, and reads no stack. */
void resolver_sample(struct resolver *resolver, const struct sample *sample,
		     struct resolved_sample *resolved);
/* Adds the stack, from the callchain, the branch call stack or by unwinding, up to `max_depth`
 * frames (0: all). The addresses hold until the next call. */
MUST_USE struct error *resolver_stack(struct resolver *resolver, struct resolved_sample *resolved,
				      size_t max_depth);

/* The same for a thread whose samples come in time order: see unwinding_next_stack(). */
MUST_USE struct error *resolver_next_stack(struct resolver *resolver,
					   struct resolved_sample *resolved,
					   struct stack_history *history,
					   const struct runtime_stepper *runtime,
					   const struct early_walk *early);

/* What the unwinder found for the last stack, or NULL if it was not asked. */
const struct unwound_stack *resolver_unwound(const struct resolver *resolver);

/* The address that owns the sample's time, as profile/owner.h has it. A wait needs its stack. */
static inline const struct stack_address *sample_owner(const struct resolved_sample *resolved,
						       bool is_wait)
{
	for (size_t i = 0; is_wait && resolved->leaf.in_kernel && i < resolved->depth; i++)
		if (!resolved->addresses[i].in_kernel)
			return &resolved->addresses[i];
	return &resolved->leaf;
}

/* The version of the address space that an address lies in. With the address it makes a key for
 * caches, except in JIT objects, where the time counts too. */
static inline const struct space *address_space(const struct resolved_sample *resolved,
						const struct stack_address *at)
{
	if (at->foreign)
		return NULL;
	return at->in_kernel ? resolved->moment.kernel : resolved->user_space;
}

/* The object is NULL, and the offset the address, where nothing is mapped. */
struct location address_location(const struct resolved_sample *resolved,
				 const struct stack_address *at);
