#include "runtime/v8/positions.h"

enum {
	POSITION_BITS = 30,
	INLINING_BITS = 16,
	/* The first bytecodes widen the operands of the next: by two, by four, and both again for
	 * a debugger. */
	PREFIX_COUNT = 4,
};

struct v8_row v8_unpack_position(uint64_t packed)
{
	bool is_external = packed & 1; /* a line of V8's own source */

	return (struct v8_row){
		.value = is_external ? -1 : (int32_t)(packed >> 1 & ((1 << POSITION_BITS) - 1)) - 1,
		.inlining =
			(int32_t)(packed >> (1 + POSITION_BITS) & ((1 << INLINING_BITS) - 1)) - 1,
	};
}

bool v8_decode_positions(const struct v8_bytes *table, struct v8_rows *rows)
{
	struct cursor cursor = cursor_over(table->items, table->count, false);
	int64_t offset = V8_FUNCTION_ENTRY;
	uint64_t packed = 0;

	while (cursor_left(&cursor)) {
		/* Both are in zigzag form. The first one's sign only marks a statement. */
		uint64_t advance = cursor_uleb128(&cursor) >> 1, change = cursor_uleb128(&cursor);

		if (cursor.failed || advance > (uint64_t)(INT32_MAX - offset))
			break;
		offset += (int64_t)advance;
		packed += change >> 1 ^ -(change & 1);
		struct v8_row row = v8_unpack_position(packed);

		row.offset = (int32_t)offset;
		if (!vector_push(rows, row))
			return false;
	}
	return true;
}

/* 0 if it is not known. */
static size_t bytecode_size(const struct v8_layout *layout, const struct v8_bytes *bytecodes,
			    size_t at)
{
	if (at >= bytecodes->count)
		return 0;
	uint8_t first = bytecodes->items[at];

	if (first >= PREFIX_COUNT || at + 1 == bytecodes->count)
		return layout->bytecode_sizes[0][first];
	size_t size = layout->bytecode_sizes[1 + first % 2][bytecodes->items[at + 1]];

	return size ? 1 + size : 0;
}

bool v8_decode_bytecode_offsets(const struct v8_layout *layout, const struct v8_bytes *table,
				const struct v8_bytes *bytecodes, struct v8_rows *rows)
{
	struct cursor cursor = cursor_over(table->items, table->count, false);
	uint64_t offset = cursor_uleb128(&cursor); /* past the prologue */
	size_t at = 0, before = rows->count;

	while (cursor_left(&cursor) && offset <= INT32_MAX) {
		size_t size = bytecode_size(layout, bytecodes, at);

		if (!size)
			break;
		if (!vector_push(rows,
				 (struct v8_row){ (int32_t)offset, (int32_t)at, V8_NOT_INLINED }))
			return false;
		uint32_t advance = (uint32_t)cursor_uleb128(&cursor);

		offset += advance;
		at += size;
	}
	/* Unless both end together, the sizes are not this build's. */
	if (cursor_left(&cursor) || at != bytecodes->count)
		rows->count = before;
	return true;
}

const struct v8_row *v8_find_row(const struct v8_rows *rows, int64_t offset)
{
	size_t after = PARTITION_POINT(rows->count, i, rows->items[i].offset <= offset);

	return after ? &rows->items[after - 1] : NULL;
}
