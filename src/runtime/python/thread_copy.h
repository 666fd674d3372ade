/* Copies a thread's frames together with every code object that they need, so that the copy stands
 * alone. The thread must hold still. */
#pragma once

#include "base/containers/map.h"
#include "base/output.h"
#include "runtime/python/walk.h"

/* All zeros is ready for use. */
struct python_copier {
	struct python_walk walk;
	struct python_code_copy code;
	struct map copied; /* the keys of this thread's code objects */
};

void python_copier_deinit(struct python_copier *copier);

/* Appends messages to an output to memory: the code objects, and last the stack. Threads are found
 * fastest when taken from the newest to the oldest. A lack of memory sticks in the output. */
void python_copy_thread(struct python_copier *copier, const struct memory_reader *memory,
			const struct python_process *process, int32_t pid,
			struct python_thread thread, struct output *messages);

/* Steps over one of those, from `*at` before `end`. NULL at the end. */
const void *python_next_message(const uint8_t **at, const uint8_t *end, size_t *size);
