#include "symbols/go/find.h"

#include "symbols/elf/symtab.h"

/* A position-independent program may have the table inside the last, under no name of its own. */
static const char *const table_sections[] = { ".gopclntab", ".data.rel.ro.gopclntab",
					      ".data.rel.ro" };
static const char *const module_sections[] = { ".go.module", ".noptrdata", ".data" };

static bool read_program(void *context, uint64_t address, void *bytes, size_t size)
{
	uint64_t offset;

	return elf_file_address_to_offset(context, address, &offset) &&
	       elf_file_read(context, offset, bytes, size);
}

struct memory_reader go_program_reader(struct elf_file *file)
{
	return (struct memory_reader){ read_program, file };
}

static struct cursor contents_of(struct elf_file *file, const struct elf_section *section)
{
	struct elf_bytes contents = elf_file_contents(file, section);

	return cursor_over(contents.bytes, contents.size, file->swap);
}

static bool place_by_data(struct elf_file *file, const struct elf_section *section,
			  struct go_table *table)
{
	uint64_t module[GO_MODULE_WORDS];

	for (struct cursor data = contents_of(file, section); cursor_left(&data);) {
		if ((module[0] = elf_read_word(file, &data)) != table->address)
			continue;
		struct cursor rest = data;

		for (size_t i = 1; i < GO_MODULE_WORDS; i++)
			module[i] = elf_read_word(file, &rest);
		if (go_table_place(table, module))
			return true;
	}
	return false;
}

/* Some linkers leave a pointer zero, and have its value only in its relocation. */
static bool place_by_relocations(struct elf_file *file, const struct elf_section *section,
				 struct go_table *table)
{
	uint64_t module[GO_MODULE_WORDS] = { 0 }, start = 0;

	for (int pass = 0; pass < 2; pass++) {
		for (struct cursor list = contents_of(file, section); cursor_left(&list);) {
			uint64_t target = elf_read_word(file, &list);

			elf_read_word(file, &list);
			uint64_t value = elf_read_word(file, &list);
			uint64_t index = (target - start) / table->word_size;

			if (!pass && value == table->address)
				start = target;
			else if (pass && index < GO_MODULE_WORDS)
				module[index] = value;
		}
	}
	return go_table_place(table, module);
}

static bool place(struct elf_file *file, struct go_table *table)
{
	for (size_t i = 0; i < ARRAY_SIZE(module_sections); i++)
		if (place_by_data(file, elf_file_section(file, module_sections[i]), table))
			return true;
	for (size_t i = 0; i < file->section_count; i++)
		if (file->sections[i].type == SHT_RELA &&
		    place_by_relocations(file, &file->sections[i], table))
			return true;
	return false;
}

static bool find_in_section(struct elf_file *file, const struct elf_section *section,
			    struct go_table *table)
{
	for (struct cursor rest = contents_of(file, section);
	     cursor_left(&rest) >= GO_HEADER_MAGIC_SIZE; cursor_u32(&rest)) {
		uint64_t address = section->address + cursor_offset(&rest);

		if (go_table_init(table, cursor_over(rest.at, cursor_left(&rest), rest.swap),
				  address) &&
		    (place(file, table) || (table->text && address == section->address)))
			return true;
	}
	return false;
}

struct go_table *go_find_table(struct elf_file *file)
{
	struct go_table table;

	if (!file || (!elf_file_section(file, ".go.buildinfo") &&
		      !elf_file_section(file, table_sections[0])))
		return NULL;
	for (size_t i = 0; i < ARRAY_SIZE(table_sections); i++) {
		if (!find_in_section(file, elf_file_section(file, table_sections[i]), &table))
			continue;
		struct go_table *copy = malloc(sizeof(*copy));

		return copy ? memcpy(copy, &table, sizeof(table)) : NULL;
	}
	return NULL;
}
