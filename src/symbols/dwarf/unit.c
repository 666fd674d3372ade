#include "symbols/dwarf/unit.h"

#include <dwarf.h>

#include "symbols/dwarf/related.h"
#include "symbols/sorted.h"

/* Enough for nearly every root entry, which spares reading the rest of the unit. */
#define USUAL_ROOT_SIZE KIB
#define LONGEST_INITIAL_LENGTH 12
/* A table's length is known only once it has been read. */
#define USUAL_ABBREVIATIONS_SIZE (8 * KIB)

static const char *const section_names[SECTION_COUNT] = {
	[SECTION_INFO] = "info",	 [SECTION_ABBREV] = "abbrev",
	[SECTION_LINE] = "line",	 [SECTION_STR] = "str",
	[SECTION_LINE_STR] = "line_str", [SECTION_STR_OFFSETS] = "str_offsets",
	[SECTION_ADDR] = "addr",	 [SECTION_RANGES] = "ranges",
	[SECTION_RNGLISTS] = "rnglists", [SECTION_ARANGES] = "aranges",
};

void dwarf_file_init(struct dwarf_file *file, struct dwarf *dwarf, struct elf_file *elf,
		     const char *suffix)
{
	*file = (struct dwarf_file){ .dwarf = dwarf, .elf = elf };
	for (size_t i = 0; elf && i < SECTION_COUNT; i++) {
		char name[32];

		stpcpy(stpcpy(stpcpy(name, ".debug_"), section_names[i]), suffix);
		file->sections[i] = elf_file_section(elf, name);
	}
}

void dwarf_file_deinit(struct dwarf_file *file)
{
	vector_for_each(place, &file->units)
		unit_destroy(place->unit);
	vector_deinit(&file->units);
}

struct elf_view *dwarf_file_view(const struct dwarf_file *file, enum dwarf_section section)
{
	return elf_file_view(file->elf, file->sections[section]);
}

struct cursor dwarf_file_cursor(const struct dwarf_file *file, enum dwarf_section section,
				uint64_t offset, uint64_t size)
{
	struct elf_view *view = dwarf_file_view(file, section);

	if (!view || offset > view->size)
		return cursor_over(NULL, 0, false);
	size = MIN(size, view->size - offset);
	const uint8_t *bytes = elf_view_bytes(view, offset, size);

	return cursor_over(bytes, bytes ? (size_t)size : 0, file->elf->swap);
}

/* With its length field, or 0 if there is no whole unit there. */
static uint64_t unit_size_at(const struct dwarf_file *file, uint64_t start, uint8_t *offset_size)
{
	struct cursor cursor = dwarf_file_cursor(file, SECTION_INFO, start, LONGEST_INITIAL_LENGTH);
	uint64_t length = read_initial_length(&cursor, offset_size);

	if (cursor.failed ||
	    length > dwarf_file_view(file, SECTION_INFO)->size - start - cursor_offset(&cursor))
		return 0;
	return length ? length + cursor_offset(&cursor) : 0;
}

size_t dwarf_file_count_units(struct dwarf_file *file)
{
	if (once_begin(&file->listed)) {
		uint8_t offset_size;

		for (uint64_t start = 0, size; (size = unit_size_at(file, start, &offset_size));
		     start += size)
			if (!vector_push(&file->units, (struct unit_place){ .start = start }))
				break;
		once_end(&file->listed);
	}
	return file->units.count;
}

struct unit *dwarf_file_unit(struct dwarf_file *file, size_t index)
{
	struct unit_place *place = &file->units.items[index];
	struct unit *known = place->unit;

	if (known)
		return known;
	struct contributions where = { .offsets[SECTION_INFO] = place->start };
	struct unit *unit = unit_create(file, &where, NULL);

	if (atomic_compare_exchange_strong(&place->unit, &known, unit))
		return unit;
	unit_destroy(unit);
	return known;
}

