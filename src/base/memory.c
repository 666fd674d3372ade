#include "base/memory.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define HUGE_PAGE (2 * MIB)

void *memory_large(size_t size)
{
	void *memory;

	if (size < HUGE_PAGE)
		return malloc(MAX(size, 1));
	if (posix_memalign(&memory, HUGE_PAGE, size))
		return NULL;
	madvise(memory, size / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
	return memory;
}

void *memory_large_zeroed(size_t count, size_t size)
{
	size_t total;

	if (__builtin_mul_overflow(count, size, &total))
		return NULL;
	void *memory = memory_large(total);

	return memory ? memset(memory, 0, total) : NULL;
}
