#include "symbols/elf/symtab.h"

static size_t entry_size(const struct elf_file *file)
{
	return file->is_64_bit ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym);
}

const struct elf_section *elf_symtab_section(const struct elf_file *file, uint32_t type)
{
	for (size_t i = 0; file && i < file->section_count; i++)
		if (file->sections[i].type == type && file->sections[i].link < file->section_count)
			return &file->sections[i];
	return NULL;
}

struct elf_symtab elf_symtab_open(struct elf_file *file, uint32_t type)
{
	const struct elf_section *section = elf_symtab_section(file, type);
	struct elf_symtab symtab = { .file = file, .dynamic = type == SHT_DYNSYM };

	if (section) {
		symtab.entries = elf_file_contents(file, section);
		symtab.names = elf_file_contents(file, &file->sections[section->link]);
		symtab.count = symtab.entries.size / entry_size(file);
	}
	return symtab;
}

struct elf_symbol elf_symtab_symbol(const struct elf_symtab *symtab, size_t index)
{
	struct elf_symbol symbol = { .name = "" };

	if (index >= symtab->count || !symtab->entries.bytes)
		return symbol;
	const struct elf_file *file = symtab->file;
	size_t size = entry_size(file);
	struct cursor cursor = cursor_over(symtab->entries.bytes + index * size, size, file->swap);
	uint32_t name = cursor_u32(&cursor);

	if (!file->is_64_bit) {
		symbol.value = cursor_u32(&cursor);
		symbol.size = cursor_u32(&cursor);
	}
	uint8_t info = cursor_u8(&cursor);

	symbol.type = ELF64_ST_TYPE(info);
	symbol.binding = ELF64_ST_BIND(info);
	symbol.visibility = ELF64_ST_VISIBILITY(cursor_u8(&cursor));
	symbol.section = cursor_u16(&cursor);
	if (file->is_64_bit) {
		symbol.value = cursor_u64(&cursor);
		symbol.size = cursor_u64(&cursor);
	}
	if (name && name < symtab->names.size)
		symbol.name = (const char *)symtab->names.bytes + name;
	else
		symbol.section = SHN_UNDEF;
	/* The lowest bit marks Thumb code. */
	if (file->machine == EM_ARM && symbol.type == STT_FUNC)
		symbol.value &= ~UINT64_C(1);
	return symbol;
}

static const struct elf_section *section_of(const struct elf_symtab *symtab,
					    const struct elf_symbol *symbol)
{
	if (symbol->section == SHN_UNDEF || symbol->section >= SHN_LORESERVE ||
	    symbol->section >= symtab->file->section_count)
		return NULL;
	return &symtab->file->sections[symbol->section];
}

bool elf_symbol_place(const struct elf_symtab *symtab, const struct elf_symbol *symbol,
		      const struct elf_file *mapped, uint64_t *place)
{
	const struct elf_section *section = section_of(symtab, symbol);

	*place = symbol->value;
	if (!section || !(section->flags & SHF_ALLOC))
		return false;
	if (symtab->file->type == ET_REL)
		return !strcmp(section->name, ".text");
	return !mapped || elf_file_address_to_offset(mapped, symbol->value, place);
}

/* $a, $t, $x and $d say what kind of bytes follow, on ARM and RISC-V. */
static bool is_mapping_symbol(const struct elf_file *file, const char *name)
{
	return (file->machine == EM_ARM || file->machine == EM_AARCH64 ||
		file->machine == EM_RISCV) &&
	       name[0] == '$' && name[1] && strchr("atxd", name[1]) &&
	       (!name[2] || name[2] == '.' || file->machine == EM_RISCV);
}

static bool names_a_place(const struct elf_symtab *symtab, const struct elf_symbol *symbol)
{
	if (symbol->type == STT_FUNC || symbol->type == STT_GNU_IFUNC || symbol->type == STT_OBJECT)
		return true;
	const struct elf_section *section = section_of(symtab, symbol);

	return symbol->type == STT_NOTYPE && section && symbol->visibility != STV_HIDDEN &&
	       symbol->visibility != STV_INTERNAL &&
	       (strstr(section->name, "text") || strstr(section->name, "data")) &&
	       !is_mapping_symbol(symtab->file, symbol->name);
}

bool elf_symtab_fill(const struct elf_symtab *symtab, const struct elf_file *mapped,
		     struct symbol_table *table)
{
	if (!vector_reserve(&table->entries, symtab->count))
		return false;
	for (size_t i = 0; i < symtab->count; i++) {
		struct elf_symbol symbol = elf_symtab_symbol(symtab, i);
		uint64_t place;

		if (!names_a_place(symtab, &symbol) ||
		    !elf_symbol_place(symtab, &symbol, mapped, &place))
			continue;
		table->entries.items[table->entries.count++] = (struct table_entry){
			.start = place,
			.name = symbol.name,
			.size = (uint32_t)MIN(symbol.size, UINT32_MAX),
			.binding = symbol.binding == STB_GLOBAL ? BINDING_GLOBAL
				   : symbol.binding == STB_WEAK ? BINDING_WEAK
								: BINDING_LOCAL,
			.dynamic = symtab->dynamic,
			/* kallsyms has the kernel's labels, so its image keeps them too. */
			.is_label = mapped && symbol.type == STT_NOTYPE && !symbol.size,
		};
	}
	return true;
}

bool elf_symtab_find(const struct elf_symtab *symtab, const char *name, uint64_t *value)
{
	for (size_t i = 0; i < symtab->count; i++) {
		struct elf_symbol symbol = elf_symtab_symbol(symtab, i);

		*value = symbol.value;
		if (symbol.section != SHN_UNDEF && !strcmp(symbol.name, name))
			return true;
	}
	return false;
}