static bool read_header(struct unit *unit, struct cursor *cursor)
{
	struct encoding *encoding = &unit->encoding;

	read_initial_length(cursor, &encoding->offset_size);
	encoding->version = cursor_u16(cursor);
	unit->type = encoding->version >= 5 ? cursor_u8(cursor) : DW_UT_compile;
	if (encoding->version >= 5)
		encoding->address_size = cursor_u8(cursor);
	unit->abbreviations_offset += read_sized_number(cursor, encoding->offset_size);
	if (encoding->version < 5)
		encoding->address_size = cursor_u8(cursor);
	if (unit->type == DW_UT_skeleton || unit->type == DW_UT_split_compile)
		unit->split_id = cursor_u64(cursor);
	unit->first_entry = cursor_offset(cursor);
	return !cursor->failed && encoding->version >= 2 && encoding->version <= 5 &&
	       (encoding->address_size == 4 || encoding->address_size == 8) &&
	       unit->type != DW_UT_type && unit->type != DW_UT_split_type;
}

static bool read_abbreviations(const struct unit *unit, struct abbreviations *table, uint64_t last)
{
	for (uint64_t size = USUAL_ABBREVIATIONS_SIZE;; size *= 8) {
		struct cursor cursor = dwarf_file_cursor(unit->file, SECTION_ABBREV,
							 unit->abbreviations_offset, size);

		if (abbreviations_read(table, &cursor, unit->encoding, last))
			return true;
		abbreviations_deinit(table);
		if (!cursor.failed || (uint64_t)(cursor.at - cursor.start) + 16 < size)
			return false;
	}
}

static bool read_root(struct unit *unit, struct cursor cursor)
{
	CLEANUP(abbreviations_deinit) struct abbreviations table = { 0 };
	struct cursor ahead = cursor;

	if (!read_abbreviations(unit, &table, read_uleb(&ahead)))
		return false;
	const struct abbreviation *abbreviation = entry_begin(&table, &cursor);

	if (abbreviation)
		entry_read(&table, abbreviation, &cursor, &unit->root);
	return abbreviation && !cursor.failed;
}

/* A split unit's tables start after their headers, and it has its addresses from its skeleton. */
static void set_bases(struct unit *unit, const struct contributions *where)
{
	const struct dwarf_entry *root = &unit->root;
	uint64_t header = unit->encoding.offset_size == 8 ? 16 : 8;

	if (entry_value(root, FIELD_SPLIT_ID))
		unit->split_id = entry_number(root, FIELD_SPLIT_ID);
	if (unit->skeleton) {
		unit->strings_base = where->offsets[SECTION_STR_OFFSETS] +
				     (unit->encoding.version >= 5 ? header : 0);
		unit->range_lists_base = where->offsets[SECTION_RNGLISTS] + header + 4;
		unit->base_address = unit->skeleton->base_address;
		return;
	}
	unit->strings_base = entry_number(root, FIELD_STRINGS_BASE);
	unit->range_lists_base = entry_number(root, FIELD_RANGE_LISTS_BASE);
	if (!unit_address(unit, entry_value(root, FIELD_LOW_PC), &unit->base_address))
		unit->base_address = 0;
}

struct unit *unit_create(struct dwarf_file *file, const struct contributions *where,
			 const struct unit *skeleton)
{
	AUTO_FREE struct unit *unit = calloc(1, sizeof(*unit));

	if (!unit)
		return NULL;
	unit->file = file;
	unit->skeleton = skeleton;
	unit->start = where->offsets[SECTION_INFO];
	unit->abbreviations_offset = where->offsets[SECTION_ABBREV];
	unit->size = unit_size_at(file, unit->start, &unit->encoding.offset_size);
	struct cursor cursor = dwarf_file_cursor(file, SECTION_INFO, unit->start,
						 MIN(unit->size, USUAL_ROOT_SIZE));

	if (!read_header(unit, &cursor) ||
	    (!read_root(unit, cursor) && !read_root(unit, unit_cursor(unit, unit->first_entry))))
		return NULL;
	set_bases(unit, where);
	return TAKE(unit);
}

