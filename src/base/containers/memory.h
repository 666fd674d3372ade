/* Large blocks, on huge pages where the kernel gives them: one fault in place of 512, and far
 * fewer misses of the TLB in a large table. Free them with free(). */
#pragma once

#include "base/compiler.h"

MUST_USE void *memory_large(size_t size);
MUST_USE void *memory_large_zeroed(size_t count, size_t size);
/* The first address in a block at which a line of the cache begins. An entry of a table that lies
 * across two lines waits for memory twice. Make the block CACHE_LINE larger. */
static inline void *memory_first_line(void *block)
{
	return (char *)block + -(uintptr_t)block % CACHE_LINE;
}

/* As realloc(). */
MUST_USE void *memory_resize(void *memory, size_t size);
