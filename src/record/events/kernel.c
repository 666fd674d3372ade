#include "record/events/kernel.h"

#include <sys/syscall.h>
#include <unistd.h>

int kernel_open_event(const struct kernel *kernel, const struct event_attr *attr,
		      const struct event_target *target)
{
	uint64_t wire[ATTR_WIRE_MAX / sizeof(uint64_t)] = { 0 };

	if (kernel)
		return kernel->open_event(kernel->context, attr, target);
	attr_encode(attr, wire, attr_wire_size(attr));
	return (int)syscall(SYS_perf_event_open, wire, target->task, target->cpu, target->group_fd,
			    target->flags);
}
