/* The clock that the recorder asks the kernel to stamp its records with. */
#pragma once

#include "base/clock.h"

static inline uint64_t record_clock_now(void)
{
	return clock_read_kernels();
}
