/* Buffered bytes on their way to a descriptor, or kept in memory. The first failure sticks and
 * later writes are dropped, so a writer checks once, with output_flush(). */
#pragma once

#include <string.h>

#include "base/error.h"

struct output {
	char *bytes;
	size_t size;
	size_t capacity;
	int fd; /* -1 for memory. Not owned. */
	int errno_value; /* of the first failure */
};

#define OUTPUT_TO_MEMORY ((struct output){ .fd = -1 })
#define OUTPUT_TO_FD(descriptor) ((struct output){ .fd = (descriptor) })

/* Reports the first failure, if any. A closed pipe has `errno_value` EPIPE. */
MUST_USE struct error *output_flush(struct output *output);
/* Fails the output, for a writer that has failed to make its text. */
void output_fail(struct output *output, int errno_value);
/* Does not flush. */
void output_deinit(struct output *output);

char *output_make_room(struct output *output, size_t size);

/* Where up to `size` bytes may be put, or NULL after a failure. Add to `output->size` after. */
static inline char *output_room(struct output *output, size_t size)
{
	if (LIKELY(output->capacity - output->size > size))
		return output->bytes + output->size;
	return output_make_room(output, size);
}

void output_bytes_slowly(struct output *output, const void *bytes, size_t size);

static inline void output_bytes(struct output *output, const void *bytes, size_t size)
{
	if (LIKELY(size && output->capacity - output->size > size)) {
		memcpy(output->bytes + output->size, bytes, size);
		output->size += size;
	} else {
		output_bytes_slowly(output, bytes, size);
	}
}

static inline void output_char(struct output *output, char character)
{
	output_bytes(output, &character, 1);
}

static inline void output_string(struct output *output, const char *string)
{
	output_bytes(output, string, strlen(string));
}

void output_repeat(struct output *output, char character, size_t count);
PRINTF(2, 3) void output_printf(struct output *output, const char *format, ...);

/* Padded with spaces to `width` as by printf: on the left, or on the right if it is negative. */
void output_unsigned(struct output *output, uint64_t number, int width);
void output_signed(struct output *output, int64_t number, int width);
void output_hex(struct output *output, uint64_t number, int width);
void output_zero_padded(struct output *output, uint64_t number, int width);
/* As printf's %*.2f, and many times faster. Gives the length. */
size_t output_hundredths(struct output *output, double number, int width);
void output_uleb128(struct output *output, uint64_t number);

/* What an output to memory holds, ended by a NUL, until the next write. NULL after a failure. */
const char *output_text(struct output *output);
