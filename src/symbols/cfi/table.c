#include "symbols/cfi/table.h"

#include "symbols/cfi/entry.h"
#include "symbols/sorted.h"

/* Of those that start together, the longest is the last, which a search finds. */
static bool sort_functions(struct cfi_table *table)
{
	if (!vector_sort_by_start(&table->functions))
		return false;
	for (size_t i = 1; i < table->functions.count; i++) {
		struct cfi_function *function = &table->functions.items[i];

		if (function[-1].start == function->start && function[-1].size > function->size)
			*function = function[-1];
	}
	return true;
}

/* Linkers point the entries of discarded functions at address 0, or at the highest one. */
static bool is_live(const struct fde *fde)
{
	return fde->start && fde->size && fde->size <= UINT32_MAX &&
	       fde->start + fde->size > fde->start;
}

bool cfi_table_init(struct cfi_table *table, const struct cfi_section *section)
{
	struct cursor cursor =
		cursor_over(section->bytes, MIN(section->size, UINT32_MAX), section->swap);
	uint64_t parsed_offset = UINT64_MAX;
	bool has_cie = false;
	struct cfi_entry entry;
	struct cie cie;
	struct fde fde;

	*table = (struct cfi_table){ .section = *section };
	for (size_t offset = 0; cfi_next_entry(section, &cursor, &entry);
	     offset = cursor_offset(&cursor)) {
		if (entry.is_cie)
			continue;
		if (entry.cie_offset != parsed_offset)
			has_cie = cie_parse(section, entry.cie_offset, &cie);
		parsed_offset = entry.cie_offset;
		if (!has_cie || !fde_parse(section, &cie, entry.body, &fde) || !is_live(&fde))
			continue;
		while (!memcmp(section->bytes + offset, "\0\0\0", 4))
			offset += 4;
		struct cfi_function function = { fde.start, (uint32_t)fde.size, (uint32_t)offset };

		if (!vector_push(&table->functions, function)) {
			cfi_table_deinit(table);
			return false;
		}
	}
	if (sort_functions(table))
		return true;
	cfi_table_deinit(table);
	return false;
}

void cfi_table_deinit(struct cfi_table *table)
{
	vector_deinit(&table->functions);
}

const struct cfi_function *cfi_table_function(const struct cfi_table *table, uint64_t address)
{
	const struct cfi_function *functions = table->functions.items;
	size_t low = PARTITION_POINT(table->functions.count, i, functions[i].start <= address);

	if (!low || address - functions[low - 1].start >= functions[low - 1].size)
		return NULL;
	return &functions[low - 1];
}

bool cfi_table_rule(const struct cfi_table *table, uint64_t address, struct frame_rule *rule)
{
	const struct cfi_function *function = cfi_table_function(table, address);
	const struct cfi_section *section = &table->section;
	struct cfi_entry entry;
	struct cie cie;
	struct fde fde;

	return function && cfi_entry_at(section, function->entry, &entry) &&
	       cie_parse(section, entry.cie_offset, &cie) &&
	       fde_parse(section, &cie, entry.body, &fde) &&
	       cfi_run_program(section, &cie, &fde, address, rule);
}

bool cfi_locate_frames(const struct cfi_section *header, uint64_t *address)
{
	struct cursor cursor = cursor_over(header->bytes, header->size, header->swap);
	uint8_t version = cursor_u8(&cursor), encoding = cursor_u8(&cursor);

	cursor_bytes(&cursor, 2);
	*address = cfi_read_pointer(header, &cursor, encoding);
	return version == 1 && !cursor.failed;
}
