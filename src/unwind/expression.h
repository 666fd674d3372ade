/* The DWARF expressions of unwind tables: those of signal frames, PLTs and realigned stacks. */
#pragma once

#include "unwind/frame.h"

enum evaluation {
	EVALUATED,
	EVALUATION_FAILED,
	EVALUATION_PAST_COPY, /* it read the stack outside the copy; `*result` is that address */
};

/* `initial` starts on the expression's stack, unless it is NULL. */
enum evaluation expression_evaluate(const struct recovery *recovery,
				    const struct registers *registers,
				    const struct stack_copy *stack, const uint64_t *initial,
				    uint64_t *result);
