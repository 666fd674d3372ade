/* The threads that empty the rings into the queue, and do nothing else. */
#pragma once

#include "record/source/ring.h"

struct drain;

/* The rings and the queue must outlive it. `chases_execs` spends CPU time to catch the arguments
 * and the files of programs that live for only a few milliseconds. */
MUST_USE struct error *drain_start(struct rings *rings, struct queue *queue, bool chases_execs,
				   struct drain **drain);
/* Ends the threads, and empties every ring one last time. */
void drain_destroy(struct drain *drain);

/* From now on, samples are thinned while the queue is over half full. `schema` is the kernel's, and
 * must hold still. */
void drain_allow_thinning(struct drain *drain, const struct schema *schema);

/* Tells of tasks that ran before the start. The rings tell of the others. */
void drain_expect_tasks(struct drain *drain, size_t count);

/* On return, the queue has all that the kernel wrote before the call, if it has room for it. */
void drain_now(struct drain *drain);
MUST_USE bool drain_list_threads(const struct drain *drain, struct pid_list *tids);
