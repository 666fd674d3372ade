/* Sorts numbered things by a key of 64 bits, without comparing them. For a longer key, sort each
 * run of equals again by its next word. */
#pragma once

#include "base/compiler.h"

struct radix_item {
	uint64_t key;
	size_t index;
};

/* Stable. `spare` has room for as many. */
void radix_sort(struct radix_item *items, struct radix_item *spare, size_t count);

/* How many items have the key of the first, before another comes. */
static inline size_t radix_run(const struct radix_item *items, size_t count)
{
	size_t length = 1;

	while (length < count && items[length].key == items->key)
		length++;
	return length;
}
