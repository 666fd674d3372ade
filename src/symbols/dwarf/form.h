/* The forms in which DWARF writes a value. */
#pragma once

#include "base/cursor.h"

struct encoding {
	uint16_t version;
	uint8_t address_size;
	uint8_t offset_size;
};

struct dwarf_value {
	uint32_t form;
	uint64_t number;
	const void *bytes; /* of a string or a block that stands in place */
};

enum {
	FORM_SIZE_VARIES = 255
};

/* The bytes that a value takes, or FORM_SIZE_VARIES. */
unsigned form_size(uint32_t form, struct encoding encoding);
/* An unknown form fails the cursor, since nothing after it can be found. */
struct dwarf_value form_read(struct cursor *cursor, uint32_t form, struct encoding encoding);
bool form_is_address(uint32_t form);

/* Reads the length that starts a unit or a table, and sets `offset_size` by its width. */
uint64_t read_initial_length(struct cursor *cursor, uint8_t *offset_size);

/* A number of 1, 2, 3, 4 or 8 bytes. */
uint64_t read_sized_number(struct cursor *cursor, unsigned size);

/* Most take one byte. */
static inline uint64_t read_uleb(struct cursor *cursor)
{
	if (LIKELY(cursor->at < cursor->end && *cursor->at < 0x80))
		return *cursor->at++;
	return cursor_uleb128(cursor);
}
