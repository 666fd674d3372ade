/* For the tests of the public API that need the real kernel's events. */
#pragma once

#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "support/test.h"

/* Asks the kernel itself, so that a broken recorder cannot pass for a refusing kernel. */
static inline void skip_unless_sampling(void)
{
	struct perf_event_attr attr = { PERF_TYPE_SOFTWARE, sizeof(attr), .disabled = 1,
					.exclude_kernel = 1 };
	int fd = (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0UL);

	if (fd < 0)
		skip();
	close(fd);
}
