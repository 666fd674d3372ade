#include "symbols/dwarf/ranges.h"

#include <dwarf.h>

/* A list's length is known only once it has been read, so it is read in pieces. */
#define PIECE 512
#define LONGEST_ITEM 32

struct list_reader {
	struct range_reader *reader;
	const struct unit *unit;
	struct dwarf_span span;
	uint64_t base;
	struct cursor cursor;
	bool failed;
};

static void add_range(struct list_reader *list, uint64_t start, uint64_t end)
{
	if (list->cursor.failed || !dwarf_is_code(list->unit->file->dwarf, start, end))
		return;
	list->span.start = start;
	list->span.end = end;
	list->failed |= !vector_push(&list->reader->spans->added, list->span);
}

static uint64_t read_address(struct list_reader *list)
{
	return read_sized_number(&list->cursor, list->unit->encoding.address_size);
}

static uint64_t read_indexed_address(struct list_reader *list)
{
	struct dwarf_value index = { .form = DW_FORM_addrx, .number = read_uleb(&list->cursor) };
	uint64_t address;

	return unit_address(list->unit, &index, &address) ? address : 0;
}

/* Both give false at the end of the list. */
static bool read_old_item(struct list_reader *list)
{
	uint64_t start = read_address(list);
	uint64_t end = read_address(list);

	if (start == (list->unit->encoding.address_size == 4 ? UINT32_MAX : UINT64_MAX))
		list->base = end;
	else
		add_range(list, list->base + start, list->base + end);
	return start || end;
}

static bool read_item(struct list_reader *list)
{
	uint64_t start;

	switch (cursor_u8(&list->cursor)) {
	case DW_RLE_base_address:
		list->base = read_address(list);
		return true;
	case DW_RLE_base_addressx:
		list->base = read_indexed_address(list);
		return true;
	case DW_RLE_offset_pair:
		start = list->base + read_uleb(&list->cursor);
		add_range(list, start, list->base + read_uleb(&list->cursor));
		return true;
	case DW_RLE_start_end:
		start = read_address(list);
		add_range(list, start, read_address(list));
		return true;
	case DW_RLE_startx_endx:
		start = read_indexed_address(list);
		add_range(list, start, read_indexed_address(list));
		return true;
	case DW_RLE_start_length:
		start = read_address(list);
		break;
	case DW_RLE_startx_length:
		start = read_indexed_address(list);
		break;
	default:
		return false;
	}
	add_range(list, start, start + read_uleb(&list->cursor));
	return true;
}

static void read_list(struct list_reader *list, const struct dwarf_file *file,
		      enum dwarf_section section, uint64_t offset)
{
	do {
		if (cursor_left(&list->cursor) < LONGEST_ITEM) {
			offset += cursor_offset(&list->cursor);
			list->cursor = dwarf_file_cursor(file, section, offset, PIECE);
		}
		if (!list->reader->allowance) {
			list->failed = true;
			return;
		}
		list->reader->allowance--;
	} while ((section == SECTION_RANGES ? read_old_item(list) : read_item(list)) &&
		 !list->cursor.failed && !list->failed);
}

static void find_list(struct list_reader *list, const struct dwarf_value *ranges)
{
	const struct unit *unit = list->unit;
	const struct unit *skeleton = unit->skeleton;
	unsigned size = unit->encoding.offset_size;
	uint64_t offset = ranges->number;

	if (unit->encoding.version < 5) {
		if (skeleton)
			offset += entry_number(&skeleton->root, FIELD_SPLIT_RANGES_BASE);
		read_list(list, (skeleton ?: unit)->file, SECTION_RANGES, offset);
		return;
	}
	if (ranges->form == DW_FORM_rnglistx) {
		struct cursor table = dwarf_file_cursor(
			unit->file, SECTION_RNGLISTS, unit->range_lists_base + offset * size, size);

		offset = unit->range_lists_base + read_sized_number(&table, size);
		if (table.failed)
			return;
	}
	read_list(list, unit->file, SECTION_RNGLISTS, offset);
}

bool ranges_add(struct range_reader *reader, const struct unit *unit,
		const struct dwarf_entry *entry, struct dwarf_span span)
{
	struct list_reader list = {
		.reader = reader,
		.unit = unit,
		.span = span,
		.base = unit->base_address,
		.cursor = cursor_over(NULL, 0, false),
	};
	const struct dwarf_value *ranges = entry_value(entry, FIELD_RANGES);
	const struct dwarf_value *high = entry_value(entry, FIELD_HIGH_PC);
	uint64_t start, end;

	if (ranges)
		find_list(&list, ranges);
	else if (high && unit_address(unit, entry_value(entry, FIELD_LOW_PC), &start))
		add_range(&list, start,
			  unit_address(unit, high, &end) ? end : start + high->number);
	return !list.failed;
}
