/* --filter: a condition on a tracepoint's fields, which the kernel tests before it samples. */
#pragma once

#include "record/events/events.h"

/* Gives the condition to the choices from `first` on, beside any that they have already. */
MUST_USE struct error *events_add_filter(struct event_choices *choices, size_t first,
					 const char *condition);

/* Gives it to an open event. False sets errno. */
MUST_USE bool event_set_filter(int fd, const char *condition);
/* The error for that. */
MUST_USE struct error *event_filter_refused(int errno_value, const struct event_choice *choice);
