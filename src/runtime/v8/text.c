#include "runtime/v8/text.h"

#include "runtime/unicode.h"

enum representation {
	SEQUENTIAL = 0,
	CONS = 1,
	EXTERNAL = 2,
	SLICED = 3,
	THIN = 5,
};

enum {
	REPRESENTATION_MASK = 7,
	ONE_BYTE = 8,
	UNCACHED_EXTERNAL = 16,
	MAX_SOURCE = 1 << 27,
	MAX_PIECES = 256, /* visited for one read */
	CHUNK = 8192,
};

struct reading {
	struct v8_heap *heap;
	unsigned pieces;
};

static bool is_string_type(const struct v8_heap *heap, int32_t type)
{
	return type >= 0 && type < heap->layout->first_nonstring_type;
}

static uint32_t length_of(const struct v8_heap *heap, uint64_t string)
{
	return v8_field32(heap, string, heap->layout->string_length);
}

static bool read_flat(const struct v8_heap *heap, uint64_t characters, int32_t type, uint32_t first,
		      uint32_t count, uint16_t *units)
{
	size_t width = type & ONE_BYTE ? 1 : 2;
	uint8_t bytes[2 * CHUNK];

	assert(count <= CHUNK);
	if (!memory_read(heap->memory, characters + (uint64_t)first * width, bytes, count * width))
		return false;
	for (size_t i = 0; i < count; i++)
		units[i] = width == 1 ? bytes[i] : (uint16_t)(bytes[2 * i] | bytes[2 * i + 1] << 8);
	return true;
}

/* Finds the flat string that holds `*first`, and reads as many of `*count` units as that has. */
static bool read_piece(struct reading *reading, uint64_t string, uint32_t first, uint32_t *count,
		       uint16_t *units)
{
	struct v8_heap *heap = reading->heap;
	const struct v8_layout *layout = heap->layout;

	while (reading->pieces++ < MAX_PIECES) {
		int32_t type = v8_type(heap, string);
		uint32_t length = length_of(heap, string);

		if (!is_string_type(heap, type) || first >= length)
			return false;
		*count = MIN(*count, length - first);
		if ((type & REPRESENTATION_MASK) == SEQUENTIAL)
			return read_flat(heap, v8_field_address(string, layout->string_characters),
					 type, first, *count, units);
		/* All the others have a pointer first, and then what else they need. */
		uint64_t inner = v8_field(heap, string, layout->string_first);
		uint64_t second = v8_field(heap, string, layout->string_second);

		switch (type & REPRESENTATION_MASK) {
		case EXTERNAL:
			return !(type & UNCACHED_EXTERNAL) &&
			       read_flat(heap, second, type, first, *count, units);
		case CONS:
			length = length_of(heap, inner);
			if (first >= length) {
				first -= length;
				inner = second;
			}
			break;
		case SLICED:
			first += (uint32_t)v8_smi(v8_field(heap, string, layout->slice_offset));
			break;
		case THIN:
			break;
		default:
			return false;
		}
		string = inner;
	}
	return false;
}

static bool read_units(struct v8_heap *heap, uint64_t string, uint32_t first, uint32_t count,
		       uint16_t *units)
{
	struct reading reading = { heap };

	for (uint32_t done = 0, piece; done < count; done += piece) {
		piece = count - done;
		if (!read_piece(&reading, string, first + done, &piece, units + done))
			return false;
	}
	return true;
}

bool v8_read_text(struct v8_heap *heap, uint64_t string, char text[V8_TEXT_SIZE])
{
	int32_t type = v8_type(heap, string);
	uint16_t units[V8_TEXT_SIZE];
	char *at = text;

	*text = '\0';
	if (!is_string_type(heap, type))
		return type >= 0 || v8_is_smi(string);
	uint32_t count = MIN(length_of(heap, string), (uint32_t)V8_TEXT_SIZE);

	if (!read_units(heap, string, 0, count, units))
		return false;
	for (uint32_t i = 0; i < count && at < text + V8_TEXT_SIZE - UTF8_LONGEST; i++) {
		uint32_t point = units[i];

		i += i + 1 < count && utf16_join(&point, units[i + 1]);
		at = utf8_append(at, point);
	}
	*at = '\0';
	return true;
}

bool v8_read_lines(struct v8_heap *heap, uint64_t source, struct v8_lines *lines)
{
	uint32_t length = length_of(heap, source);
	uint16_t units[CHUNK], previous = 0;

	if (length > MAX_SOURCE || !is_string_type(heap, v8_type(heap, source)))
		return false;
	for (uint32_t first = 0; first < length; first += CHUNK) {
		uint32_t count = MIN(length - first, (uint32_t)CHUNK);

		if (!read_units(heap, source, first, count, units))
			return false;
		for (uint32_t i = 0; i < count; previous = units[i++]) {
			uint16_t unit = units[i];

			if (unit != '\n' && unit != '\r' && (unit | 1) != 0x2029)
				continue;
			if (unit == '\n' && previous == '\r')
				++*vector_last(lines);
			else if (!v8_allocated(heap, vector_push(lines, first + i + 1)))
				return false;
		}
	}
	return true;
}
