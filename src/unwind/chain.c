#include "unwind/chain.h"

static const struct frame_rule *trusted_rule(const struct walker *walker, const struct frame *frame)
{
	const struct frame_rule *rule =
		walker->code.find(walker->code.context, frame->ip, frame->is_return).rule;

	return rule && rule->keeps_frame_pointer ? rule : NULL;
}

/* Retraces the kernel's steps inside the copy, to the entry that it read through `pointer`. */
static size_t find_entry(const struct walker *walker, const struct registers *registers,
			 uint64_t pointer, size_t length)
{
	uint64_t record;
	size_t entry = 1;

	if (!pointer || !register_get(registers, walker->machine->frame_pointer, &record))
		return length;
	for (; entry < length && record != pointer; entry++)
		if (!stack_read(&walker->stack, record, &record))
			return length;
	return entry;
}

bool walker_follow_chain(const struct walker *walker, const struct registers *registers,
			 const uint64_t *chain, size_t length, struct frame_list *frames,
			 enum stack_end *end, bool *added)
{
	size_t own = frames->count;

	*added = false;
	if (!trusted_rule(walker, vector_last(frames)))
		return true;
	for (size_t entry = find_entry(walker, registers, vector_last(frames)->fp, length);
	     entry < length && frames->count < walker->max_depth; entry++) {
		const struct frame frame = { .ip = chain[entry], .is_return = true };
		const struct frame_rule *rule = trusted_rule(walker, &frame);

		if (!rule)
			break;
		if (!vector_push(frames, frame))
			return false;
		if (rule->is_outermost) {
			*end = STACK_END_ROOT;
			break;
		}
	}
	/* A deep stack is better completed from the thread's history, which may reach its root. */
	if (*end == STACK_END_COPY_EXHAUSTED)
		frames->count = own;
	*added = frames->count > own;
	return true;
}
