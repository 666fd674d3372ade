/* Stubs need not stand in the order of their relocations: glibc's do not. So on x86-64 each stub is
 * decoded for the slot that it jumps through. Elsewhere the order has to do. */
#include "symbols/elf/plt.h"

#include "base/containers/map.h"
#include "symbols/elf/symtab.h"
#include "symbols/elf/view.h"

static const char *const stub_sections[] = { ".plt", ".plt.sec", ".plt.got", ".iplt" };

struct relocation {
	uint64_t slot;
	uint64_t symbol; /* 0 where the addend is the address of a resolver */
	uint64_t addend;
};

struct stub_reader {
	struct elf_file *file;
	const struct symbol_table *functions;
	struct texts *texts;
	struct symbol_table *stubs;
	struct elf_symtab dynamic;
	VECTOR(struct relocation) relocations; /* those of .rela.plt first */
	size_t lazy_count;
	struct map by_slot;
	struct map indirect; /* names by address */
};

static bool holds_stubs(const struct elf_section *section)
{
	for (size_t i = 0; i < ARRAY_SIZE(stub_sections); i++)
		if (!strcmp(section->name, stub_sections[i]))
			return true;
	return false;
}

const struct elf_section *elf_plt_section(const struct elf_file *file, uint64_t offset)
{
	for (size_t i = 0; i < file->section_count; i++) {
		const struct elf_section *section = &file->sections[i];

		if ((section->flags & SHF_EXECINSTR) && offset - section->offset < section->size)
			return holds_stubs(section) ? section : NULL;
	}
	return NULL;
}

static size_t relocation_size(const struct elf_file *file, const struct elf_section *section)
{
	return (file->is_64_bit ? 8 : 4) * (section->type == SHT_RELA ? 3 : 2);
}

static bool read_relocation(struct elf_file *file, const struct elf_section *section, size_t index,
			    struct relocation *relocation, uint32_t *type)
{
	size_t size = relocation_size(file, section);
	const void *bytes = elf_view_bytes(elf_file_view(file, section), index * size, size);

	if (!bytes)
		return false;
	struct cursor cursor = cursor_over(bytes, size, file->swap);

	relocation->slot = elf_read_word(file, &cursor);
	uint64_t info = elf_read_word(file, &cursor);

	relocation->symbol = file->is_64_bit ? ELF64_R_SYM(info) : ELF32_R_SYM(info);
	*type = (uint32_t)(file->is_64_bit ? ELF64_R_TYPE(info) : ELF32_R_TYPE(info));
	relocation->addend = elf_read_word(file, &cursor);
	return true;
}

static bool keep_relocation(struct stub_reader *reader, struct relocation relocation)
{
	return map_set(&reader->by_slot, relocation.slot, reader->relocations.count) &&
	       vector_push(&reader->relocations, relocation);
}

static bool read_lazy_relocations(struct stub_reader *reader)
{
	const struct elf_section *section = elf_file_section(reader->file, ".rela.plt")
						    ?: elf_file_section(reader->file, ".rel.plt");
	struct relocation relocation;
	uint32_t type;

	while (section &&
	       read_relocation(reader->file, section, reader->lazy_count, &relocation, &type)) {
		if (!keep_relocation(reader, relocation))
			return false;
		reader->lazy_count++;
	}
	return true;
}

/* Linkers put the relative ones first, and there can be millions of those. */
static bool read_eager_relocations(struct stub_reader *reader)
{
	const struct elf_section *section = elf_file_section(reader->file, ".rela.dyn");
	size_t left = section ? (size_t)section->size / relocation_size(reader->file, section) : 0;
	struct relocation relocation;
	uint32_t type;

	while (left-- && read_relocation(reader->file, section, left, &relocation, &type) &&
	       type != R_X86_64_RELATIVE)
		if ((type == R_X86_64_GLOB_DAT || type == R_X86_64_IRELATIVE) &&
		    !keep_relocation(reader, relocation))
			return false;
	return true;
}

/* An IFUNC's address is that of its resolver, which has a name of its own. */
static bool index_indirect_functions(struct stub_reader *reader)
{
	for (size_t i = 0; i < reader->dynamic.count; i++) {
		struct elf_symbol symbol = elf_symtab_symbol(&reader->dynamic, i);

		if (symbol.type != STT_GNU_IFUNC)
			continue;
		struct map_entry *entry = map_insert(&reader->indirect, symbol.value);

		if (!entry)
			return false;
		const char *known = entry->pointer;

		if (!known || (COMPARE(strspn(symbol.name, "_"), strspn(known, "_"))
				       ?: COMPARE(strlen(known), strlen(symbol.name))) < 0)
			entry->pointer = (void *)symbol.name;
	}
	return true;
}

static const char *target_name(const struct stub_reader *reader,
			       const struct relocation *relocation)
{
	const char *name =
		relocation->symbol
			? elf_symtab_symbol(&reader->dynamic, (size_t)relocation->symbol).name
			: map_pointer(&reader->indirect, relocation->addend);
	struct symbol resolver;
	uint64_t offset;

	if (name)
		return texts_demangle(reader->texts, name, NULL);
	if (elf_file_address_to_offset(reader->file, relocation->addend, &offset) &&
	    symbol_table_find(reader->functions, offset, &resolver) && resolver.start == offset)
		return resolver.name;
	return "";
}

