/* The kernel tells of a mapping or a rename only through the events of the thread that made it. So
 * with -t, the other threads of the process get an event that never samples, and of what it says,
 * only that is kept which concerns the targets. */
#pragma once

#include "record/target/attach.h"

/* Call it once the targets are covered, and before /proc is read. */
MUST_USE struct error *sibling_threads_watch(const struct attach *attach, struct notices *notices);

/* Takes the rest out of `batch`. `pids` are the targets' processes. */
void sibling_threads_sift(const struct plan *plan, const struct schema *schema,
			  const struct pid_list *pids, struct batch *batch);
