/* Builds a profile of one event, "ticks", from stacks that are written out by name.
 *
 *	AUTO(profile) struct profile *profile = named_stacks_create();
 *
 *	named_stacks_add(profile, "worker", "main parse +peek", 30);
 *
 * A stack goes from the root to the leaf. A function is inlined if a + stands before it, the
 * kernel's if a ! does, and Python's if a % does. Each call adds one sample. */
#pragma once

#include "profile/profile.h"

struct profile *named_stacks_create(void);
void named_stacks_add(struct profile *profile, const char *comm, const char *stack,
		      uint64_t weight);
void named_stacks_add_labelled(struct profile *profile, struct profile_label label,
			       const char *stack, uint64_t weight);
