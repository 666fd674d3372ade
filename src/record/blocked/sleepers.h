/* The thread that gives stacks to the waits for which the kernel gives none: those that began
 * before the recording, and for an ordinary user all that last long enough. It reads each sleeper
 * as it lies, and puts the still into the queue. */
#pragma once

#include "proc/sleep.h"
#include "record/source/python/targets.h"
#include "record/source/ring.h"

struct sleepers;

struct thread_list {
	struct proc_thread *items;
	size_t count;
	size_t capacity;
};

/* For a plan that plan_reads_sleepers(). The thread then waits for sleepers_begin(). All must
 * outlive it. Destroy it after a failure too, if it is set. */
MUST_USE struct error *sleepers_start(const struct plan *plan, const struct rings *rings,
				      struct queue *queue, struct sleepers **sleepers);
/* Call it before the rings are closed. Harmless twice. */
void sleepers_stop(struct sleepers *sleepers);
void sleepers_destroy(struct sleepers *sleepers);

pid_t sleepers_tid(const struct sleepers *sleepers);
struct python_targets *sleepers_python(struct sleepers *sleepers);

/* `schema` describes the kernel's events, and must outlive it. */
void sleepers_begin(struct sleepers *sleepers, const struct schema *schema);
/* Once, from any thread: has those of `threads` read that are asleep. Takes over the list. */
void sleepers_read(struct sleepers *sleepers, struct thread_list *threads);

/* After the stop: gives what ended its work early, or else adds what the user should hear of. */
MUST_USE struct error *sleepers_finish(struct sleepers *sleepers, struct notices *notices);
