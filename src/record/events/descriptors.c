#include "record/events/descriptors.h"

#include <errno.h>
#include <sys/resource.h>

#include "record/doctor/refusal.h"

bool descriptors_are_allowed(uint64_t needed)
{
	struct rlimit limits;

	return !getrlimit(RLIMIT_NOFILE, &limits) && needed <= limits.rlim_max;
}

struct error *descriptors_reserve(uint64_t needed, uint64_t *limit)
{
	struct rlimit limits;

	if (getrlimit(RLIMIT_NOFILE, &limits))
		return error_from_errno(errno, "cannot read the limit on open files");
	if (needed > limits.rlim_max)
		return explain_descriptor_limit(needed);
	/* The objects may take a quarter of whatever the limit is. */
	if (2 * needed > limits.rlim_cur) {
		limits.rlim_cur = MIN(limits.rlim_max, 4 * needed);
		if (setrlimit(RLIMIT_NOFILE, &limits))
			return explain_descriptor_limit(needed);
	}
	*limit = limits.rlim_cur;
	return NULL;
}
