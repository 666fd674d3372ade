#include "symbols/elf/exports.h"

#include "symbols/elf/symtab.h"

enum {
	NAME_SIZE_MAX = 256,
	CHAIN_MAX = 4096,
};

static uint32_t gnu_hash(const char *name)
{
	uint32_t hash = 5381;

	while (*name)
		hash = hash * 33 + (uint8_t)*name++;
	return hash;
}

static bool read_u32(struct elf_file *file, uint64_t offset, uint32_t *value)
{
	if (!elf_file_read(file, offset, value, sizeof(*value)))
		return false;
	*value = file->swap ? __builtin_bswap32(*value) : *value;
	return true;
}

static bool defines(struct elf_file *file, const struct elf_section *symbols, uint32_t index,
		    const char *name, uint64_t *address)
{
	uint8_t entry[sizeof(Elf64_Sym)];
	size_t size = file->is_64_bit ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym);
	struct elf_symtab one = { file, { entry, size }, .count = 1 };
	uint64_t offset = symbols->offset + (uint64_t)index * size;
	size_t length = strlen(name) + 1;
	char found[NAME_SIZE_MAX];
	uint32_t name_offset;

	if (length > sizeof(found) || !elf_file_read(file, offset, entry, size) ||
	    !read_u32(file, offset, &name_offset) ||
	    !elf_file_read(file, file->sections[symbols->link].offset + name_offset, found, length))
		return false;
	*address = elf_symtab_symbol(&one, 0).value;
	return *address && !memcmp(found, name, length);
}

static bool find_by_hash(struct elf_file *file, const struct elf_section *table,
			 const struct elf_section *symbols, const char *name, uint64_t *address)
{
	uint32_t buckets, first_hashed, filter_words, index, link, hash = gnu_hash(name);

	if (!read_u32(file, table->offset, &buckets) || !buckets ||
	    !read_u32(file, table->offset + 4, &first_hashed) ||
	    !read_u32(file, table->offset + 8, &filter_words))
		return false;
	uint64_t heads = table->offset + 16 + (uint64_t)filter_words * (file->is_64_bit ? 8 : 4);
	uint64_t links = heads + 4 * (uint64_t)buckets;

	if (!read_u32(file, heads + 4 * (uint64_t)(hash % buckets), &index) || index < first_hashed)
		return false;
	for (unsigned steps = 0; steps < CHAIN_MAX; steps++, index++) {
		if (!read_u32(file, links + 4 * (uint64_t)(index - first_hashed), &link))
			return false;
		if (link >> 1 == hash >> 1 && defines(file, symbols, index, name, address))
			return true;
		if (link & 1)
			break;
	}
	return false;
}

bool elf_find_export(struct elf_file *file, const char *name, uint64_t *address)
{
	const struct elf_section *symbols = elf_symtab_section(file, SHT_DYNSYM);
	const struct elf_section *table = elf_symtab_section(file, SHT_GNU_HASH);

	if (symbols && table)
		return find_by_hash(file, table, symbols, name, address);
	struct elf_symtab symtab = elf_symtab_open(file, SHT_DYNSYM);

	return elf_symtab_find(&symtab, name, address);
}
