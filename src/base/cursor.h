/* Reads untrusted bytes in either byte order. A read past the end gives zero or NULL and sets
 * `failed` for good, so a parser reads several fields and checks once. */
#pragma once

#include <string.h>

#include "base/compiler.h"

struct cursor {
	const uint8_t *start;
	const uint8_t *at;
	const uint8_t *end;
	bool swap; /* the bytes are not in the host's order */
	bool failed;
};

#define HOST_IS_BIG_ENDIAN (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)

static inline struct cursor cursor_over(const void *bytes, size_t size, bool swap)
{
	const uint8_t *start = bytes ? bytes : (const void *)"";

	return (struct cursor){ start, start, start + size, swap, false };
}

static inline size_t cursor_left(const struct cursor *cursor)
{
	return (size_t)(cursor->end - cursor->at);
}

static inline size_t cursor_offset(const struct cursor *cursor)
{
	return (size_t)(cursor->at - cursor->start);
}

/* Nothing is left to read afterwards, and cursor_offset() stays where the failure was. */
static inline void cursor_fail(struct cursor *cursor)
{
	cursor->failed = true;
	cursor->end = cursor->at;
}

/* Steps over `size` bytes and gives their address, or NULL. */
static inline const void *cursor_bytes(struct cursor *cursor, uint64_t size)
{
	const uint8_t *bytes = cursor->at;

	if (UNLIKELY(size > cursor_left(cursor))) {
		cursor_fail(cursor);
		return NULL;
	}
	cursor->at += size;
	return bytes;
}

static inline const void *cursor_array(struct cursor *cursor, uint64_t count, size_t item_size)
{
	uint64_t size;

	if (UNLIKELY(__builtin_mul_overflow(count, (uint64_t)item_size, &size)))
		size = UINT64_MAX;
	return cursor_bytes(cursor, size);
}

/* Steps over `size` bytes and gives a cursor over them alone. */
static inline struct cursor cursor_slice(struct cursor *cursor, uint64_t size)
{
	const void *bytes = cursor_bytes(cursor, size);
	struct cursor slice = cursor_over(bytes, bytes ? (size_t)size : 0, cursor->swap);

	slice.failed = cursor->failed;
	return slice;
}

static inline uint8_t cursor_u8(struct cursor *cursor)
{
	const uint8_t *byte = cursor_bytes(cursor, 1);

	return byte ? *byte : 0;
}

#define DEFINE_CURSOR_READ(bits)                                            \
	static inline uint##bits##_t cursor_u##bits(struct cursor *cursor)  \
	{                                                                   \
		uint##bits##_t value = 0;                                   \
		const void *bytes = cursor_bytes(cursor, sizeof(value));    \
		if (LIKELY(bytes))                                          \
			memcpy(&value, bytes, sizeof(value));               \
		return cursor->swap ? __builtin_bswap##bits(value) : value; \
	}

/* cursor_u16(), cursor_u32() and cursor_u64() */
DEFINE_CURSOR_READ(16)
DEFINE_CURSOR_READ(32)
DEFINE_CURSOR_READ(64)

uint64_t cursor_uleb128(struct cursor *cursor);
int64_t cursor_sleb128(struct cursor *cursor);
/* A string whose NUL lies within the bytes, or NULL. */
const char *cursor_string(struct cursor *cursor);
void cursor_seek(struct cursor *cursor, uint64_t offset);
