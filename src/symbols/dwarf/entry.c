#include "symbols/dwarf/entry.h"

#include <dwarf.h>

#include "symbols/sorted.h"

/* Attributes may take no bytes, so only this bounds the work for an entry. */
#define ATTRIBUTES_MAX 128

static enum dwarf_field field_of(uint64_t name)
{
	switch (name) {
	case DW_AT_name:
		return FIELD_NAME;
	case DW_AT_linkage_name:
	case DW_AT_MIPS_linkage_name:
		return FIELD_LINKAGE_NAME;
	case DW_AT_abstract_origin:
	case DW_AT_specification:
		return FIELD_ORIGIN;
	case DW_AT_low_pc:
		return FIELD_LOW_PC;
	case DW_AT_high_pc:
		return FIELD_HIGH_PC;
	case DW_AT_ranges:
		return FIELD_RANGES;
	case DW_AT_call_file:
		return FIELD_CALL_FILE;
	case DW_AT_call_line:
		return FIELD_CALL_LINE;
	case DW_AT_decl_file:
		return FIELD_DECLARED_FILE;
	case DW_AT_decl_line:
		return FIELD_DECLARED_LINE;
	case DW_AT_stmt_list:
		return FIELD_LINE_TABLE;
	case DW_AT_comp_dir:
		return FIELD_DIRECTORY;
	case DW_AT_str_offsets_base:
		return FIELD_STRINGS_BASE;
	case DW_AT_addr_base:
	case DW_AT_GNU_addr_base:
		return FIELD_ADDRESSES_BASE;
	case DW_AT_rnglists_base:
		return FIELD_RANGE_LISTS_BASE;
	case DW_AT_GNU_ranges_base:
		return FIELD_SPLIT_RANGES_BASE;
	case DW_AT_dwo_name:
	case DW_AT_GNU_dwo_name:
		return FIELD_SPLIT_NAME;
	case DW_AT_GNU_dwo_id:
		return FIELD_SPLIT_ID;
	default:
		return FIELD_IGNORED;
	}
}

static bool read_attributes(struct abbreviations *table, struct abbreviation *abbreviation,
			    struct cursor *cursor)
{
	while (abbreviation->attribute_count < ATTRIBUTES_MAX) {
		uint64_t name = read_uleb(cursor);
		struct attribute attribute = { .form = (uint32_t)read_uleb(cursor) };

		if (!name && !attribute.form)
			return !cursor->failed;
		if (attribute.form == DW_FORM_implicit_const)
			attribute.constant = cursor_sleb128(cursor);
		attribute.field = (uint8_t)field_of(name);
		attribute.size = (uint8_t)form_size(attribute.form, table->encoding);
		abbreviation->fields |= 1U << attribute.field;
		abbreviation->size += attribute.size;
		abbreviation->size_varies |= attribute.size == FORM_SIZE_VARIES;
		abbreviation->attribute_count++;
		if (!vector_push(&table->attributes, attribute))
			return false;
	}
	return false;
}

bool abbreviations_read(struct abbreviations *table, struct cursor *cursor,
			struct encoding encoding, uint64_t last)
{
	table->encoding = encoding;
	for (uint64_t code; (code = read_uleb(cursor));) {
		struct abbreviation abbreviation = {
			.start = code,
			.tag = (uint32_t)read_uleb(cursor),
			.first_attribute = (uint32_t)table->attributes.count,
		};

		abbreviation.has_children = cursor_u8(cursor);
		if (!read_attributes(table, &abbreviation, cursor) ||
		    !vector_push(&table->list, abbreviation))
			return false;
		if (code == last)
			break;
	}
	return !cursor->failed && vector_sort_by_start(&table->list);
}

void abbreviations_deinit(struct abbreviations *table)
{
	vector_deinit(&table->list);
	vector_deinit(&table->attributes);
}

const struct abbreviation *entry_begin(const struct abbreviations *table, struct cursor *cursor)
{
	uint64_t code = read_uleb(cursor);

	if (!code)
		return NULL;
	if (LIKELY(code <= table->list.count && table->list.items[code - 1].start == code))
		return &table->list.items[code - 1];
	const struct abbreviation *abbreviation = vector_last_up_to(&table->list, code);

	if (abbreviation && abbreviation->start == code)
		return abbreviation;
	cursor_fail(cursor);
	return NULL;
}

void entry_skip(const struct abbreviations *table, const struct abbreviation *abbreviation,
		struct cursor *cursor)
{
	if (!abbreviation->size_varies) {
		cursor_bytes(cursor, abbreviation->size);
		return;
	}
	const struct attribute *attributes =
		&table->attributes.items[abbreviation->first_attribute];

	for (size_t i = 0; i < abbreviation->attribute_count; i++) {
		if (attributes[i].size == FORM_SIZE_VARIES)
			form_read(cursor, attributes[i].form, table->encoding);
		else
			cursor_bytes(cursor, attributes[i].size);
	}
}

void entry_read(const struct abbreviations *table, const struct abbreviation *abbreviation,
		struct cursor *cursor, struct dwarf_entry *entry)
{
	for (size_t i = 0; i < abbreviation->attribute_count; i++) {
		const struct attribute *attribute =
			&table->attributes.items[abbreviation->first_attribute + i];
		struct dwarf_value *value = &entry->values[attribute->field];

		*value = form_read(cursor, attribute->form, table->encoding);
		if (attribute->form == DW_FORM_implicit_const)
			value->number = (uint64_t)attribute->constant;
	}
	entry->fields = cursor->failed ? 0 : abbreviation->fields;
}
