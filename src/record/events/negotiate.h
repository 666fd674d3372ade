/* Tries a plan on the kernel, and gives up what it refuses. */
#pragma once

#include "record/events/plan.h"

/* Trial events, all switched off. Closing the last event of a tracepoint takes tens of
 * milliseconds, so keep them until the real ones are open. All zeros is an empty list. */
struct trials {
	VECTOR(int) fds;
};

/* Leaves `plan` as the kernel takes it, with a notice for each loss that the user would see. */
MUST_USE struct error *plan_negotiate(struct plan *plan, struct trials *trials,
				      struct notices *notices);
void trials_deinit(struct trials *trials);

/* kernel_open_event(), with a descriptor that is closed on exec on any kernel. */
int plan_open_event(const struct plan *plan, const struct event_attr *attr,
		    struct event_target target);
