/* Says why the kernel refused, and gives the command that would mend it. Call these once the
 * fallbacks are used up. They look at the machine, and change nothing. */
#pragma once

#include <sys/types.h>

#include "base/error.h"
#include "format/attr.h"

struct refused_open {
	int errno_value;
	const struct event_attr *attr;
	const char *event_name;
	pid_t pid; /* the task; 0 for ourselves or a command that we started; -1 for a whole CPU */
	int cpu; /* -1 for any */
	const char *cgroup; /* its name, if the target is one */
	bool in_group; /* it was to join a leader */
	uint64_t descriptors; /* how many the whole recording needs; 0 if unknown */
};

/* For perf_event_open. */
MUST_USE NEVER_NULL struct error *explain_refused_open(const struct refused_open *refused);
/* For the mmap of one of `rings` rings, each of `ring_bytes` without its header page. */
MUST_USE NEVER_NULL struct error *explain_refused_ring(int errno_value, size_t ring_bytes,
						       size_t rings);
/* For a hard limit that is below the `needed` descriptors. */
MUST_USE NEVER_NULL struct error *explain_descriptor_limit(uint64_t needed);
