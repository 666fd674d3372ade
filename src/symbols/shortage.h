/* Notes a shortage of memory in code that has no error to return, such as a table that loads at
 * first use. Whatever fails to allocate, in a library too, leaves ENOMEM in errno. So a call that
 * may overwrite errno within a watch needs a watch of its own, which hands ENOMEM outwards. */
#pragma once

#include <errno.h>
#include <stdatomic.h>

#include "base/cleanup.h"

struct shortage_watch {
	atomic_bool *ran_short;
	int outer_errno;
};

static inline void shortage_watch_end(const struct shortage_watch *watch)
{
	if (errno != ENOMEM)
		errno = watch->outer_errno;
	else if (watch->ran_short)
		*watch->ran_short = true;
}

/* Sets `*flag`, unless that is NULL, if memory runs short before the end of the scope. */
#define WATCH_SHORTAGE(flag)                                                        \
	CLEANUP(shortage_watch_end) struct shortage_watch watch_ = { flag, errno }; \
	errno = 0
