#include "base/containers/memory.h"

#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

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

void *memory_resize(void *memory, size_t size)
{
	char *resized = realloc(memory, size);
	size_t page = (size_t)getpagesize();
	size_t lead = (uintptr_t)resized % page;

	/* All of its pages, or the mapping is split and the next realloc() must copy. */
	if (resized && size >= 2 * HUGE_PAGE)
		madvise(resized - lead, lead + malloc_usable_size(resized), MADV_HUGEPAGE);
	return resized;
}
