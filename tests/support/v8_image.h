/* A whole V8 process in one value: its layout, one page of memory, and a sample of two frames.
 * Unit tests build them, and the fuzzer changes them. */
#pragma once

#include "runtime/v8/walker.h"

enum {
	V8_IMAGE_PAGE = 0x40000000,
	V8_IMAGE_STACK = 0x70000000,
	V8_IMAGE_FRAME = V8_IMAGE_STACK + 64,
};

struct v8_image {
	struct v8_layout layout;
	uint8_t page[4096];
	uint8_t stack[128];
	uint64_t leaf, caller;
};

static inline bool v8_image_read(void *context, uint64_t address, void *bytes, size_t size)
{
	const struct v8_image *image = context;
	uint64_t at = address - V8_IMAGE_PAGE;

	if (at > sizeof(image->page) || size > sizeof(image->page) - at)
		return false;
	memcpy(bytes, image->page + at, size);
	return true;
}

static inline enum code_presence v8_image_presence(UNUSED void *context, uint64_t address)
{
	if (address - V8_IMAGE_PAGE < sizeof(((struct v8_image *)NULL)->page))
		return CODE_GENERATED;
	return address && address < V8_IMAGE_PAGE ? CODE_IN_FILE : CODE_NONE;
}

static inline bool v8_image_has_tables(UNUSED void *context, uint64_t address)
{
	return address == 1;
}

static inline bool v8_image_walk(const struct v8_image *image, struct v8_walker *walker,
				 struct v8_isolate *isolate, uint64_t time, struct v8_stack *stack)
{
	const struct frame frames[] = {
		{ image->leaf, V8_IMAGE_STACK, .fp = V8_IMAGE_STACK },
		{ image->caller, V8_IMAGE_STACK + 16, .is_return = true, .fp = V8_IMAGE_FRAME },
	};
	const struct frame alone = { image->leaf, V8_IMAGE_STACK, .fp = V8_IMAGE_FRAME };
	const struct v8_sample sample = {
		.time = time,
		.frames = image->caller ? frames : &alone,
		.count = image->caller ? 2 : 1,
		.copy = &(struct stack_copy){ V8_IMAGE_STACK, image->stack, sizeof(image->stack),
					      8 },
		.registers = &(struct registers){ 0 },
		.presence = v8_image_presence,
		.has_tables = v8_image_has_tables,
	};

	return v8_walk(walker, isolate, &sample, stack);
}
