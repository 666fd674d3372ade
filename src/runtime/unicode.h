/* The runtimes' strings as UTF-8. What is no character, or a NUL, becomes U+FFFD. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
	UTF8_LONGEST = 4
};

/* Joins `*point` with the unit after it, if the two are a surrogate pair of UTF-16. */
static inline bool utf16_join(uint32_t *point, uint32_t next)
{
	if (*point >> 10 != 0xd800 >> 10 || next >> 10 != 0xdc00 >> 10)
		return false;
	*point = 0x10000 + ((*point & 0x3ff) << 10 | (next & 0x3ff));
	return true;
}

/* Gives the new end. */
static inline char *utf8_append(char *end, uint32_t point)
{
	static const uint8_t leads[] = { 0, 0xc0, 0xe0, 0xf0 };

	if (!point || point > 0x10ffff || point >> 11 == 0xd800 >> 11)
		point = 0xfffd;
	unsigned more = (point >= 0x80) + (point >= 0x800) + (point >= 0x10000);

	*end++ = (char)(leads[more] | point >> 6 * more);
	while (more--)
		*end++ = (char)(0x80 | (point >> 6 * more & 0x3f));
	return end;
}
