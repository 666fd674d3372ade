#include "base/containers/radix.h"

#include <string.h>

enum {
	FEW = 32,
	DIGIT_BITS = 8,
	DIGITS = 1 << DIGIT_BITS,
};

static void insertion_sort(struct radix_item *items, size_t count)
{
	for (size_t i = 1; i < count; i++) {
		struct radix_item item = items[i];
		size_t at = i;

		for (; at && items[at - 1].key > item.key; at--)
			items[at] = items[at - 1];
		items[at] = item;
	}
}

/* By the highest bits that differ, and then each group by the rest. */
void radix_sort(struct radix_item *items, struct radix_item *spare, size_t count)
{
	uint64_t differing = 0;

	if (count <= FEW) {
		insertion_sort(items, count);
		return;
	}
	for (size_t i = 1; i < count; i++)
		differing |= items[i].key ^ items->key;
	if (!differing)
		return;
	int shift = MAX(64 - __builtin_clzll(differing) - DIGIT_BITS, 0);
	size_t places[DIGITS + 1] = { 0 };

	for (size_t i = 0; i < count; i++)
		places[(items[i].key >> shift) % DIGITS + 1]++;
	for (size_t digit = 0; digit < DIGITS; digit++)
		places[digit + 1] += places[digit];
	for (size_t i = 0; i < count; i++)
		spare[places[(items[i].key >> shift) % DIGITS]++] = items[i];
	memcpy(items, spare, count * sizeof(*items));
	for (size_t digit = 0, start = 0; shift && digit < DIGITS; start = places[digit++])
		if (places[digit] - start > 1)
			radix_sort(items + start, spare, places[digit] - start);
}
