/* Turns copies of stacks into plain callchains. A thread's samples must come in time order, since
 * its earlier stacks complete its later ones. */
#pragma once

#include "analysis/live/runtimes/runtime.h"

/* All zeros is ready for use. */
struct chain_maker {
	struct map threads; /* by tid */
	VECTOR(uint64_t) chain;
	struct runtime_stack user; /* of the last sample */
	const struct early_walk *early; /* of the next, or NULL; set by the caller */
};

/* Whether the event's samples come with a copy of the stack. */
static inline bool attr_copies_stacks(const struct event_attr *attr)
{
	const uint64_t both = WIRE_SAMPLE_REGS_USER | WIRE_SAMPLE_STACK_USER;

	return (attr->sample_type & both) == both;
}

/* Gives `sample` a callchain and an end in place of its registers and copy. The chain holds until
 * the next call. `resolved` is what resolver_sample() said of it. `runtime` is that of its
 * image, or NULL, in which case the sample must have a copy. */
MUST_USE struct error *chain_maker_unwind(struct chain_maker *maker, struct resolver *resolver,
					  struct runtime_image *runtime,
					  struct resolved_sample *resolved, struct sample *sample);
void chain_maker_forget_thread(struct chain_maker *maker, int32_t tid);
void chain_maker_deinit(struct chain_maker *maker);
