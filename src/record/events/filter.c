#include "record/events/filter.h"

#include <linux/perf_event.h>
#include <sys/ioctl.h>

#include "format/wire.h"

struct error *events_add_filter(struct event_choices *choices, size_t first, const char *condition)
{
	for (size_t index = first; index < choices->list.count; index++) {
		struct event_choice *choice = &choices->list.items[index];

		if (choice->attr.type != WIRE_TYPE_TRACEPOINT)
			return error_with_remedy(
				error_new(ERROR_ARGUMENT,
					  "%s is no tracepoint, and takes no filter", choice->name),
				"A filter is for all events of the -e before it.");
		TRY_ALLOC(choice->filter = choice->filter
						   ? arena_printf(&choices->arena, "(%s) && (%s)",
								  choice->filter, condition)
						   : condition);
	}
	return NULL;
}

bool event_set_filter(int fd, const char *condition)
{
	return !ioctl(fd, PERF_EVENT_IOC_SET_FILTER, condition);
}

struct error *event_filter_refused(int errno_value, const struct event_choice *choice)
{
	return error_with_remedy(
		error_from_errno(errno_value, "the kernel refuses the filter \"%s\" for %s",
				 choice->filter, choice->name),
		"Compare fields of the event, as in 'prev_pid != 0 && next_comm ~ \"java*\"'. Its "
		"file `format` in tracefs names them.");
}
