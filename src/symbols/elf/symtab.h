/* The symbol tables of an ELF file. */
#pragma once

#include "base/cursor.h"
#include "symbols/elf/file.h"
#include "symbols/names/table.h"

struct elf_symbol {
	const char *name;
	uint64_t value;
	uint64_t size;
	uint16_t section;
	uint8_t type;
	uint8_t binding;
	uint8_t visibility;
};

struct elf_symtab {
	const struct elf_file *file;
	struct elf_bytes entries;
	struct elf_bytes names;
	size_t count;
	bool dynamic;
};

/* The section of type SHT_SYMTAB or SHT_DYNSYM, or NULL, as also if `file` is NULL. */
const struct elf_section *elf_symtab_section(const struct elf_file *file, uint32_t type);
/* Reads that section. It is empty if there is none. */
struct elf_symtab elf_symtab_open(struct elf_file *file, uint32_t type);
struct elf_symbol elf_symtab_symbol(const struct elf_symtab *symtab, size_t index);

/* The value of the first symbol of that name that the table defines. It looks at them all. */
MUST_USE bool elf_symtab_find(const struct elf_symtab *symtab, const char *name, uint64_t *value);

/* Where a table wants a symbol: at its offset in `mapped`, or at its address if that is NULL. In a
 * module that has yet to be linked, only the symbols of .text have a place. */
MUST_USE bool elf_symbol_place(const struct elf_symtab *symtab, const struct elf_symbol *symbol,
			       const struct elf_file *mapped, uint64_t *place);

/* Adds the functions, variables and labels that perf would. False when short of memory. */
MUST_USE bool elf_symtab_fill(const struct elf_symtab *symtab, const struct elf_file *mapped,
			      struct symbol_table *table);

/* A word of the file's own size. */
static inline uint64_t elf_read_word(const struct elf_file *file, struct cursor *cursor)
{
	return file->is_64_bit ? cursor_u64(cursor) : cursor_u32(cursor);
}
