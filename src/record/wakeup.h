/* The recorder's clock, and a way to wake a thread that waits in poll(). */
#pragma once

#include <time.h>

#include "base/error.h"

/* CLOCK_MONOTONIC, which the events use too where the kernel allows. */
static inline uint64_t monotonic_now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * NS_PER_SECOND + (uint64_t)now.tv_nsec;
}

static inline struct timespec timespec_from(uint64_t nanoseconds)
{
	return (struct timespec){ .tv_sec = (time_t)(nanoseconds / NS_PER_SECOND),
				  .tv_nsec = (long)(nanoseconds % NS_PER_SECOND) };
}

/* A descriptor that is readable from wakeup_send() until wakeup_clear(). */
MUST_USE struct error *wakeup_create(int *fd);
/* Safe in a signal handler. */
void wakeup_send(int fd);
void wakeup_clear(int fd);
