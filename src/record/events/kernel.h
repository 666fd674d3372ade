/* The system call that opens events, behind a pointer so that a test can stand in for a kernel. */
#pragma once

#include <sys/types.h>

#include "format/attr.h"

/* The PERF_FLAG_ bits of perf_event_open(2). */
enum open_flag {
	OPEN_NO_GROUP = 1 << 0,
	OPEN_OUTPUT = 1 << 1,
	OPEN_CGROUP = 1 << 2,
	OPEN_CLOSE_ON_EXEC = 1 << 3,
};

/* The PERF_FORMAT_ bits of `read_format`. */
enum read_field {
	READ_FIELD_ID = 1 << 2,
	READ_FIELD_GROUP = 1 << 3,
	READ_FIELD_LOST = 1 << 4,
};

struct event_target {
	pid_t task; /* a tid, -1 for all, or a cgroup's descriptor */
	int cpu;
	int group_fd; /* -1 for none */
	unsigned long flags;
};

struct kernel {
	/* As perf_event_open(2): a descriptor, or -1 and errno. Safe on several threads. */
	int (*open_event)(void *context, const struct event_attr *attr,
			  const struct event_target *target);
	void *context;
};

/* A NULL `kernel` is the real one. */
int kernel_open_event(const struct kernel *kernel, const struct event_attr *attr,
		      const struct event_target *target);
