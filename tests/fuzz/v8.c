/* Takes the input as a V8 process, and walks its sample several times while its memory changes. */
#include <stddef.h>

#include "../support/v8_image.h"

enum {
	LARGEST_VALUE = 4096, /* that a layout is read with */
	ROUNDS = 3,
	MOST_FRAMES = 1000,
};

static bool name(UNUSED void *context, const struct runtime_frame *frame, uint64_t *address)
{
	*address =
		runtime_address(LANGUAGE_JAVASCRIPT, strlen(frame->function) << RUNTIME_LINE_BITS);
	return true;
}

static uint64_t now(void *context)
{
	return ++*(uint64_t *)context;
}

/* A process chooses what it exports, but not the table of versions. */
static void bound(struct v8_layout *layout)
{
	int32_t *values = &layout->first_nonstring_type;
	size_t size = offsetof(struct v8_layout, bytecode_sizes) -
		      offsetof(struct v8_layout, first_nonstring_type);

	for (size_t i = 0; i < size / sizeof(*values); i++)
		values[i] %= LARGEST_VALUE;
	layout->version.stream_header = layout->version.stream_header == 16 ? 16 : 32;
	layout->version.code_size %= LARGEST_VALUE;
	memset(&layout->version.scope_starts_with_position, layout->version.major == 13, 1);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	struct v8_image image = { 0 };
	uint64_t clock = 0;
	const struct memory_reader memory = { v8_image_read, &image };
	const struct v8_host host = { name, now, &clock };
	struct v8_walker walker = { 0 };
	struct v8_stack stack = { 0 };
	struct v8_isolate isolate;

	memcpy(&image, bytes, MIN(size, sizeof(image)));
	bound(&image.layout);
	v8_isolate_init(&isolate, &image.layout, &memory, &host);
	for (size_t round = 0, at = sizeof(image); round < ROUNDS; round++, at += 3) {
		if (!v8_image_walk(&image, &walker, &isolate, ++clock, &stack) ||
		    !stack.frames.count || stack.frames.count > MOST_FRAMES)
			abort();
		if (at + 3 <= size)
			image.page[(bytes[at] | bytes[at + 1] << 8) % sizeof(image.page)] =
				bytes[at + 2];
	}
	v8_isolate_deinit(&isolate);
	v8_walker_deinit(&walker);
	vector_deinit(&stack.frames);
	return 0;
}
