/* Numbers in the host's byte order, at any alignment. The caller has checked the bounds. */
#pragma once

#include "base/output.h"

#define DEFINE_BYTES(bits)                                                          \
	static inline uint##bits##_t load_u##bits(const void *at)                   \
	{                                                                           \
		uint##bits##_t value;                                               \
		memcpy(&value, at, sizeof(value));                                  \
		return value;                                                       \
	}                                                                           \
	static inline void store_u##bits(void *at, uint##bits##_t value)            \
	{                                                                           \
		memcpy(at, &value, sizeof(value));                                  \
	}                                                                           \
	static inline void put_u##bits(struct output *output, uint##bits##_t value) \
	{                                                                           \
		output_bytes(output, &value, sizeof(value));                        \
	}

/* load_u16(), store_u16(), put_u16() and so on */
DEFINE_BYTES(16)
DEFINE_BYTES(32)
DEFINE_BYTES(64)

/* Appends zeros until what was appended since `start` is a multiple of `alignment`. */
static inline void put_padding(struct output *output, size_t start, size_t alignment)
{
	size_t size = output->size - start;

	output_repeat(output, 0, ALIGN_UP(size, alignment) - size);
}

static inline void put_text(struct output *output, const char *text)
{
	output_bytes(output, text, strlen(text) + 1);
}
