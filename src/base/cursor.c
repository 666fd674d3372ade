#include "base/cursor.h"

static uint64_t read_leb128(struct cursor *cursor, bool is_signed)
{
	uint64_t value = 0;

	for (unsigned shift = 0; shift < 70 && cursor->at < cursor->end; shift += 7) {
		uint8_t byte = *cursor->at++;

		value |= (uint64_t)(byte & 0x7f) << shift;
		if (byte & 0x80)
			continue;
		if (is_signed && byte & 0x40 && shift + 7 < 64)
			value |= UINT64_MAX << (shift + 7);
		return value;
	}
	cursor_fail(cursor);
	return 0;
}

uint64_t cursor_uleb128(struct cursor *cursor)
{
	return read_leb128(cursor, false);
}

int64_t cursor_sleb128(struct cursor *cursor)
{
	return (int64_t)read_leb128(cursor, true);
}

const char *cursor_string(struct cursor *cursor)
{
	return cursor_bytes(cursor, strnlen((const char *)cursor->at, cursor_left(cursor)) + 1);
}

void cursor_seek(struct cursor *cursor, uint64_t offset)
{
	if (cursor->failed || offset > (uint64_t)(cursor->end - cursor->start))
		cursor_fail(cursor);
	else
		cursor->at = cursor->start + offset;
}
