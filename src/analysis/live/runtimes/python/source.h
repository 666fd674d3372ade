/* What reads Python's frames at the instant of each sample. The recorder provides it, and the live
 * stage tells it which processes are Python's. */
#pragma once

#include "analysis/live/runtimes/python/inbox.h"

struct python_target {
	struct python_process process;
	int32_t pid;
	int32_t tid; /* any thread of it that may still live */
	uint64_t code; /* an address in the interpreter's code */
};

/* Both calls come from the live stage's thread. */
struct python_source {
	struct python_inbox inbox;
	struct error *(*follow)(struct python_source *source, const struct python_target *target);
	/* Brings the inbox up to date. */
	struct error *(*collect)(struct python_source *source);
};
