#include "support/elf_builder.h"

#include "support/seeds.h"
#include "support/test.h"

void built_patch(struct elf_builder *builder, size_t offset, uint64_t number, size_t size)
{
	for (size_t i = 0; i < size; i++)
		builder->file.bytes[offset + (builder->big_endian ? size - 1 - i : i)] =
			(char)(number >> 8 * i);
}

void built_put(struct elf_builder *builder, uint64_t number, size_t size)
{
	output_repeat(&builder->file, 0, size);
	built_patch(builder, builder->file.size - size, number, size);
}

void built_put_word(struct elf_builder *builder, uint64_t number)
{
	built_put(builder, number, builder->is_32_bit ? 4 : 8);
}

void built_put_string(struct elf_builder *builder, const char *text)
{
	output_bytes(&builder->file, text, strlen(text) + 1);
}

static void end_section(struct elf_builder *builder)
{
	struct built_section *last = &builder->sections[builder->section_count - 1];

	last->size = last->type ? builder->file.size - last->offset : 0;
	output_repeat(&builder->file, 0, -builder->file.size % 16);
}

uint64_t built_section(struct elf_builder *builder, const char *name, uint32_t type, uint64_t flags)
{
	end_section(builder);
	assert_true(builder->section_count < BUILT_SECTIONS_MAX);
	builder->sections[builder->section_count++] = (struct built_section){
		.name = name, .type = type, .flags = flags, .offset = builder->file.size
	};
	return builder->file.size;
}

void built_begin(struct elf_builder *builder, const char *build_id)
{
	struct build_id id;

	builder->file = OUTPUT_TO_MEMORY;
	builder->sections[0] = (struct built_section){ .name = "" };
	builder->section_count = 1;
	output_repeat(&builder->file, 0, BUILT_TEXT);
	built_section(builder, ".text", SHT_PROGBITS, SHF_ALLOC | SHF_EXECINSTR);
	for (unsigned i = 0; i < BUILT_TEXT_SIZE; i++)
		built_put(builder, i, 1);
	if (!build_id)
		return;
	assert_true(build_id_from_text(build_id, &id));
	built_section(builder, ".note.gnu.build-id", SHT_NOTE, SHF_ALLOC);
	built_put(builder, 4, 4);
	built_put(builder, id.size, 4);
	built_put(builder, NT_GNU_BUILD_ID, 4);
	built_put_string(builder, "GNU");
	output_bytes(&builder->file, id.bytes, id.size);
}

static void put_symbol(struct elf_builder *builder, const struct built_symbol *symbol, size_t name)
{
	uint64_t value = symbol->offset + (builder->type == ET_REL ? -BUILT_TEXT : BUILT_BASE);

	built_put(builder, name, 4);
	if (builder->is_32_bit) {
		built_put(builder, value, 4);
		built_put(builder, symbol->size, 4);
	}
	built_put(builder, ELF64_ST_INFO(symbol->binding, symbol->type), 1);
	built_put(builder, STV_DEFAULT, 1);
	built_put(builder, symbol->offset ? 1 : SHN_UNDEF, 2);
	if (!builder->is_32_bit) {
		built_put(builder, value, 8);
		built_put(builder, symbol->size, 8);
	}
}

void built_symbols(struct elf_builder *builder, uint32_t type, const struct built_symbol *symbols)
{
	size_t name = 1;

	built_section(builder, type == SHT_DYNSYM ? ".dynsym" : ".symtab", type, 0);
	builder->sections[builder->section_count - 1].link = (uint32_t)builder->section_count;
	put_symbol(builder, &(struct built_symbol){ 0 }, 0);
	for (const struct built_symbol *symbol = symbols; symbol->name; symbol++) {
		put_symbol(builder, symbol, name);
		name += strlen(symbol->name) + 1;
	}
	built_section(builder, type == SHT_DYNSYM ? ".dynstr" : ".strtab", SHT_STRTAB, 0);
	built_put_string(builder, "");
	for (const struct built_symbol *symbol = symbols; symbol->name; symbol++)
		built_put_string(builder, symbol->name);
}

