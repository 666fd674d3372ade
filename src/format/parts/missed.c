#include "format/parts/missed.h"

void missed_part_encode(const struct missed_entry *entry, struct output *output)
{
	static const size_t sizes[] = {
		[MISSED_TASK] = sizeof(entry->task),
		[MISSED_EVENT] = sizeof(entry->event),
		[MISSED_GAP] = sizeof(entry->gap),
	};

	assert(entry->kind < ARRAY_SIZE(sizes));
	size_t count = sizes[entry->kind] / sizeof(*entry->numbers);

	output_uleb128(output, entry->kind);
	output_uleb128(output, count);
	for (size_t index = 0; index < count; index++)
		output_uleb128(output, entry->numbers[index]);
}

bool missed_part_decode(struct cursor *cursor, struct missed_entry *entry)
{
	if (!cursor_left(cursor))
		return false;
	*entry = (struct missed_entry){ cursor_uleb128(cursor) };
	uint64_t count = cursor_uleb128(cursor);

	for (uint64_t index = 0; index < count && !cursor->failed; index++) {
		uint64_t number = cursor_uleb128(cursor);

		if (index < ARRAY_SIZE(entry->numbers))
			entry->numbers[index] = number;
	}
	return !cursor->failed;
}

struct missed_words missed_cause_words(uint64_t cause)
{
	static const struct missed_words words[MISSED_CAUSE_COUNT] = {
		[MISSED_UNPRIVILEGED] = { "an ordinary user samples neither the kernel nor tasks "
					  "briefer than the period",
					  "record with sudo, or with a higher -F" },
		[MISSED_WITHOUT_CGROUP] = { "tasks were briefer than the period, and the command "
					    "had no cgroup of its own",
					    "record with a higher -F, or as root with -G or -a" },
		[MISSED_OUTSIDE_CGROUP] = { "tasks left the command's cgroup, samples were lost or "
					    "throttled, or a hypervisor took the CPU away",
					    "--no-cgroup follows tasks into other cgroups" },
	};

	return words[cause < MISSED_CAUSE_COUNT ? cause : MISSED_WITHOUT_CGROUP];
}
