/* The state of one frame, and the copy of the stack. No read of a walk leaves that copy. */
#pragma once

#include <string.h>

#include "types/frame_rule.h"

enum {
	/* aarch64's VG, in DWARF and in samples: the length of an SVE vector, in 8 bytes. */
	VECTOR_GRANULE = 46
};

/* Registers go by their DWARF numbers. */
struct registers {
	uint64_t ip;
	uint64_t known; /* a bit for each of `values` */
	uint64_t values[FRAME_REGISTERS];
	uint64_t vector_granule; /* 0 if unknown; the same in all frames */
};

static inline bool register_get(const struct registers *registers, uint64_t number, uint64_t *value)
{
	if (number >= FRAME_REGISTERS || !(registers->known >> number & 1))
		return false;
	*value = registers->values[number];
	return true;
}

static inline void register_set(struct registers *registers, unsigned number, uint64_t value)
{
	registers->values[number] = value;
	registers->known |= UINT64_C(1) << number;
}

static inline void register_forget(struct registers *registers, unsigned number)
{
	registers->known &= ~(UINT64_C(1) << number);
}

/* A thread's stack from its stack pointer up. Every machine that we unwind is little-endian. */
struct stack_copy {
	uint64_t start;
	const uint8_t *bytes;
	uint64_t size;
	unsigned word_size;
};

static inline uint64_t stack_copy_end(const struct stack_copy *stack)
{
	return stack->start + stack->size;
}

/* `size` is at most 8. */
static inline bool stack_read_bytes(const struct stack_copy *stack, uint64_t address, unsigned size,
				    uint64_t *value)
{
	uint64_t offset = address - stack->start, bytes = 0;

	if (offset >= stack->size || stack->size - offset < size)
		return false;
	memcpy(&bytes, stack->bytes + offset, size);
	*value = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? __builtin_bswap64(bytes) : bytes;
	return true;
}

static inline bool stack_read(const struct stack_copy *stack, uint64_t address, uint64_t *value)
{
	/* With a constant size, the copy is one load. */
	return stack->word_size == 8 ? stack_read_bytes(stack, address, 8, value)
				     : stack_read_bytes(stack, address, 4, value);
}

/* What a walk found of one frame. */
struct frame {
	uint64_t ip;
	uint64_t sp;
	/* A digest of the registers that calls preserve. While a frame waits for one call to
	 * return, they cannot change. */
	uint32_t fingerprint;
	uint32_t number; /* by which a runtime knows what the frame stands for, or 0 */
	bool is_return; /* `ip` follows a call */
	uint64_t fp; /* 0 if unknown */
};
