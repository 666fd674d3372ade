#include "symbols/dwarf/form.h"

#include <dwarf.h>

unsigned form_size(uint32_t form, struct encoding encoding)
{
	switch (form) {
	case DW_FORM_flag_present:
	case DW_FORM_implicit_const:
		return 0;
	case DW_FORM_data1:
	case DW_FORM_flag:
	case DW_FORM_ref1:
	case DW_FORM_strx1:
	case DW_FORM_addrx1:
		return 1;
	case DW_FORM_data2:
	case DW_FORM_ref2:
	case DW_FORM_strx2:
	case DW_FORM_addrx2:
		return 2;
	case DW_FORM_strx3:
	case DW_FORM_addrx3:
		return 3;
	case DW_FORM_data4:
	case DW_FORM_ref4:
	case DW_FORM_ref_sup4:
	case DW_FORM_strx4:
	case DW_FORM_addrx4:
		return 4;
	case DW_FORM_data8:
	case DW_FORM_ref8:
	case DW_FORM_ref_sig8:
	case DW_FORM_ref_sup8:
		return 8;
	case DW_FORM_data16:
		return 16;
	case DW_FORM_addr:
		return encoding.address_size;
	case DW_FORM_ref_addr:
		return encoding.version == 2 ? encoding.address_size : encoding.offset_size;
	case DW_FORM_strp:
	case DW_FORM_line_strp:
	case DW_FORM_strp_sup:
	case DW_FORM_sec_offset:
	case DW_FORM_GNU_ref_alt:
	case DW_FORM_GNU_strp_alt:
		return encoding.offset_size;
	default:
		return FORM_SIZE_VARIES;
	}
}

uint64_t read_sized_number(struct cursor *cursor, unsigned size)
{
	switch (size) {
	case 1:
		return cursor_u8(cursor);
	case 2:
		return cursor_u16(cursor);
	case 3: {
		uint64_t first = cursor_u8(cursor);
		uint64_t rest = cursor_u16(cursor);

		return cursor->swap != HOST_IS_BIG_ENDIAN ? first << 16 | rest : rest << 8 | first;
	}
	case 4:
		return cursor_u32(cursor);
	case 8:
		return cursor_u64(cursor);
	default:
		cursor_fail(cursor);
		return 0;
	}
}

static void read_varying(struct cursor *cursor, struct dwarf_value *value)
{
	switch (value->form) {
	case DW_FORM_udata:
	case DW_FORM_ref_udata:
	case DW_FORM_strx:
	case DW_FORM_addrx:
	case DW_FORM_loclistx:
	case DW_FORM_rnglistx:
	case DW_FORM_GNU_addr_index:
	case DW_FORM_GNU_str_index:
		value->number = read_uleb(cursor);
		break;
	case DW_FORM_sdata:
		value->number = (uint64_t)cursor_sleb128(cursor);
		break;
	case DW_FORM_string:
		value->bytes = cursor_string(cursor);
		break;
	case DW_FORM_exprloc:
	case DW_FORM_block:
		cursor_bytes(cursor, read_uleb(cursor));
		break;
	case DW_FORM_block1:
		cursor_bytes(cursor, cursor_u8(cursor));
		break;
	case DW_FORM_block2:
		cursor_bytes(cursor, cursor_u16(cursor));
		break;
	case DW_FORM_block4:
		cursor_bytes(cursor, cursor_u32(cursor));
		break;
	default:
		cursor_fail(cursor);
	}
}

struct dwarf_value form_read(struct cursor *cursor, uint32_t form, struct encoding encoding)
{
	struct dwarf_value value = { .form = form == DW_FORM_indirect ? (uint32_t)read_uleb(cursor)
								      : form };
	unsigned size = form_size(value.form, encoding);

	if (size == FORM_SIZE_VARIES)
		read_varying(cursor, &value);
	else if (size > sizeof(value.number))
		value.bytes = cursor_bytes(cursor, size);
	else if (size)
		value.number = read_sized_number(cursor, size);
	return value;
}

bool form_is_address(uint32_t form)
{
	return form == DW_FORM_addr || form == DW_FORM_addrx || form == DW_FORM_GNU_addr_index ||
	       (form >= DW_FORM_addrx1 && form <= DW_FORM_addrx4);
}

uint64_t read_initial_length(struct cursor *cursor, uint8_t *offset_size)
{
	uint32_t length = cursor_u32(cursor);

	*offset_size = length == UINT32_MAX ? 8 : 4;
	return length == UINT32_MAX ? cursor_u64(cursor) : length;
}
