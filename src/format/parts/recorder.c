#include "format/parts/recorder.h"

#include "base/cursor.h"

void recorder_part_encode(const struct recorder_part *part, struct output *output)
{
	output_uleb128(output, part->traits);
	output_uleb128(output, part->stack_copy);
	output_uleb128(output, part->start_time);
	output_uleb128(output, part->end_time);
	output_uleb128(output, part->denied_processes);
	if (part->ending || part->pid)
		output_uleb128(output, part->ending);
	if (part->pid)
		output_uleb128(output, (uint32_t)part->pid);
}

bool recorder_part_decode(const struct part *stored, struct recorder_part *part)
{
	*part = (struct recorder_part){ 0 };
	if (!stored || stored->version != RECORDER_PART_VERSION)
		return false;

	struct cursor cursor = cursor_over(stored->bytes, stored->size, false);

	part->traits = (uint32_t)cursor_uleb128(&cursor);
	part->stack_copy = (uint32_t)cursor_uleb128(&cursor);
	part->start_time = cursor_uleb128(&cursor);
	part->end_time = cursor_uleb128(&cursor);
	part->denied_processes = (uint32_t)cursor_uleb128(&cursor);
	if (cursor_left(&cursor))
		part->ending = (uint32_t)cursor_uleb128(&cursor);
	if (cursor_left(&cursor))
		part->pid = (int32_t)cursor_uleb128(&cursor);
	if (cursor.failed)
		*part = (struct recorder_part){ 0 };
	return !cursor.failed;
}

bool recorder_unwound_stacks(const struct recording *recording)
{
	struct recorder_part part;

	vector_for_each(event, &recording->schema.events)
		if ((*event)->attr.sample_type & WIRE_SAMPLE_STACK_USER)
			return false;
	return recorder_part_decode(recording_part(recording, PART_RECORDER), &part) &&
	       part.stack_copy;
}
