#include "runtime/python/frames.h"

#include "base/cleanup.h"

void python_read_frames(const struct memory_reader *memory, struct python_walk *walk,
			uint64_t known_state)
{
	unsigned steps = 0;

	python_walk_begin(memory, walk, known_state);
	while (steps++ < PYTHON_MAX_THREADS && python_search_step(memory, walk))
		continue;
	for (steps = 0; steps < 2 * PYTHON_MAX_DEPTH && python_frame_step(memory, walk);)
		steps++;
	python_frames_end(walk);
}

struct error *python_read_codes(const struct memory_reader *memory, struct python_walk *walk,
				const struct python_code_sink *sink)
{
	AUTO_FREE struct python_code_copy *copy = NULL;

	for (size_t index = 0; index < walk->stack.count && !walk->stack.is_broken; index++) {
		if (!python_key_step(memory, walk, &walk->stack.frames[index]) || !walk->code.key ||
		    sink->has(sink->context, walk->code.key))
			continue;
		TRY_ALLOC(copy || (copy = malloc(sizeof(*copy))));
		TRY(sink->add(sink->context, copy, (size_t)python_copy_code(memory, walk, copy)));
	}
	return NULL;
}
