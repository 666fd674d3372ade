#include "runtime/v8/maglev.h"

#include "runtime/v8/x86.h"

enum {
	/* An exit has four relocations, whose modes follow each other: the position, the inlining,
	 * the reason and the exit's number. Each is a mode, a distance, and its data. */
	INLINING_AT = 6,
	REASON_AT = 12,
	NUMBER_AT = 15,
	EXIT_RELOCATIONS_SIZE = 21,
	MODE_TAG = 3,
	NEXT_MODE = 4,

	SAFEPOINT_HEADER_SIZE = 16,
};

/* Relocations are written from the end of their array towards its start. */
static uint8_t relocation_byte(const struct v8_bytes *bytes, size_t at)
{
	return bytes->items[bytes->count - 1 - at];
}

static int32_t relocation_data(const struct v8_bytes *bytes, size_t at)
{
	uint32_t data = 0;

	for (unsigned i = 0; i < sizeof(data); i++)
		data |= (uint32_t)relocation_byte(bytes, at + 2 + i) << 8 * i;
	return (int32_t)data;
}

static bool starts_exit(const struct v8_bytes *bytes, size_t at)
{
	static const uint8_t others[] = { INLINING_AT, REASON_AT, NUMBER_AT };
	unsigned mode = relocation_byte(bytes, at);

	for (unsigned i = 0; i < ARRAY_SIZE(others); i++)
		if (relocation_byte(bytes, at + others[i]) != mode + (i + 1) * NEXT_MODE ||
		    relocation_byte(bytes, at + others[i] + 1))
			return false;
	return mode % NEXT_MODE == MODE_TAG;
}

/* The numbers of the modes change with each version, so the four are found by their shape. */
static bool find_exits(const struct v8_maglev_code *code, struct v8_rows *exits)
{
	const struct v8_bytes *bytes = code->relocations;

	for (size_t at = 0; at + EXIT_RELOCATIONS_SIZE <= bytes->count; at++) {
		if (!starts_exit(bytes, at))
			continue;
		int64_t number = relocation_data(bytes, at + NUMBER_AT);
		int64_t offset = code->exits + number * V8_X86_EXIT_SIZE;

		if (number < 0 || offset >= (int64_t)code->instructions->count ||
		    (exits->count && offset <= vector_last(exits)->offset))
			continue;
		if (!vector_push(exits,
				 (struct v8_row){ (int32_t)offset, relocation_data(bytes, at),
						  relocation_data(bytes, at + INLINING_AT) }))
			return false;
	}
	return true;
}

/* An instruction that ends before `end` leads to `target`, which may be an exit. */
static bool add_point(const struct v8_rows *exits, uint32_t end, int64_t target,
		      struct v8_rows *points)
{
	const struct v8_row *exit = v8_find_row(exits, target);

	if (!exit || exit->offset != target || exit->value < 0 || !end || end > target)
		return true;
	return vector_push(points,
			   (struct v8_row){ (int32_t)end - 1, exit->value, exit->inlining });
}

static uint32_t read_sized(struct cursor *cursor, unsigned size)
{
	uint32_t number = 0;

	for (unsigned i = 0; i < size; i++)
		number |= (uint32_t)cursor_u8(cursor) << 8 * (i % sizeof(number));
	return number;
}

/* The table of safepoints gives each call the exit that it would return to. */
static bool add_calls(const struct v8_layout *layout, const struct v8_maglev_code *code,
		      const struct v8_rows *exits, struct v8_rows *points)
{
	struct cursor cursor =
		cursor_over(code->safepoints->items, code->safepoints->count, HOST_IS_BIG_ENDIAN);

	cursor_seek(&cursor, (uint64_t)layout->version.safepoint_count);
	uint32_t count = cursor_u32(&cursor), sizes = cursor_u32(&cursor);
	bool has_exits = sizes & 1;
	unsigned registers_size = sizes >> 1 & 7, offset_size = sizes >> 4 & 7;
	unsigned number_size = sizes >> 7 & 7;

	cursor_seek(&cursor, SAFEPOINT_HEADER_SIZE);
	for (uint32_t i = 0; has_exits && i < count; i++) {
		uint32_t end = read_sized(&cursor, offset_size);

		cursor_bytes(&cursor, number_size);
		int64_t target = (int64_t)read_sized(&cursor, offset_size) - 1;

		cursor_bytes(&cursor, 1 + registers_size);
		if (cursor.failed)
			break;
		if (!add_point(exits, end, target, points))
			return false;
	}
	return true;
}

static bool add_checks(const struct v8_maglev_code *code, const struct v8_rows *exits,
		       struct v8_rows *points)
{
	for (size_t at = 0; at < MIN(code->exits, code->instructions->count); at++) {
		size_t end;
		int64_t target;

		if (v8_x86_jump_at(code->instructions, at, &end, &target) &&
		    !add_point(exits, (uint32_t)end, target, points))
			return false;
	}
	return true;
}

static int compare_offsets(const void *a, const void *b)
{
	const struct v8_row *first = a, *second = b;

	return (first->offset > second->offset) - (first->offset < second->offset);
}

bool v8_maglev_find_points(const struct v8_layout *layout, const struct v8_maglev_code *code,
			   struct v8_rows *points)
{
	AUTO_VECTOR struct v8_rows exits = { 0 };

	if (!find_exits(code, &exits) || !add_calls(layout, code, &exits, points) ||
	    !add_checks(code, &exits, points))
		return false;
	vector_sort(points, compare_offsets);
	return true;
}

static struct v8_row row_between(int32_t offset, struct v8_row before, struct v8_row after,
				 const struct v8_inlining *inlinings)
{
	bool is_vague = before.inlining != after.inlining;

	/* A caller comes before what is inlined in it. */
	while (before.inlining != after.inlining) {
		struct v8_row *inner = before.inlining > after.inlining ? &before : &after;

		inner->value = inlinings[inner->inlining].line;
		inner->inlining = inlinings[inner->inlining].caller;
	}
	return (struct v8_row){ offset, after.value ? after.value : before.value, after.inlining,
				is_vague };
}

bool v8_maglev_fill(const struct v8_rows *points, const struct v8_inlining *inlinings,
		    struct v8_rows *rows)
{
	const struct v8_row outermost = { -1, 0, V8_NOT_INLINED };
	struct v8_row before = outermost;

	vector_for_each(point, points) {
		if (point->offset == before.offset)
			continue;
		if (!vector_push(rows, row_between(before.offset + 1, before, *point, inlinings)) ||
		    !vector_push(rows, *point))
			return false;
		before = *point;
	}
	return vector_push(rows, row_between(before.offset + 1, before, outermost, inlinings));
}
