/* The entries of a branch stack, as the views show them. */
#pragma once

#include "analysis/resolve/resolver.h"

struct branch_flags {
	bool mispredicted;
	bool predicted;
	bool in_transaction;
	bool aborted;
	uint16_t cycles; /* since the previous branch; 0 if unknown */
	const char *type; /* as perf names it; "" if unknown */
};

struct branch_flags branch_flags(const struct branch *branch);

/* An address that came without a processor mode, as both ends of a branch do. */
struct stack_address address_in_any_space(const struct resolved_sample *resolved, uint64_t address);
