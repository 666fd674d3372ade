#include "format/parts/wakeups.h"

void wakeups_part_encode(enum wakeups_entry_kind kind, const uint64_t *numbers, size_t count,
			 struct output *output)
{
	output_uleb128(output, kind);
	output_uleb128(output, count);
	for (size_t index = 0; index < count; index++)
		output_uleb128(output, numbers[index]);
}

struct error *wakeups_part_decode(struct cursor *cursor, struct wakeups_entry *entry)
{
	entry->kind = entry->numbers.count = 0;
	if (!cursor_left(cursor))
		return NULL;
	uint64_t kind = cursor_uleb128(cursor), count = cursor_uleb128(cursor);

	if (!kind || count > cursor_left(cursor))
		cursor_fail(cursor);
	while (!cursor->failed && entry->numbers.count < count)
		TRY_ALLOC(vector_push(&entry->numbers, cursor_uleb128(cursor)));
	entry->kind = cursor->failed ? 0 : kind;
	return NULL;
}
