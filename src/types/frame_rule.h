/* How to get from one frame to its caller: a row of DWARF's call frame information. Registers go by
 * their DWARF numbers. The CFA is the stack pointer as it was before the call. */
#pragma once

#include "base/compiler.h"

enum {
	/* Higher numbers are vector and status registers, which no walk needs. */
	FRAME_REGISTERS = 33
};

enum recovery_kind {
	RECOVER_SAME, /* the callee left it alone */
	RECOVER_UNDEFINED,
	RECOVER_AT_OFFSET, /* it is stored at CFA + offset */
	RECOVER_IS_OFFSET, /* it is CFA + offset */
	RECOVER_IN_REGISTER, /* it is register `base` + offset */
	RECOVER_AT_EXPRESSION,
	RECOVER_IS_EXPRESSION,
};

/* Has no padding, so that equal rules have equal bytes. */
struct recovery {
	const uint8_t *expression; /* lives as long as the object */
	int32_t offset; /* or the expression's size */
	uint8_t kind;
	uint8_t target; /* the register that is recovered */
	uint16_t base;
};

struct frame_rule {
	struct recovery cfa; /* RECOVER_IN_REGISTER or RECOVER_IS_EXPRESSION */
	uint16_t count;
	uint16_t return_register;
	uint8_t is_signal_frame; /* the caller was interrupted, and made no call */
	uint8_t is_outermost;
	uint8_t switches_stack; /* its caller may be on another, so the rest may not hold */
	uint8_t keeps_frame_pointer; /* as do all functions that its compiler makes */
	struct recovery registers[FRAME_REGISTERS]; /* `count` of them, and none RECOVER_SAME */
};

/* A copy of this many bytes is a whole rule. */
static inline size_t frame_rule_size(const struct frame_rule *rule)
{
	return offsetof(struct frame_rule, registers) + rule->count * sizeof(struct recovery);
}

/* Starts a rule in which the CFA is a register plus an offset, and nothing has been saved. */
static inline void frame_rule_begin(struct frame_rule *rule, unsigned cfa_register,
				    int32_t cfa_offset, unsigned return_register)
{
	rule->cfa = (struct recovery){ NULL, cfa_offset, RECOVER_IN_REGISTER, 0, cfa_register };
	rule->return_register = return_register;
	rule->count = rule->is_signal_frame = rule->is_outermost = 0;
	rule->switches_stack = rule->keeps_frame_pointer = 0;
}

static inline void frame_rule_save(struct frame_rule *rule, unsigned target, int32_t offset)
{
	rule->registers[rule->count++] =
		(struct recovery){ NULL, offset, RECOVER_AT_OFFSET, target };
}
