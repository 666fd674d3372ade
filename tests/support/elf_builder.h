/* Makes small ELF files of either word size and byte order, so that no test needs a compiler.
 * The whole file is one segment, whose addresses lie BUILT_BASE above its offsets. */
#pragma once

#include <elf.h>

#include "base/output.h"
#include "symbols/symbols.h"
#include "types/build_id.h"

enum {
	BUILT_BASE = 0x400000,
	BUILT_TEXT = 0x400, /* the offset of .text, which is section 1 */
	BUILT_TEXT_SIZE = 0x400,
	BUILT_SECTIONS_MAX = 24,
};

struct built_symbol {
	const char *name;
	uint64_t offset;
	uint64_t size;
	unsigned binding;
	unsigned type;
};

struct built_section {
	const char *name;
	uint32_t type;
	uint32_t link;
	uint64_t flags;
	uint64_t offset;
	uint64_t size;
};

struct elf_builder {
	bool is_32_bit;
	bool big_endian;
	uint16_t machine;
	uint16_t type; /* ET_DYN if 0 */
	struct output file;
	struct built_section sections[BUILT_SECTIONS_MAX];
	size_t section_count;
};

/* Set the first members before. `build_id` is in hexadecimal, or NULL. */
void built_begin(struct elf_builder *builder, const char *build_id);
/* Starts a section, which holds what is put until the next. Gives its offset. */
uint64_t built_section(struct elf_builder *builder, const char *name, uint32_t type,
		       uint64_t flags);
void built_put(struct elf_builder *builder, uint64_t number, size_t size);
void built_put_word(struct elf_builder *builder, uint64_t number);
void built_put_string(struct elf_builder *builder, const char *text);
/* Overwrites what was put at `offset`. */
void built_patch(struct elf_builder *builder, size_t offset, uint64_t number, size_t size);
/* A table of type SHT_SYMTAB or SHT_DYNSYM. The list ends with a NULL name. */
void built_symbols(struct elf_builder *builder, uint32_t type, const struct built_symbol *symbols);
/* Writes it as test_file() does, and frees the builder. */
const char *built_finish(struct elf_builder *builder, const char *name);

/* A file with one global function of 16 bytes at BUILT_TEXT. */
const char *built_program(const char *name, const char *build_id, const char *function);

/* With the test's folder as the symfs, nothing of the machine's own is found. */
#define TEST_SYMFS ((struct symbols_options){ .symfs = test_path("") })

struct symbols *test_symbols(struct symbols_options options);
struct object *test_object(struct symbols *symbols, struct object_key key, const char *build_id);
/* "?" if there is none. */
const char *test_name_at(struct object *object, uint64_t offset);
