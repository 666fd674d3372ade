/* The names that the module `threading` has for threads. They are read while the program runs, so
 * any lookup may fail, and succeed the next time. */
#pragma once

#include "base/error.h"
#include "runtime/python/layout.h"

/* The address of the dict threading._active, or 0. It stays, and is costly to find. */
uint64_t python_find_threads(const struct memory_reader *memory, const struct python_layout *layout,
			     uint64_t interpreter);

/* The name, which the caller frees, or NULL. */
MUST_USE struct error *python_thread_name(const struct memory_reader *memory,
					  const struct python_layout *layout, uint64_t threads,
					  uint64_t pthread, char **name);
