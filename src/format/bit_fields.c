#include "format/bit_fields.h"

/* `widths` has, at the first bit of each field, its width if that is more than one. */
static uint64_t reorder(uint64_t word, const uint8_t widths[64], enum bit_order order)
{
	uint64_t result = 0;

	for (unsigned low = 0, width; low < 64; low += width) {
		width = MAX(widths[low], 1);
		unsigned high = 64 - low - width;
		uint64_t mask = (UINT64_C(1) << width) - 1;

		if (order == BITS_TO_BIG_ENDIAN)
			result |= (word >> low & mask) << high;
		else
			result |= (word >> high & mask) << low;
	}
	return result;
}

uint64_t reorder_attr_flags(uint64_t flags, enum bit_order order)
{
	static const uint8_t precise_ip[64] = { [15] = 2 };

	return reorder(flags, precise_ip, order);
}

uint64_t reorder_branch_flags(uint64_t flags, enum bit_order order)
{
	/* cycles, type, speculation, new type and privilege */
	static const uint8_t widths[64] = { [4] = 16, [20] = 4, [24] = 2, [26] = 4, [30] = 3 };

	return reorder(flags, widths, order);
}
