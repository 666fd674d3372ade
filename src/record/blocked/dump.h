/* Takes the stack of every thread of a running process, once. It opens no event. A thread that
 * sleeps is read as it lies, and one that runs is stopped for the reading. */
#pragma once

#include <sys/types.h>

#include "analysis/live/thread_dump.h"

struct dump_options {
	pid_t pid; /* or any thread of the process */
	bool no_stops; /* leaves running threads without a stack */
	bool no_runtime_frames;
};

/* While this process is suspended, a thread that it has stopped stays so. `dump` needs
 * thread_dump_deinit() after a failure too. */
MUST_USE struct error *dump_threads(const struct dump_options *options, struct thread_dump *dump);
