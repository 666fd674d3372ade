/* The registers in a sample. Those of the interrupt are rarely wanted, so decoding skips them. */
#pragma once

#include "format/record.h"

struct sampled_registers {
	uint64_t abi; /* 0: there are none; 1: 32-bit; 2: 64-bit */
	uint64_t mask;
	const uint64_t *values; /* one for each bit of the mask, lowest first */
};

static inline struct sampled_registers sample_user_registers(const struct sample *sample)
{
	return (struct sampled_registers){ sample->regs_abi,
					   sample->origin.event->attr.sample_regs_user,
					   sample->regs };
}

/* Of a sample that has been decoded from `raw`. None if it is too short to hold them. */
struct sampled_registers sample_interrupt_registers(const struct sample *sample,
						    const struct raw_record *raw);
