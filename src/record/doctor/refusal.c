#include "record/doctor/refusal.h"

#include <errno.h>

#include "record/doctor/advice.h"

struct error *explain_refused_open(const struct refused_open *refused)
{
	struct task_owner owner = { 0 };
	struct standing standing;

	standing_read(&standing);
	if (refused->pid > 0 && !refused->cgroup &&
	    (refused->errno_value == EACCES || refused->errno_value == EPERM))
		owner = task_owner(refused->pid);
	return advise_on_open(&standing, &owner, refused);
}

struct error *explain_refused_ring(int errno_value, size_t ring_bytes, size_t rings)
{
	struct standing standing;

	standing_read(&standing);
	return advise_on_ring(&standing, errno_value, ring_bytes, rings);
}

struct error *explain_descriptor_limit(uint64_t needed)
{
	struct standing standing;

	standing_read(&standing);
	return advise_on_descriptors(&standing, needed);
}
