/* What was read of a thread from outside while it held still, asleep or stopped. The live stage
 * makes a sample of it, which has WIRE_MISC_STILL. One block of memory. */
#pragma once

#include "format/record.h"
#include "runtime/python/walk.h"

enum {
	STILL_REGISTERS = 24
};

struct still {
	struct origin origin; /* its time is one at which the thread held still */
	uint64_t ip;
	uint64_t regs_abi; /* as in struct sample */
	uint64_t register_mask; /* those that are known, as in attr.sample_regs_user */
	uint64_t registers[STILL_REGISTERS]; /* one for each bit of that */
	uint64_t turns; /* for proc_has_slept_on(); 0 if it was stopped */
	uint64_t misc; /* WIRE_MISC_STOPPED, or 0 */
	struct python_thread thread;
	uint32_t stack_limit; /* what the copy might have held */
	uint32_t stack_size; /* a multiple of 8 */
	uint64_t python_size; /* 0 if Python's frames were not looked for */
	/* The copy of the stack, and then what python_copy_thread() gave. */
	_Alignas(uint64_t) uint8_t bytes[];
};

static inline size_t still_size(const struct still *still)
{
	return sizeof(*still) + still->stack_size + (size_t)still->python_size;
}
