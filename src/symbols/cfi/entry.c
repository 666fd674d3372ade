#include "symbols/cfi/entry.h"

#include <dwarf.h>

enum {
	ENCODING_FORM = 0x0f,
	ENCODING_BASE = 0x70,
};

static uint64_t read_form(const struct cfi_section *section, struct cursor *cursor, uint8_t form)
{
	switch (form) {
	case DW_EH_PE_absptr:
		return section->is_64_bit ? cursor_u64(cursor) : cursor_u32(cursor);
	case DW_EH_PE_uleb128:
		return cursor_uleb128(cursor);
	case DW_EH_PE_udata2:
		return cursor_u16(cursor);
	case DW_EH_PE_udata4:
		return cursor_u32(cursor);
	case DW_EH_PE_udata8:
	case DW_EH_PE_sdata8:
		return cursor_u64(cursor);
	case DW_EH_PE_sleb128:
		return (uint64_t)cursor_sleb128(cursor);
	case DW_EH_PE_sdata2:
		return (uint64_t)(int16_t)cursor_u16(cursor);
	case DW_EH_PE_sdata4:
		return (uint64_t)(int32_t)cursor_u32(cursor);
	default:
		cursor_fail(cursor);
		return 0;
	}
}

uint64_t cfi_read_pointer(const struct cfi_section *section, struct cursor *cursor,
			  uint8_t encoding)
{
	uint64_t place = section->address + ((uintptr_t)cursor->at - (uintptr_t)section->bytes);
	uint64_t value = read_form(section, cursor, encoding & ENCODING_FORM);

	if ((encoding & ENCODING_BASE) == DW_EH_PE_pcrel)
		value += place;
	else if ((encoding & ENCODING_BASE) != DW_EH_PE_absptr)
		cursor_fail(cursor);
	return section->is_64_bit ? value : (uint32_t)value;
}

bool cfi_next_entry(const struct cfi_section *section, struct cursor *cursor,
		    struct cfi_entry *entry)
{
	uint64_t length;

	/* A length of zero ends the entries of one input file, and some linkers leave it in. */
	do
		length = cursor_u32(cursor);
	while (!length && cursor_left(cursor));
	bool is_wide = length == UINT32_MAX;

	if (is_wide)
		length = cursor_u64(cursor);
	uint64_t id_offset = cursor_offset(cursor);

	entry->body = cursor_slice(cursor, length);
	if (section->is_debug_frame) {
		entry->cie_offset = is_wide ? cursor_u64(&entry->body) : cursor_u32(&entry->body);
		entry->is_cie = entry->cie_offset == (is_wide ? UINT64_MAX : UINT32_MAX);
	} else {
		entry->cie_offset = id_offset - cursor_u32(&entry->body);
		entry->is_cie = entry->cie_offset == id_offset;
	}
	return !entry->body.failed;
}

bool cfi_entry_at(const struct cfi_section *section, uint64_t offset, struct cfi_entry *entry)
{
	struct cursor cursor = cursor_over(section->bytes, section->size, section->swap);

	cursor_seek(&cursor, offset);
	struct cursor length = cursor;

	return cursor_u32(&length) && cfi_next_entry(section, &cursor, entry);
}

/* The data has its own length, so what follows an unknown letter can be left unread. */
static bool parse_augmentation(const struct cfi_section *section, const char *letters,
			       struct cursor data, struct cie *cie)
{
	for (; *letters && !data.failed; letters++) {
		if (*letters == 'R')
			cie->pointer_encoding = cursor_u8(&data);
		else if (*letters == 'L')
			cursor_u8(&data);
		else if (*letters == 'P')
			read_form(section, &data, cursor_u8(&data) & ENCODING_FORM);
		else if (*letters == 'S')
			cie->is_signal_frame = true;
		else if (*letters != 'B' && *letters != 'G') /* aarch64: key B, and tagged frames */
			break;
	}
	return !data.failed;
}

bool cie_parse(const struct cfi_section *section, uint64_t offset, struct cie *cie)
{
	const size_t longest_augmentation = 16;
	struct cfi_entry entry;

	if (!cfi_entry_at(section, offset, &entry) || !entry.is_cie)
		return false;
	struct cursor *body = &entry.body;
	uint8_t version = cursor_u8(body);

	if (!memchr(body->at, 0, MIN(cursor_left(body), longest_augmentation)))
		return false;
	const char *letters = cursor_string(body);

	if (!letters || (version != 1 && version != 3 && version != 4))
		return false;
	if (version == 4 && (cursor_u8(body) != (section->is_64_bit ? 8 : 4) || cursor_u8(body)))
		return false;
	*cie = (struct cie){ .has_augmentation_data = *letters == 'z' };
	cie->code_alignment = cursor_uleb128(body);
	cie->data_alignment = cursor_sleb128(body);
	cie->return_register = version == 1 ? cursor_u8(body) : cursor_uleb128(body);
	if (cie->has_augmentation_data) {
		if (!parse_augmentation(section, letters + 1,
					cursor_slice(body, cursor_uleb128(body)), cie))
			return false;
	} else if (!strcmp(letters, "S")) {
		cie->is_signal_frame = true;
	} else if (*letters) {
		return false;
	}
	cie->instructions = *body;
	return !body->failed;
}

bool fde_parse(const struct cfi_section *section, const struct cie *cie, struct cursor body,
	       struct fde *fde)
{
	fde->start = cfi_read_pointer(section, &body, cie->pointer_encoding);
	fde->size = read_form(section, &body, cie->pointer_encoding & ENCODING_FORM);
	if (cie->has_augmentation_data)
		cursor_bytes(&body, cursor_uleb128(&body));
	fde->instructions = body;
	return !body.failed;
}
