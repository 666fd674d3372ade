/* Reads the system's clocks. Every time and duration in perfline is in nanoseconds. */
#pragma once

#include <time.h>

#include "base/compiler.h"

static inline uint64_t clock_nanoseconds(struct timespec time)
{
	return (uint64_t)time.tv_sec * NS_PER_SECOND + (uint64_t)time.tv_nsec;
}

static inline uint64_t clock_read(clockid_t clock)
{
	struct timespec time = { 0 };

	clock_gettime(clock, &time);
	return clock_nanoseconds(time);
}

/* What the time namespace of a process adds to CLOCK_MONOTONIC; 0 if that cannot be told.
 * `pid` 0 is this process. */
int64_t clock_namespace_offset(int32_t pid);

/* CLOCK_MONOTONIC outside of all time namespaces, as the kernel stamps its records with it.
 * `own_offset` is clock_namespace_offset(0), which reads /proc, so its users keep it. */
static inline uint64_t clock_read_kernels(int64_t own_offset)
{
	return clock_read(CLOCK_MONOTONIC) - (uint64_t)own_offset;
}
