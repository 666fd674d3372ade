/* What a command leaves running when it exits, such as a daemon. The live stage's model knows them,
 * whichever way they are sampled. */
#pragma once

#include <stdatomic.h>

#include "analysis/live/stage.h"

/* Start with all zeros. */
struct survivors {
	atomic_bool are_awaited; /* set it once the command has exited */
	atomic_bool have_ended;
	int wakeup_fd;
	uint64_t unseen_since; /* when the system first knew none of them; or 0 */
};

/* Has the stage set `have_ended`, and then wake `wakeup_fd`. */
MUST_USE struct error *survivors_watch(struct survivors *survivors, struct live_stage *stage,
				       int wakeup_fd);
/* Names those that still run, once the stage has finished. */
MUST_USE struct error *survivors_tell(const struct live_stage *stage, bool were_followed,
				      struct notices *notices);
