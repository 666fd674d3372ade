/* Arrays of structs whose first member is a `uint64_t start`. */
#pragma once

#include <string.h>

#include "base/compiler.h"

/* Stable, and linear in time. False when short of memory. */
MUST_USE bool sort_by_start(void *items, size_t count, size_t item_size);

/* How many items start at or below `value`. */
static inline size_t count_up_to(const void *items, size_t count, size_t item_size, uint64_t value)
{
	size_t low = 0;

	while (count) {
		size_t half = count / 2;
		uint64_t start;

		memcpy(&start, (const char *)items + (low + half) * item_size, sizeof(start));
		low = start <= value ? low + count - half : low;
		count = half;
	}
	return low;
}

#define vector_sort_by_start(vector) \
	sort_by_start((vector)->items, (vector)->count, sizeof(*(vector)->items))

#define vector_count_up_to(vector, value) \
	count_up_to((vector)->items, (vector)->count, sizeof(*(vector)->items), value)

/* The last item that starts at or below `value`, or NULL. */
#define vector_last_up_to(vector, value)                           \
	({                                                         \
		size_t up_to_ = vector_count_up_to(vector, value); \
		up_to_ ? &(vector)->items[up_to_ - 1] : NULL;      \
	})
