#include "runtime/python/frames.h"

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
