#include "format/parts/locks.h"

#include "base/cursor.h"

void lock_wait_encode(const struct lock_wait *wait, struct output *output)
{
	output_uleb128(output, wait->time);
	output_uleb128(output, (uint32_t)wait->pid);
	output_uleb128(output, (uint32_t)wait->tid);
	output_uleb128(output, wait->mutex);
	output_uleb128(output, (uint32_t)wait->owner);
	output_uleb128(output, wait->owner_kind);
	output_uleb128(output, (uint32_t)wait->deadlock);
}

static bool load_part(const struct part *part, struct lock_waits *waits)
{
	struct cursor cursor = cursor_over(part->bytes, part->size, false);

	while (cursor_left(&cursor)) {
		struct lock_wait wait = { .time = cursor_uleb128(&cursor) + part->time_shift };

		wait.pid = (int32_t)cursor_uleb128(&cursor);
		wait.tid = (int32_t)cursor_uleb128(&cursor);
		wait.mutex = cursor_uleb128(&cursor);
		wait.owner = (int32_t)cursor_uleb128(&cursor);
		uint64_t kind = cursor_uleb128(&cursor);

		wait.deadlock = (int32_t)cursor_uleb128(&cursor);
		bool is_damaged =
			cursor.failed || wait.pid <= 0 || wait.tid <= 0 || wait.owner <= 0;

		waits->is_damaged |= is_damaged;
		if (is_damaged || kind >= OWNER_KIND_COUNT)
			continue;
		wait.owner_kind = (enum owner_kind)kind;
		if (!vector_push(waits, wait))
			return false;
	}
	return true;
}

bool lock_waits_load(const struct recording *recording, struct lock_waits *waits)
{
	vector_for_each(part, &recording->header.parts)
		if (part->kind == PART_LOCKS && part->version == LOCKS_PART_VERSION &&
		    !load_part(part, waits))
			return false;
	return true;
}

size_t lock_waits_cycle_length(const struct lock_waits *waits, size_t first)
{
	const struct lock_wait *start = &waits->items[first];

	for (size_t at = first; start->deadlock == start->tid && at < waits->count; at++) {
		const struct lock_wait *wait = &waits->items[at];

		if (wait->deadlock != start->deadlock ||
		    (at > first && wait->tid != wait[-1].owner))
			break;
		if (wait->owner == start->tid)
			return at + 1 - first;
	}
	return 0;
}
