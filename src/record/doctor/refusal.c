#include "record/doctor/refusal.h"

#include <errno.h>

#include "record/doctor/advice.h"

struct error *explain_refused_open(const struct refused_open *refused)
{
	struct task_owner owner = { 0 };
	struct permissions permissions;

	permissions_read(&permissions);
	if (refused->pid > 0 && !refused->cgroup &&
	    (refused->errno_value == EACCES || refused->errno_value == EPERM))
		owner = task_owner(refused->pid);
	return advise_on_open(&permissions, &owner, refused);
}

struct error *explain_refused_ring(int errno_value, size_t ring_bytes, size_t rings)
{
	struct permissions permissions;

	permissions_read(&permissions);
	return advise_on_ring(&permissions, errno_value, ring_bytes, rings);
}

struct error *explain_descriptor_limit(uint64_t needed)
{
	struct permissions permissions;

	permissions_read(&permissions);
	return advise_on_descriptors(&permissions, needed);
}
