/* Takes snapshots of threads from outside, and holds them until the live stage collects them. One
 * thread takes them, and never waits for the live stage, since a target may be stopped meanwhile.
 */
#pragma once

#include "analysis/live/runtimes/python/inbox.h"
#include "runtime/python/walk.h"

struct python_capture;

MUST_USE struct error *python_capture_create(struct python_capture **capture);
void python_capture_destroy(struct python_capture *capture);

/* Whether the thread's memory is that of `process`. */
bool python_capture_recognises(struct python_capture *capture, pid_t tid,
			       const struct python_process *process);

struct capture_request {
	pid_t pid;
	pid_t tid;
	const struct python_process *process;
	struct python_thread thread;
	uint64_t *known_state; /* see python_read_frames(); updated */
	uint64_t time;
};

/* Reads what cannot wait. The thread must hold still during the call. */
MUST_USE struct error *python_capture_begin(struct python_capture *capture,
					    const struct capture_request *request);
/* Reads the rest, and keeps the snapshot. The thread may be running again. `stop` may be NULL. */
MUST_USE struct error *python_capture_finish(struct python_capture *capture,
					     const struct python_stop *stop);

/* From another thread. */
MUST_USE struct error *python_capture_collect(struct python_capture *capture,
					      struct python_inbox *inbox);
