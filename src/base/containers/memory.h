/* Large blocks, on huge pages where the kernel gives them: one fault in place of 512, and far
 * fewer misses of the TLB in a large table. Free them with free(). */
#pragma once

#include "base/compiler.h"

MUST_USE void *memory_large(size_t size);
MUST_USE void *memory_large_zeroed(size_t count, size_t size);
/* As realloc(). */
MUST_USE void *memory_resize(void *memory, size_t size);
