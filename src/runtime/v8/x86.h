/* What we know of the instructions that V8 emits for x86-64. */
#pragma once

#include "runtime/v8/positions.h"

enum {
	V8_HAS_FRAME = -1,
	V8_X86_EXIT_SIZE = 4, /* of a call of the deoptimiser */
};

/* Appends rows that tell where compiled code runs without a frame of its own. A row's value is
 * the number of words between the stack pointer and the return address, or V8_HAS_FRAME. False
 * when short of memory. */
MUST_USE bool v8_x86_find_frameless(const struct v8_bytes *code, bool is_baseline,
				    struct v8_rows *rows);

/* Whether the bytes at `at` would be a jump with a distance of 32 bits. */
MUST_USE bool v8_x86_jump_at(const struct v8_bytes *code, size_t at, size_t *end, int64_t *target);

/* The DWARF number of what V8 calls register `number`. */
unsigned v8_x86_register(int32_t number);
