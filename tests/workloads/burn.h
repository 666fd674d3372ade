/* For workloads. BURNER(name) defines name(ms), which uses that much of its thread's CPU time. */
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define MUST(condition)                     \
	do {                                \
		if (!(condition)) {         \
			perror(#condition); \
			exit(99);           \
		}                           \
	} while (0)

static inline long long thread_cpu_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000000000LL + now.tv_nsec;
}

#define BURNER(name)                                              \
	__attribute__((noipa)) void name(long ms)                 \
	{                                                         \
		long long end = thread_cpu_ns() + ms * 1000000LL; \
		while (thread_cpu_ns() < end)                     \
			for (int turn = 0; turn < 400000; turn++) \
				__asm__ volatile("");             \
	}

/* No workload outlives a test that has gone wrong. */
__attribute__((constructor)) static void end_in_time(void)
{
	alarm(120);
}
