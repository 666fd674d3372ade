#include "runtime/python/thread_copy.h"

#include <errno.h>

#include "runtime/python/frames.h"

void python_copier_deinit(struct python_copier *copier)
{
	map_deinit(&copier->copied);
}

/* Each follows its size, and both are aligned to 8. */
static void put_message(struct output *messages, const void *message, uint64_t size)
{
	output_bytes(messages, &size, sizeof(size));
	output_bytes(messages, message, (size_t)size);
	output_repeat(messages, 0, (size_t)(ALIGN_UP(size, 8) - size));
}

const void *python_next_message(const uint8_t **at, const uint8_t *end, size_t *size)
{
	uint64_t stored;

	if (*at >= end)
		return NULL;
	memcpy(&stored, *at, sizeof(stored));
	const uint8_t *message = *at + sizeof(stored);

	*size = (size_t)stored;
	*at = message + ALIGN_UP(*size, 8);
	return message;
}

void python_copy_thread(struct python_copier *copier, const struct memory_reader *memory,
			const struct python_process *process, int32_t pid,
			struct python_thread thread, struct output *messages)
{
	struct python_walk *walk = &copier->walk;
	uint64_t salt = python_mix(process->runtime, (uint32_t)pid), likely_state = 0;

	if (walk->salt == salt && walk->state)
		likely_state = python_word_at(memory, walk->state + PYTHON_AT(walk, THREAD_NEXT));
	walk->process = *process;
	walk->thread = thread;
	walk->salt = salt;
	python_read_frames(memory, walk, likely_state);
	map_clear(&copier->copied);
	for (size_t index = 0; index < walk->stack.count && !walk->stack.is_broken; index++) {
		struct python_frame *frame = &walk->stack.frames[index];

		if (!python_key_step(memory, walk, frame) || !frame->code ||
		    map_find(&copier->copied, frame->code))
			continue;
		if (!map_insert(&copier->copied, frame->code))
			output_fail(messages, ENOMEM);
		put_message(messages, &copier->code, python_copy_code(memory, walk, &copier->code));
	}
	put_message(messages, &walk->stack, python_stack_size(walk->stack.count));
}
