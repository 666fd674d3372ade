/* Takes the input as the memory of a CPython, with its variables where the unit tests have them.
 * The first byte chooses the version. */
#include "runtime/python/code.h"
#include "runtime/python/frames.h"
#include "runtime/python/thread_names.h"

enum {
	RUNTIME = 0x40,
	CODE_TYPE = 0x100,
	PTHREAD = 0x7000,
	VERSIONS = PYTHON_NEWEST_MINOR - PYTHON_OLDEST_MINOR + 1,
	FRAMES_NAMED = 8,
};

struct input {
	const uint8_t *bytes;
	size_t size;
};

static bool read_input(void *context, uint64_t address, void *bytes, size_t size)
{
	const struct input *input = context;

	if (address > input->size || size > input->size - address)
		return false;
	memcpy(bytes, input->bytes + address, size);
	return true;
}

static void name_frame(const struct memory_reader *memory, struct python_walk *walk,
		       struct python_frame *frame)
{
	static struct python_code_copy copy;
	CLEANUP(python_code_deinit) struct python_code code = { 0 };

	if (!python_key_step(memory, walk, frame))
		return;
	size_t size = (size_t)python_copy_code(memory, walk, &copy);

	if (size > sizeof(copy))
		abort();
	error_destroy(python_code_init(&code, memory, &walk->process.layout, &copy, size));
	python_code_line(&code, frame->offset);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	static struct python_walk walk;
	const struct memory_reader memory = { read_input, &(struct input){ bytes, size } };
	const struct python_layout *layout = &walk.process.layout;
	AUTO_FREE char *name = NULL;

	if (size < 2)
		return 0;
	uint32_t version = PYTHON_VERSION(PYTHON_OLDEST_MINOR + (bytes[0] + 2) % VERSIONS);

	walk.process = (struct python_process){ RUNTIME, CODE_TYPE };
	walk.thread = (struct python_thread){ bytes[1] & 1 ? 0 : PTHREAD };
	if (python_process_init(&walk.process, &memory, version) != PYTHON_KNOWN)
		return 0;
	python_read_frames(&memory, &walk, bytes[1] & 0xfe);
	if (walk.stack.count > PYTHON_MAX_DEPTH)
		abort();
	for (size_t index = 0; index < MIN(walk.stack.count, FRAMES_NAMED); index++)
		name_frame(&memory, &walk, &walk.stack.frames[index]);

	uint64_t threads = python_find_threads(&memory, layout, walk.stack.interpreter);

	error_destroy(python_thread_name(&memory, layout, threads ?: CODE_TYPE, PTHREAD, &name));
	return 0;
}
