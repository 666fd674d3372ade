/* The Python processes that the live stage has told of, for a thread that reads them. */
#pragma once

#include <pthread.h>

#include "analysis/live/runtimes/python/source.h"

enum {
	PYTHON_TARGET_SLOTS = 1021
};

/* Start with all zeros, and initialise the mutex. */
struct python_targets {
	pthread_mutex_t mutex;
	struct python_target slots[PYTHON_TARGET_SLOTS];
	struct python_process latest; /* which a new child is likely to share */
};

void python_targets_add(struct python_targets *targets, const struct python_target *target);
/* The likeliest layout of that process, which python_is_there() must bear out. */
MUST_USE bool python_targets_guess(struct python_targets *targets, int32_t pid,
				   struct python_process *process);
