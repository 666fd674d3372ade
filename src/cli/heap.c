#include "cli/heap.h"

#include <malloc.h>
#include <stdlib.h>
#include <sys/resource.h>

#include "base/containers/memory.h"
#include "base/workers.h"

#ifdef __GLIBC__

enum {
	/* What is freed in here stays resident, so this bounds the cost in memory. */
	RESERVE = 64 * MIB,
	/* Once that is used up, a larger block is mapped alone, and grows without a copy. */
	LARGEST_IN_HEAP = 4 * MIB,
	GROWTH = 8 * MIB,
	/* More would wait for its lock, and keep heaps of their own in small pages. */
	MOST_THREADS_ON_ONE_HEAP = 4,
	GLIBC_MMAP_MAX = 65536,
};

static bool is_limited(int resource)
{
	struct rlimit limit;

	return getrlimit(resource, &limit) || limit.rlim_cur != RLIM_INFINITY;
}

void heap_prepare_for_reading(unsigned threads)
{
	static bool is_prepared;

	if (is_prepared || is_limited(RLIMIT_AS) || is_limited(RLIMIT_DATA) ||
	    !mallopt(M_MMAP_MAX, 0))
		return;
	is_prepared = true;
	/* Once freed, it is the top of the heap, and its pages keep their advice. */
	AUTO_FREE void *reserve = memory_large(RESERVE);

	mallopt(M_MMAP_MAX, GLIBC_MMAP_MAX);
	if (!reserve)
		return;
	mallopt(M_TRIM_THRESHOLD, 2 * RESERVE);
	mallopt(M_MMAP_THRESHOLD, LARGEST_IN_HEAP);
	mallopt(M_TOP_PAD, GROWTH);
	if (workers_count(threads) <= MOST_THREADS_ON_ONE_HEAP)
		mallopt(M_ARENA_MAX, 1);
}

#else

void heap_prepare_for_reading(UNUSED unsigned threads)
{
}

#endif
