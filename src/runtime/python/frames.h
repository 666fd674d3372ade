/* Reads a Python thread's frames from its process's memory, while the thread sleeps or is stopped.
 * python_key_step() and python_copy_code() then give what names each of them. */
#pragma once

#include "runtime/python/walk.h"

/* Fills `walk->stack`, but for its tid and times. Set the walk's process, thread and salt first.
 * Afterwards `walk->state` is a good `known_state` for the thread's next walk. */
void python_read_frames(const struct memory_reader *memory, struct python_walk *walk,
			uint64_t known_state);
