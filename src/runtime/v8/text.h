/* V8's strings, in each of their representations. */
#pragma once

#include "runtime/v8/heap.h"

enum {
	V8_TEXT_SIZE = 1024
};

/* As UTF-8, cut to fit. What is no string, such as `undefined`, is empty. */
MUST_USE bool v8_read_text(struct v8_heap *heap, uint64_t string, char text[V8_TEXT_SIZE]);

struct v8_lines {
	uint32_t *items; /* the position at which each line but the first starts */
	size_t count;
	size_t capacity;
};

/* Appends to `lines`. A source of more than 128 million characters is refused. */
MUST_USE bool v8_read_lines(struct v8_heap *heap, uint64_t source, struct v8_lines *lines);
