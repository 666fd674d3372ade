#include "base/output.h"

#include <errno.h>
#include <float.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/file.h"

#define DESCRIPTOR_BUFFER (64 * KIB)

/* With no room left, every later write takes the slow path, which drops it. */
void output_fail(struct output *output, int errno_value)
{
	output->errno_value = errno_value;
	output->capacity = output->size;
}

static void write_out(struct output *output, const void *bytes, size_t size)
{
	int failure = output->errno_value ? 0 : file_write_all(output->fd, bytes, size);

	output->size = 0;
	if (failure || output->errno_value)
		output_fail(output, failure ? failure : output->errno_value);
}

char *output_make_room(struct output *output, size_t size)
{
	if (output->fd >= 0)
		write_out(output, output->bytes, output->size);
	if (output->errno_value)
		return NULL;
	if (output->capacity - output->size > size)
		return output->bytes + output->size;

	bool fits = size < PTRDIFF_MAX / 2 - output->size;
	size_t least = output->fd >= 0 ? DESCRIPTOR_BUFFER : 256;
	size_t capacity = MAX(MAX(output->size + size + 1, 2 * output->capacity), least);
	char *bytes = fits ? realloc(output->bytes, capacity) : NULL;

	if (!bytes) {
		output_fail(output, ENOMEM);
		return NULL;
	}
	output->bytes = bytes;
	output->capacity = capacity;
	return bytes + output->size;
}

void output_bytes_slowly(struct output *output, const void *bytes, size_t size)
{
	if (!size)
		return;
	if (output->fd >= 0 && size >= DESCRIPTOR_BUFFER / 2) {
		write_out(output, output->bytes, output->size);
		write_out(output, bytes, size);
		return;
	}
	char *room = output_room(output, size);

	if (room) {
		memcpy(room, bytes, size);
		output->size += size;
	}
}

struct error *output_flush(struct output *output)
{
	if (output->fd >= 0)
		write_out(output, output->bytes, output->size);
	if (!output->errno_value)
		return NULL;
	if (output->errno_value == ENOMEM)
		return error_no_memory();
	struct error *error = error_from_errno(output->errno_value, "cannot write the output");

	if (output->errno_value == ENOSPC || output->errno_value == EDQUOT)
		return error_with_remedy(error, "Free some space, or write to another disk.");
	return error;
}

void output_deinit(struct output *output)
{
	free(output->bytes);
	*output = (struct output){ .fd = output->fd };
}

void output_repeat(struct output *output, char character, size_t count)
{
	char *room = count ? output_room(output, count) : NULL;

	if (room) {
		memset(room, character, count);
		output->size += count;
	}
}

void output_printf(struct output *output, const char *format, ...)
{
	for (size_t size = 128;;) {
		char *room = output_room(output, size);
		va_list arguments;

		if (!room)
			return;
		va_start(arguments, format);
		int length = vsnprintf(room, size + 1, format, arguments);
		va_end(arguments);
		if (length < 0) {
			output_fail(output, EOVERFLOW);
			return;
		}
		if ((size_t)length <= size) {
			output->size += (size_t)length;
			return;
		}
		size = (size_t)length;
	}
}

static void padded(struct output *output, const char *start, const char *end, int width, char fill)
{
	int length = (int)(end - start);

	if (width > length)
		output_repeat(output, fill, (size_t)(width - length));
	output_bytes(output, start, (size_t)length);
	if (-width > length)
		output_repeat(output, fill, (size_t)(-width - length));
}

/* Where a number of `length` characters ends, after its padding was written. NULL after a failure.
 * A number is short, and writing it in place is faster than any copy. */
static inline char *place_number(struct output *output, size_t length, int width, char fill)
{
	const size_t usual = 16;
	size_t size = MAX(length, (size_t)abs(width));
	char *room = output_room(output, MAX(size, usual));

	if (!room)
		return NULL;
	if (LIKELY(size <= usual))
		memset(room, fill, usual);
	else
		memset(room, fill, size);
	output->size += size;
	return room + (width < 0 ? length : size);
}

static inline void decimal(struct output *output, uint64_t number, bool negative, int width,
			   char fill)
{
	size_t digits = 1;

	for (uint64_t power = 10; digits < 20 && number >= power; power *= 10)
		digits++;
	char *at = place_number(output, digits + negative, width, fill);

	if (!at)
		return;
	for (; digits; digits--, number /= 10)
		*--at = (char)('0' + number % 10);
	if (negative)
		*--at = '-';
}

void output_unsigned(struct output *output, uint64_t number, int width)
{
	decimal(output, number, false, width, ' ');
}

void output_signed(struct output *output, int64_t number, int width)
{
	decimal(output, number < 0 ? -(uint64_t)number : (uint64_t)number, number < 0, width, ' ');
}

void output_zero_padded(struct output *output, uint64_t number, int width)
{
	decimal(output, number, false, width, '0');
}

void output_hex(struct output *output, uint64_t number, int width)
{
	size_t digits = (size_t)(67 - __builtin_clzll(number | 1)) / 4;

	for (char *at = place_number(output, digits, width, ' '); at && digits; digits--) {
		*--at = "0123456789abcdef"[number & 15];
		number >>= 4;
	}
}

size_t output_hundredths(struct output *output, double number, int width)
{
	char digits[DBL_MAX_10_EXP + 8];
	char *end = digits + sizeof(digits);
	char *start = end;
	double scaled = number * 100 + 0.5;
	uint32_t rounded = scaled >= 0.5 && scaled < 1e8 ? (uint32_t)scaled : 0;

	/* Close to a half, only exact arithmetic can tell which way it rounds. */
	if (scaled - rounded > 1e-6 && scaled - rounded < 1 - 1e-6 && !signbit(number)) {
		for (int place = 0; rounded || place < 3; place++, rounded /= 10) {
			if (place == 2)
				*--start = '.';
			*--start = (char)('0' + rounded % 10);
		}
	} else {
		start = digits;
		end = digits + snprintf(digits, sizeof(digits), "%.2f", number);
	}
	padded(output, start, end, width, ' ');
	return (size_t)MAX(end - start, abs(width));
}

void output_uleb128(struct output *output, uint64_t number)
{
	char *room = output_room(output, 10);
	size_t size = 0;

	if (!room)
		return;
	for (; number >= 0x80; number >>= 7)
		room[size++] = (char)(number | 0x80);
	room[size++] = (char)number;
	output->size += size;
}

const char *output_text(struct output *output)
{
	char *end = output_room(output, 0);

	if (!end)
		return NULL;
	*end = '\0';
	return output->bytes;
}
