#include "symbols/sorted.h"

#include "base/cleanup.h"

static uint64_t start_of(const char *item)
{
	uint64_t start;

	memcpy(&start, item, sizeof(start));
	return start;
}

/* The bits in which the starts differ, or 0 if they are in order already. */
static uint64_t bits_to_sort(const char *items, size_t count, size_t item_size)
{
	uint64_t differing = 0;
	bool in_order = true;

	for (size_t i = 1; i < count; i++) {
		uint64_t before = start_of(items + (i - 1) * item_size);
		uint64_t start = start_of(items + i * item_size);

		differing |= before ^ start;
		in_order &= before <= start;
	}
	return in_order ? 0 : differing;
}

static void sort_by_byte(char *to, const char *from, size_t count, size_t item_size, unsigned shift)
{
	size_t places[256] = { 0 };
	size_t total = 0;

	for (size_t i = 0; i < count; i++)
		places[(uint8_t)(start_of(from + i * item_size) >> shift)]++;
	for (size_t byte = 0; byte < ARRAY_SIZE(places); byte++) {
		size_t here = places[byte];

		places[byte] = total;
		total += here;
	}
	for (size_t i = 0; i < count; i++) {
		const char *item = from + i * item_size;

		memcpy(to + places[(uint8_t)(start_of(item) >> shift)]++ * item_size, item,
		       item_size);
	}
}

bool sort_by_start(void *items, size_t count, size_t item_size)
{
	uint64_t differing = bits_to_sort(items, count, item_size);

	if (!differing)
		return true;
	AUTO_FREE char *spare = reallocarray(NULL, count, item_size);
	char *from = items;
	char *to = spare;

	if (!spare)
		return false;
	for (unsigned shift = 0; shift < 64; shift += 8) {
		if (!(uint8_t)(differing >> shift))
			continue;
		char *sorted = to;

		sort_by_byte(to, from, count, item_size, shift);
		to = from;
		from = sorted;
	}
	if (from != items)
		memcpy(items, from, count * item_size);
	return true;
}
