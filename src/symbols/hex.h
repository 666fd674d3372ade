/* Reads the addresses in kallsyms and in perf maps, of which there are too many for strtoull(). */
#pragma once

#include "base/compiler.h"

/* Steps over 1 to 16 hexadecimal digits. False if there are none, or more. */
static inline bool read_hex(const char **text, uint64_t *number)
{
	/* One more than each digit's value. */
	static const uint8_t digits[256] = {
		['0'] = 1, 2,  3,  4,  5,  6,	       7,  8,  9,  10, ['A'] = 11,
		12,	   13, 14, 15, 16, ['a'] = 11, 12, 13, 14, 15, 16,
	};
	const char *start = *text;
	const char *at = start;
	uint64_t value = 0;

	for (unsigned digit; (digit = digits[(uint8_t)*at]); at++)
		value = value << 4 | (digit - 1);
	*text = at;
	*number = value;
	return at > start && at - start <= 16;
}
