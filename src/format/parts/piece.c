#include "format/parts/piece.h"

#include "base/cursor.h"

enum piece_entry_kind {
	PIECE_ENTRY_ANCHOR = 1,
	PIECE_ENTRY_START = 2,
	PIECE_ENTRY_CARRIED = 3,
};

static void put_numbers(enum piece_entry_kind kind, const uint64_t *numbers, size_t count,
			struct output *output)
{
	size_t size = 0;

	for (size_t i = 0; i < count; i++)
		for (uint64_t rest = numbers[i]; size++, rest >>= 7;)
			continue;
	output_uleb128(output, kind);
	output_uleb128(output, size);
	for (size_t i = 0; i < count; i++)
		output_uleb128(output, numbers[i]);
}

void piece_part_encode_anchor(struct clock_anchor anchor, struct output *output)
{
	const uint64_t numbers[] = { anchor.time, anchor.time_of_day };

	put_numbers(PIECE_ENTRY_ANCHOR, numbers, ARRAY_SIZE(numbers), output);
}

void piece_part_encode_start(const struct piece *piece, struct output *output)
{
	const uint64_t numbers[] = { piece->start_time, piece->boot, piece->continues };

	put_numbers(PIECE_ENTRY_START, numbers, ARRAY_SIZE(numbers), output);
}

void piece_part_encode_carried(const void *records, size_t size, struct output *output)
{
	output_uleb128(output, PIECE_ENTRY_CARRIED);
	output_uleb128(output, size);
	output_bytes(output, records, size);
}

struct error *piece_part_decode(const struct part *part, struct wall_clock *clock,
				struct piece *piece)
{
	struct cursor entries = cursor_over(part->bytes, part->size, false);

	while (part->version == PIECE_PART_VERSION && cursor_left(&entries)) {
		uint64_t kind = cursor_uleb128(&entries);
		struct cursor body = cursor_slice(&entries, cursor_uleb128(&entries));

		if (kind == PIECE_ENTRY_CARRIED && !entries.failed) {
			piece->carried = body.at;
			piece->carried_size = cursor_left(&body);
			continue;
		}
		uint64_t time = cursor_uleb128(&body);
		uint64_t second = cursor_uleb128(&body);

		if (kind == PIECE_ENTRY_ANCHOR && !body.failed)
			TRY_ALLOC(wall_clock_add(clock, (struct clock_anchor){ time, second }));
		if (kind == PIECE_ENTRY_START && !body.failed) {
			piece->start_time = time;
			piece->boot = second;
			piece->continues = cursor_uleb128(&body);
		}
	}
	return NULL;
}
