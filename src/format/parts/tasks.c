#include "format/parts/tasks.h"

void task_part_encode(const struct part_entry *entry, struct output *output)
{
	output_uleb128(output, entry->kind);
	output_uleb128(output, (uint32_t)entry->pid);
	output_uleb128(output, entry->time);
	output_uleb128(output, entry->size);
	output_bytes(output, entry->bytes, entry->size);
}

bool task_part_decode(struct cursor *cursor, struct part_entry *entry)
{
	if (!cursor_left(cursor))
		return false;
	entry->kind = cursor_uleb128(cursor);
	entry->pid = (int32_t)cursor_uleb128(cursor);
	entry->time = cursor_uleb128(cursor);
	uint64_t size = cursor_uleb128(cursor);

	entry->bytes = cursor_bytes(cursor, size);
	entry->size = (size_t)size;
	if (!cursor->failed && entry->kind == PART_ENTRY_ARGUMENTS &&
	    (!size || entry->bytes[size - 1]))
		cursor_fail(cursor);
	return !cursor->failed;
}
