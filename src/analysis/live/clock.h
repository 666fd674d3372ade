/* The clock that the recorder asks the kernel to stamp its records with. */
#pragma once

#include "base/clock.h"

/* `clock_offset` is clock_namespace_offset(0), as the plan and the live stage keep it. A mere
 * duration needs only clock_read(CLOCK_MONOTONIC). */
static inline uint64_t record_clock_now(int64_t clock_offset)
{
	return clock_read_kernels(clock_offset);
}