static void put_section_headers(struct elf_builder *builder)
{
	size_t name = 0;

	for (size_t i = 0; i < builder->section_count; i++) {
		const struct built_section *section = &builder->sections[i];

		built_put(builder, name, 4);
		built_put(builder, section->type, 4);
		built_put_word(builder, section->flags);
		built_put_word(builder,
			       section->flags & SHF_ALLOC ? BUILT_BASE + section->offset : 0);
		built_put_word(builder, section->offset);
		built_put_word(builder, section->size);
		built_put(builder, section->link, 4);
		built_put(builder, 0, 4);
		built_put_word(builder, 1);
		built_put_word(builder, 0);
		name += strlen(section->name) + 1;
	}
}

static void put_file_header(struct elf_builder *builder, size_t section_headers)
{
	bool narrow = builder->is_32_bit;
	size_t size = narrow ? sizeof(Elf32_Ehdr) : sizeof(Elf64_Ehdr);

	output_string(&builder->file, ELFMAG);
	built_put(builder, narrow ? ELFCLASS32 : ELFCLASS64, 1);
	built_put(builder, builder->big_endian ? ELFDATA2MSB : ELFDATA2LSB, 1);
	built_put(builder, EV_CURRENT, 1);
	output_repeat(&builder->file, 0, EI_NIDENT - EI_OSABI);
	built_put(builder, builder->type ?: ET_DYN, 2);
	built_put(builder, builder->machine, 2);
	built_put(builder, EV_CURRENT, 4);
	built_put_word(builder, 0);
	built_put_word(builder, size);
	built_put_word(builder, section_headers);
	built_put(builder, 0, 4);
	built_put(builder, size, 2);
	built_put(builder, narrow ? sizeof(Elf32_Phdr) : sizeof(Elf64_Phdr), 2);
	built_put(builder, 1, 2);
	built_put(builder, narrow ? sizeof(Elf32_Shdr) : sizeof(Elf64_Shdr), 2);
	built_put(builder, builder->section_count, 2);
	built_put(builder, builder->section_count - 1, 2);
}

static void put_segment(struct elf_builder *builder, size_t size)
{
	const uint64_t words[] = { 0, BUILT_BASE, BUILT_BASE, size, size };

	built_put(builder, PT_LOAD, 4);
	if (!builder->is_32_bit)
		built_put(builder, PF_R | PF_X, 4);
	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		built_put_word(builder, words[i]);
	if (builder->is_32_bit)
		built_put(builder, PF_R | PF_X, 4);
}

const char *built_finish(struct elf_builder *builder, const char *name)
{
	built_section(builder, ".shstrtab", SHT_STRTAB, 0);
	for (size_t i = 0; i < builder->section_count; i++)
		built_put_string(builder, builder->sections[i].name);
	end_section(builder);
	size_t section_headers = builder->file.size;

	put_section_headers(builder);
	size_t size = builder->file.size;

	builder->file.size = 0;
	put_file_header(builder, section_headers);
	put_segment(builder, section_headers);
	test_seed("elf", builder->file.bytes, size);
	const char *path = test_file(name, builder->file.bytes, size);

	output_deinit(&builder->file);
	return path;
}

const char *built_program(const char *name, const char *build_id, const char *function)
{
	struct elf_builder builder = { .machine = EM_X86_64 };

	built_begin(&builder, build_id);
	built_symbols(&builder, SHT_SYMTAB,
		      (struct built_symbol[]){ { function, BUILT_TEXT, 16, STB_GLOBAL, STT_FUNC },
					       { 0 } });
	return built_finish(&builder, name);
}

struct symbols *test_symbols(struct symbols_options options)
{
	struct symbols *symbols;

	assert_ok(symbols_create(&options, &symbols));
	return symbols;
}

struct object *test_object(struct symbols *symbols, struct object_key key, const char *build_id)
{
	struct object *object;

	if (build_id)
		assert_true(build_id_from_text(build_id, &key.build_id));
	assert_ok(symbols_object(symbols, &key, &object));
	return object;
}

const char *test_name_at(struct object *object, uint64_t offset)
{
	struct symbol symbol;

	return location_symbol((struct location){ object, offset }, &symbol) ? symbol.name : "?";
}