void unit_destroy(struct unit *unit)
{
	if (!unit)
		return;
	unit_destroy(unit->split);
	dwarf_file_deinit(&unit->split_file);
	elf_file_destroy(unit->split_file.elf);
	abbreviations_deinit(&unit->abbreviations);
	lines_deinit(&unit->lines);
	scopes_deinit(&unit->scopes);
	free(unit);
}

struct cursor unit_cursor(const struct unit *unit, uint64_t offset)
{
	struct cursor cursor = dwarf_file_cursor(unit->file, SECTION_INFO, unit->start, unit->size);

	cursor_bytes(&cursor, offset);
	return cursor;
}

const struct abbreviations *unit_abbreviations(struct unit *unit)
{
	if (once_begin(&unit->abbreviations_once)) {
		read_abbreviations(unit, &unit->abbreviations, 0);
		once_end(&unit->abbreviations_once);
	}
	return &unit->abbreviations;
}

static bool read_table(const struct dwarf_file *file, enum dwarf_section section, uint64_t base,
		       uint64_t index, unsigned size, uint64_t *number)
{
	struct cursor cursor = dwarf_file_cursor(file, section, base + index * size, size);

	*number = read_sized_number(&cursor, size);
	return !cursor.failed;
}

const char *unit_string(const struct unit *unit, const struct dwarf_value *value)
{
	const struct dwarf_file *file = unit->file;
	uint64_t offset;

	switch (value ? value->form : 0) {
	case DW_FORM_string:
		return value->bytes;
	case DW_FORM_strp:
		return elf_view_string(dwarf_file_view(file, SECTION_STR), value->number);
	case DW_FORM_line_strp:
		return elf_view_string(dwarf_file_view(file, SECTION_LINE_STR), value->number);
	case DW_FORM_strp_sup:
	case DW_FORM_GNU_strp_alt:
		return elf_view_string(dwarf_file_view(dwarf_supplement(file->dwarf), SECTION_STR),
				       value->number);
	case DW_FORM_strx:
	case DW_FORM_strx1 ... DW_FORM_strx4:
	case DW_FORM_GNU_str_index:
		if (!read_table(file, SECTION_STR_OFFSETS, unit->strings_base, value->number,
				unit->encoding.offset_size, &offset))
			return NULL;
		return elf_view_string(dwarf_file_view(file, SECTION_STR), offset);
	default:
		return NULL;
	}
}

bool unit_address(const struct unit *unit, const struct dwarf_value *value, uint64_t *address)
{
	const struct unit *owner = unit->skeleton ?: unit;

	if (!value || !form_is_address(value->form))
		return false;
	*address = value->number;
	return value->form == DW_FORM_addr ||
	       read_table(owner->file, SECTION_ADDR,
			  entry_number(&owner->root, FIELD_ADDRESSES_BASE), value->number,
			  unit->encoding.address_size, address);
}

static struct unit *unit_around(struct dwarf_file *file, uint64_t place, uint64_t *offset)
{
	size_t count = dwarf_file_count_units(file) ? vector_count_up_to(&file->units, place) : 0;
	struct unit *unit = count ? dwarf_file_unit(file, count - 1) : NULL;

	if (unit)
		*offset = place - unit->start;
	return unit;
}

struct unit *unit_reference(struct unit *unit, const struct dwarf_value *value, uint64_t *offset)
{
	switch (value ? value->form : 0) {
	case DW_FORM_ref1 ... DW_FORM_ref_udata:
		*offset = value->number;
		return unit;
	case DW_FORM_ref_addr:
		*offset = value->number - unit->start;
		if (*offset < unit->size)
			return unit;
		return unit->skeleton ? NULL : unit_around(unit->file, value->number, offset);
	case DW_FORM_ref_sup4:
	case DW_FORM_ref_sup8:
	case DW_FORM_GNU_ref_alt:
		return unit_around(dwarf_supplement(unit->file->dwarf), value->number, offset);
	default:
		return NULL;
	}
}
