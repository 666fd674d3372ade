#include "view/common/branch.h"

enum {
	CYCLES_SHIFT = 4,
	TYPE_SHIFT = 20,
	EXTENDED_TYPE_SHIFT = 26,
	TYPE_MASK = 15,
	TYPE_EXTENDED = 15,
};

static const char *const type_names[TYPE_MASK + 1] = {
	NULL,	  "COND",      "UNCOND",   "IND",  "CALL", "IND_CALL", "RET",	"SYSCALL",
	"SYSRET", "COND_CALL", "COND_RET", "ERET", "IRQ",  "SERROR",   "NO_TX",
};

static const char *const extended_type_names[TYPE_MASK + 1] = {
	"FAULT_ALGN", "FAULT_DATA", "FAULT_INST", "ARCH_1", "ARCH_2", "ARCH_3", "ARCH_4", "ARCH_5",
};

struct branch_flags branch_flags(const struct branch *branch)
{
	uint64_t bits = branch_bits(branch);
	size_t type = bits >> TYPE_SHIFT & TYPE_MASK;
	const char *name = type == TYPE_EXTENDED
				   ? extended_type_names[bits >> EXTENDED_TYPE_SHIFT & TYPE_MASK]
				   : type_names[type];

	return (struct branch_flags){
		.mispredicted = bits & 1,
		.predicted = bits >> 1 & 1,
		.in_transaction = bits >> 2 & 1,
		.aborted = bits >> 3 & 1,
		.cycles = (uint16_t)(bits >> CYCLES_SHIFT),
		.type = name ? name : "",
	};
}

struct stack_address address_in_any_space(const struct resolved_sample *resolved, uint64_t address)
{
	bool in_kernel = !space_find(resolved->user_space, address) &&
			 space_find(resolved->moment.kernel, address);

	return (struct stack_address){ .address = address, .in_kernel = in_kernel };
}
