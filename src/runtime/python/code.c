#include "runtime/python/code.h"

#include "runtime/python/walk.h"
#include "runtime/unicode.h"

/* Python keeps a byte of a file's name that is no UTF-8 as U+DC80 to U+DCFF. */
static char *append_point(char *end, uint32_t point)
{
	if (point < 0xdc80 || point > 0xdcff)
		return utf8_append(end, point);
	*end = (char)(point & 0xff);
	return end + 1;
}

static struct error *decode_string(const struct python_text *text, const uint8_t *bytes,
				   char **string)
{
	size_t width = text->width;

	if (!width || width > 4)
		return NULL;
	char *end = *string = malloc(text->size / width * UTF8_LONGEST + 1);

	TRY_ALLOC(end);
	for (size_t at = 0; at + width <= text->size; at += width) {
		uint32_t point = 0;

		for (size_t byte = 0; byte < width; byte++)
			point |= (uint32_t)bytes[at + byte] << 8 * byte;
		end = append_point(end, point);
	}
	*end = '\0';
	return NULL;
}

/* Leaves the width 0 if it cannot be read. */
static struct error *read_text(const struct memory_reader *memory,
			       const struct python_layout *layout, bool is_bytes,
			       struct python_text *text, uint8_t **bytes)
{
	uint64_t start = python_locate_text(memory, layout, is_bytes, text);

	if (start && (is_bytes || text->size <= PYTHON_MAX_NAME_SIZE)) {
		TRY_ALLOC(*bytes = malloc(text->size + 1));
		if (memory_read(memory, start, *bytes, text->size))
			return NULL;
	}
	text->size = text->width = 0;
	return NULL;
}

struct error *python_read_string(const struct memory_reader *memory,
				 const struct python_layout *layout, uint64_t object, char **string)
{
	struct python_text text = { .object = object };
	AUTO_FREE uint8_t *bytes = NULL;

	*string = NULL;
	TRY(read_text(memory, layout, false, &text, &bytes));
	return decode_string(&text, bytes, string);
}

static bool add_range(struct python_code *code, uint32_t end, uint32_t line)
{
	if (code->lines.count && vector_last(&code->lines)->line == line) {
		vector_last(&code->lines)->end = end;
		return true;
	}
	return vector_push(&code->lines, (struct python_line_range){ end, line });
}

/* Pairs of steps in the bytecode and in the source. In 3.9 the line changes after the step in the
 * bytecode, and in 3.10 before it. */
static bool decode_pairs(struct python_code *code, unsigned minor, const uint8_t *bytes,
			 size_t size)
{
	uint32_t end = 0, line = code->first_line;

	for (size_t at = 0; at + 2 <= size; at += 2) {
		uint32_t next = line + (uint32_t)(int8_t)bytes[at + 1];
		bool has_none = minor == 10 && bytes[at + 1] == 0x80;

		end += bytes[at];
		if (!add_range(code, end, has_none ? 0 : minor == 10 ? next : line))
			return false;
		line = has_none ? line : next;
	}
	return minor == 10 || add_range(code, INT32_MAX, line);
}

static uint32_t signed_varint(const uint8_t *at, const uint8_t *end)
{
	uint32_t value = 0;

	for (unsigned shift = 0; at < end && shift < 32; shift += 6) {
		value |= (uint32_t)(*at & 0x3f) << shift;
		if (!(*at++ & 0x40))
			break;
	}
	return value & 1 ? 0 - (value >> 1) : value >> 1;
}

/* From 3.11. Only the first byte of an entry has its top bit set, and holds its form and length. */
static bool decode_locations(struct python_code *code, const uint8_t *bytes, size_t size)
{
	enum {
		SAME_LINE = 10,
		NO_COLUMNS = 13,
		LONG_FORM = 14,
		NO_LOCATION = 15
	};
	uint32_t end = 0, line = code->first_line;

	for (size_t at = 0; at < size; at++) {
		unsigned form = bytes[at] >> 3 & 0xf;

		if (!(bytes[at] & 0x80))
			continue;
		end += 2 * ((bytes[at] & 7U) + 1);
		if (form == NO_COLUMNS || form == LONG_FORM)
			line += signed_varint(bytes + at + 1, bytes + size);
		else if (form > SAME_LINE && form < NO_COLUMNS)
			line += form - SAME_LINE;
		if (!add_range(code, end, form == NO_LOCATION ? 0 : line))
			return false;
	}
	return true;
}

struct error *python_code_init(struct python_code *code, const struct memory_reader *memory,
			       const struct python_layout *layout,
			       const struct python_code_copy *copy, size_t size)
{
	const uint8_t *next = copy->bytes;
	size_t left = size - sizeof(copy->head);

	assert(size >= sizeof(copy->head));
	*code = (struct python_code){ .first_line = copy->head.first_line };
	for (enum python_text_role role = 0; role < PYTHON_TEXT_COUNT; role++) {
		struct python_text text = copy->head.texts[role];
		AUTO_FREE uint8_t *late = NULL;
		const uint8_t *bytes = next;

		if (text.size > left)
			break;
		next += text.size;
		left -= text.size;
		/* BPF cannot read a page that the process itself has never touched. */
		if (!text.width) {
			TRY(read_text(memory, layout, role == PYTHON_TEXT_LINES, &text, &late));
			bytes = late;
		}
		if (role != PYTHON_TEXT_LINES)
			TRY(decode_string(&text, bytes,
					  role == PYTHON_TEXT_NAME ? &code->name : &code->file));
		else if (text.width)
			TRY_ALLOC(layout->minor < 11
					  ? decode_pairs(code, layout->minor, bytes, text.size)
					  : decode_locations(code, bytes, text.size));
	}
	return NULL;
}

void python_code_deinit(struct python_code *code)
{
	free(code->name);
	free(code->file);
	vector_deinit(&code->lines);
}

uint32_t python_code_line(const struct python_code *code, uint64_t offset)
{
	/* Up to 3.12, a frame that has yet to start stands one instruction before its first. */
	if (offset >= UINT64_MAX - 1)
		return code->first_line;
	size_t index = PARTITION_POINT(code->lines.count, at, code->lines.items[at].end <= offset);

	return index < code->lines.count ? code->lines.items[index].line : 0;
}
