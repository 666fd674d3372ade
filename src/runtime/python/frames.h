/* Reads a Python thread's frames from its process's memory, in two stages, so that the thread need
 * hold still only for the first. A thread that sleeps needs no stop at all. */
#pragma once

#include "base/error.h"
#include "runtime/python/walk.h"

/* Fills `walk->stack`, but for its tid and times. Set the walk's process, thread and salt first.
 * Afterwards `walk->state` is a good `known_state` for the thread's next walk. */
void python_read_frames(const struct memory_reader *memory, struct python_walk *walk,
			uint64_t known_state);

struct python_code_sink {
	bool (*has)(void *context, uint64_t key);
	struct error *(*add)(void *context, const struct python_code_copy *copy, size_t size);
	void *context;
};

/* Gives those frames their keys and offsets, and `sink` the code objects that it lacks. */
MUST_USE struct error *python_read_codes(const struct memory_reader *memory,
					 struct python_walk *walk,
					 const struct python_code_sink *sink);
