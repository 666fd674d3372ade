/* Why a stack has no more frames. Recordings store these numbers: add only at the end. */
#pragma once

enum stack_end {
	STACK_END_UNKNOWN, /* walked by frame pointers, which leave no sign; or no stack at all */
	STACK_END_ROOT, /* it reached its thread's start */
	/* Deeper than the copy, and completed from the thread's other samples. */
	STACK_END_COMPLETED,
	STACK_END_COPY_EXHAUSTED, /* deeper than the copy */
	STACK_END_DEPTH_LIMIT,
	STACK_END_NO_RULE, /* code with neither unwind tables nor a usable frame pointer */
	STACK_END_NO_MAPPING, /* a return address in no known mapping */
	STACK_END_BAD_FRAME, /* the rules gave a frame that cannot be right */
	STACK_END_NO_COPY, /* the kernel could not copy the stack, as inside execve or exit */
	STACK_END_OTHER_STACK, /* it goes on in another stack, as below a handler on sigaltstack */
	STACK_END_NO_FILE, /* in code whose file, and so its tables, could not be had */
	STACK_END_NO_REGISTER, /* of a sleeping thread, for want of one that /proc does not give */
	STACK_END_COUNT,
};

static inline int stack_end_is_cut(enum stack_end end)
{
	return end >= STACK_END_COPY_EXHAUSTED;
}
