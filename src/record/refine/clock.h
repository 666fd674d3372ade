/* The clock that the recorder asks the kernel to stamp its records with. */
#pragma once

#include <time.h>

#include "base/compiler.h"

static inline uint64_t record_clock_now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * NS_PER_SECOND + (uint64_t)now.tv_nsec;
}
