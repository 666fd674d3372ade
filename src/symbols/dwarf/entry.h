/* The entries of a unit, and the abbreviations that say how each is laid out. */
#pragma once

#include "base/containers/vector.h"
#include "symbols/dwarf/form.h"

/* The attributes that are of use here. */
enum dwarf_field {
	FIELD_NAME,
	FIELD_LINKAGE_NAME,
	FIELD_ORIGIN, /* an abstract origin or a specification */
	FIELD_LOW_PC,
	FIELD_HIGH_PC,
	FIELD_RANGES,
	FIELD_CALL_FILE,
	FIELD_CALL_LINE,
	FIELD_DECLARED_FILE,
	FIELD_DECLARED_LINE,
	FIELD_LINE_TABLE,
	FIELD_DIRECTORY,
	FIELD_STRINGS_BASE,
	FIELD_ADDRESSES_BASE,
	FIELD_RANGE_LISTS_BASE,
	FIELD_SPLIT_RANGES_BASE,
	FIELD_SPLIT_NAME,
	FIELD_SPLIT_ID,
	FIELD_IGNORED,
};

struct attribute {
	int64_t constant; /* of DW_FORM_implicit_const */
	uint32_t form;
	uint8_t field;
	uint8_t size; /* as form_size() */
};

struct abbreviation {
	uint64_t start; /* its code */
	uint32_t tag;
	uint32_t fields; /* a bit for each that it has */
	uint32_t first_attribute;
	uint16_t attribute_count;
	bool has_children;
	bool size_varies;
	uint32_t size; /* unless it varies */
};

/* All zeros is an empty table. */
struct abbreviations {
	VECTOR(struct abbreviation) list;
	VECTOR(struct attribute) attributes;
	struct encoding encoding;
};

struct dwarf_entry {
	uint32_t fields;
	struct dwarf_value values[FIELD_IGNORED + 1];
};

/* Reads as far as the code `last`, or to the end if that is 0. */
MUST_USE bool abbreviations_read(struct abbreviations *table, struct cursor *cursor,
				 struct encoding encoding, uint64_t last);
void abbreviations_deinit(struct abbreviations *table);

/* Reads an entry's code. NULL at the end of a list of children, and if the cursor has failed. */
const struct abbreviation *entry_begin(const struct abbreviations *table, struct cursor *cursor);
/* One of these must follow. */
void entry_skip(const struct abbreviations *table, const struct abbreviation *abbreviation,
		struct cursor *cursor);
void entry_read(const struct abbreviations *table, const struct abbreviation *abbreviation,
		struct cursor *cursor, struct dwarf_entry *entry);

/* NULL if the entry lacks it. */
static inline const struct dwarf_value *entry_value(const struct dwarf_entry *entry,
						    enum dwarf_field field)
{
	return entry->fields >> field & 1 ? &entry->values[field] : NULL;
}

static inline uint64_t entry_number(const struct dwarf_entry *entry, enum dwarf_field field)
{
	return entry_value(entry, field) ? entry->values[field].number : 0;
}