static bool add_stub(struct stub_reader *reader, uint64_t offset, size_t size, size_t relocation)
{
	const char *target = target_name(reader, &reader->relocations.items[relocation]);
	const char *name = texts_printf(reader->texts, "%s@plt", target);

	return name && vector_push(&reader->stubs->entries, (struct table_entry){
								    .start = offset,
								    .name = name,
								    .size = (uint32_t)size,
							    });
}

static bool skip_code(struct cursor *code, const char *instruction)
{
	size_t length = strlen(instruction);

	if (cursor_left(code) < length || memcmp(code->at, instruction, length) != 0)
		return false;
	return cursor_bytes(code, length);
}

static bool decode_x86_64_stub(const struct stub_reader *reader, struct cursor code,
			       uint64_t address, size_t *relocation)
{
	skip_code(&code, "\xf3\x0f\x1e\xfa"); /* endbr64 */
	if (skip_code(&code, "\x68")) { /* push $index: the half that binds at the first call */
		*relocation = cursor_u32(&code);
		return *relocation < reader->lazy_count;
	}
	if (skip_code(&code, "\x41\xbb")) /* mold's mov $index, %r11d */
		cursor_u32(&code);
	skip_code(&code, "\xf2"); /* bnd */
	if (!skip_code(&code, "\xff\x25")) /* jmp *distance(%rip) */
		return false;
	int64_t distance = (int32_t)cursor_u32(&code);
	const struct map_entry *slot =
		map_find(&reader->by_slot, address + cursor_offset(&code) + (uint64_t)distance);

	*relocation = slot ? (size_t)slot->value : 0;
	return slot && !code.failed;
}

/* The headers do not always say: a stub of 8 bytes is a jump and a two-byte nop. */
static size_t x86_64_stub_size(const struct elf_section *section, struct elf_bytes code)
{
	bool is_short = code.size >= 8 && !memcmp(code.bytes, "\xff\x25", 2) &&
			!memcmp(code.bytes + 6, "\x66\x90", 2);

	return is_short || section->entry_size == 8 ? 8 : 16;
}

static bool add_x86_64_section(struct stub_reader *reader, const struct elf_section *section)
{
	struct elf_bytes code = elf_file_contents(reader->file, section);
	size_t size = x86_64_stub_size(section, code);
	size_t relocation;

	for (size_t at = 0; at + size <= code.size; at += size)
		if (decode_x86_64_stub(reader,
				       cursor_over(code.bytes + at, size, reader->file->swap),
				       section->address + at, &relocation) &&
		    !add_stub(reader, section->offset + at, size, relocation))
			return false;
	return true;
}

static bool add_x86_64_stubs(struct stub_reader *reader)
{
	if (!read_eager_relocations(reader))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(stub_sections); i++) {
		const struct elf_section *section =
			elf_file_section(reader->file, stub_sections[i]);

		if (section && !add_x86_64_section(reader, section))
			return false;
	}
	return true;
}

static int compare_slots(const void *a, const void *b)
{
	return COMPARE(((const struct relocation *)a)->slot, ((const struct relocation *)b)->slot);
}

/* Stubs stand in the order of their slots, after a header. */
static bool add_stubs_in_order(struct stub_reader *reader)
{
	const struct elf_section *section = elf_file_section(reader->file, ".plt");

	if (!section)
		return true;
	uint64_t header = section->entry_size;
	uint64_t size = section->entry_size;

	if (reader->file->machine == EM_AARCH64 || reader->file->machine == EM_RISCV) {
		header = 32;
		/* Landing pads and signed pointers make them longer. */
		size = section->size == header + 24 * reader->lazy_count ? 24 : 16;
	} else if (reader->file->machine == EM_ARM) {
		header = 20;
		size = 12;
	} else if (reader->file->machine == EM_386) {
		header = size = 16;
	}
	vector_sort(&reader->relocations, compare_slots);
	for (size_t i = 0; size && i < reader->lazy_count; i++)
		if (header + (i + 1) * size <= section->size &&
		    !add_stub(reader, section->offset + header + i * size, (size_t)size, i))
			return false;
	return true;
}

bool elf_plt_fill(struct elf_file *file, const struct symbol_table *functions, struct texts *texts,
		  struct symbol_table *stubs)
{
	struct stub_reader reader = {
		.file = file,
		.functions = functions,
		.texts = texts,
		.stubs = stubs,
		.dynamic = elf_symtab_open(file, SHT_DYNSYM),
	};
	bool done = read_lazy_relocations(&reader) && index_indirect_functions(&reader) &&
		    (file->machine == EM_X86_64 ? add_x86_64_stubs(&reader)
						: add_stubs_in_order(&reader));

	vector_deinit(&reader.relocations);
	map_deinit(&reader.by_slot);
	map_deinit(&reader.indirect);
	return done;
}
