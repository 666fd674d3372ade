#include "support/dwarf_builder.h"

#include <dwarf.h>
#include <zlib.h>
#include <zstd.h>

#include "support/test.h"

#define CODE (BUILT_BASE + BUILT_TEXT)
#define PUT_BYTES(builder, ...)                                    \
	output_bytes(&(builder)->file, (uint8_t[]){ __VA_ARGS__ }, \
		     sizeof((uint8_t[]){ __VA_ARGS__ }))

static uint8_t word_size(const struct elf_builder *builder)
{
	return builder->is_32_bit ? 4 : 8;
}

/* Fills in the 4 bytes at `start` with the length of what follows them. */
static void close_length(struct elf_builder *builder, size_t start)
{
	built_patch(builder, start, builder->file.size - start - 4, 4);
}

static void put_abbreviations(struct elf_builder *builder)
{
	built_section(builder, ".debug_abbrev", SHT_PROGBITS, 0);
	PUT_BYTES(builder, 1, DW_TAG_compile_unit, 1, DW_AT_comp_dir, DW_FORM_string,
		  DW_AT_stmt_list, DW_FORM_sec_offset, DW_AT_low_pc, DW_FORM_addr, DW_AT_high_pc,
		  DW_FORM_data1, 0, 0);
	PUT_BYTES(builder, 2, DW_TAG_subprogram, 0, DW_AT_name, DW_FORM_string, DW_AT_linkage_name,
		  DW_FORM_string, 0, 0);
	PUT_BYTES(builder, 3, DW_TAG_subprogram, 1, DW_AT_name, DW_FORM_string, DW_AT_low_pc,
		  DW_FORM_addr, DW_AT_high_pc, DW_FORM_udata, 0, 0);
	PUT_BYTES(builder, 9, DW_TAG_inlined_subroutine, 0, DW_AT_abstract_origin, DW_FORM_ref1,
		  DW_AT_ranges, DW_FORM_sec_offset, DW_AT_call_file, DW_FORM_data1, DW_AT_call_line,
		  DW_FORM_data2, 0, 0, 0);
}

static void put_unit(struct elf_builder *builder, unsigned version)
{
	size_t start = builder->file.size;

	built_put(builder, 0, 4);
	built_put(builder, version, 2);
	if (version == 5)
		PUT_BYTES(builder, DW_UT_compile, word_size(builder), 0, 0, 0, 0);
	else
		PUT_BYTES(builder, 0, 0, 0, 0, word_size(builder));
	PUT_BYTES(builder, 1, '/', 'd', 'e', 'm', 'o', 0, 0, 0, 0, 0);
	built_put_word(builder, CODE);
	PUT_BYTES(builder, 0x20);
	uint8_t helper = (uint8_t)(builder->file.size - start);

	built_put_string(builder, "\2helper");
	built_put_string(builder, "_Z6helperv");
	built_put_string(builder, "\3outer");
	built_put_word(builder, CODE);
	PUT_BYTES(builder, 0x20, 9, helper, 0, 0, 0, 0, 1);
	built_put(builder, 12, 2);
	PUT_BYTES(builder, 0, 0);
	close_length(builder, start);
}

static void compress_section(struct elf_builder *builder, size_t start, unsigned compression)
{
	size_t size = builder->file.size - start;
	uint8_t packed[512];
	uLongf packed_size = sizeof(packed);

	if (compression == ELFCOMPRESS_ZLIB)
		compress(packed, &packed_size, (Bytef *)builder->file.bytes + start, size);
	else
		packed_size =
			ZSTD_compress(packed, packed_size, builder->file.bytes + start, size, 1);
	builder->file.size = start;
	built_put(builder, compression, 4);
	if (!builder->is_32_bit)
		built_put(builder, 0, 4);
	built_put_word(builder, size);
	built_put_word(builder, 1);
	output_bytes(&builder->file, packed, packed_size);
}

static void put_ranges(struct elf_builder *builder, unsigned version)
{
	built_section(builder, version == 5 ? ".debug_rnglists" : ".debug_ranges", SHT_PROGBITS, 0);
	if (version == 5) {
		PUT_BYTES(builder, DW_RLE_offset_pair, 0x10, 0x18, DW_RLE_end_of_list);
		return;
	}
	built_put_word(builder, 0x10);
	built_put_word(builder, 0x18);
	built_put_word(builder, 0);
	built_put_word(builder, 0);
}

static void put_files(struct elf_builder *builder, unsigned version)
{
	static const char old[] = "lib\0\0main.cc\0\0\0\0helper.h\0\1\0\0";
	static const char directories[] = "\1\1\10\2/demo\0lib";
	static const char *const names[] = { "main.cc", "main.cc", "helper.h" };

	if (version < 5) {
		output_bytes(&builder->file, old, sizeof(old));
		return;
	}
	output_bytes(&builder->file, directories, sizeof(directories));
	PUT_BYTES(builder, 3, DW_LNCT_path, DW_FORM_string, DW_LNCT_directory_index, DW_FORM_udata,
		  DW_LNCT_MD5, DW_FORM_data16, 3);
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		built_put_string(builder, names[i]);
		built_put(builder, i / 2, 1);
		output_repeat(&builder->file, names[i][0], 16);
	}
}

static void put_lines(struct elf_builder *builder, unsigned version)
{
	size_t start = (size_t)built_section(builder, ".debug_line", SHT_PROGBITS, 0);

	built_put(builder, 0, 4);
	built_put(builder, version, 2);
	if (version == 5)
		PUT_BYTES(builder, word_size(builder), 0);
	size_t header = builder->file.size;

	/* Special opcodes start at 13, and add from -5 to 8 lines. */
	PUT_BYTES(builder, 0, 0, 0, 0, 1, 1, 1, 0xfb, 14, 13, 0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1);
	put_files(builder, version);
	close_length(builder, header);
	/* First a function that the linker dropped, and left at address 0. */
	PUT_BYTES(builder, DW_LNS_copy, DW_LNS_advance_pc, 0x80, 0x80, 0x80, 0x7f, 0, 1,
		  DW_LNE_end_sequence);
	PUT_BYTES(builder, 0, 1 + word_size(builder), DW_LNE_set_address);
	built_put_word(builder, CODE);
	PUT_BYTES(builder, DW_LNS_copy, DW_LNS_advance_line, 9, DW_LNS_copy);
	PUT_BYTES(builder, DW_LNS_set_file, 2, DW_LNS_advance_line, 0x7e, 13 + 14 * 0x10);
	PUT_BYTES(builder, DW_LNS_set_file, 1, DW_LNS_set_column, 3, DW_LNS_advance_line, 10,
		  13 + 14 * 8 + 5);
	PUT_BYTES(builder, DW_LNS_advance_pc, 8, 0, 1, DW_LNE_end_sequence);
	close_length(builder, start);
}

const char *built_with_dwarf(struct elf_builder builder, const char *name, unsigned version,
			     unsigned compression)
{
	built_begin(&builder, "a1b2c3d4");
	built_symbols(&builder, SHT_SYMTAB,
		      (struct built_symbol[]){
			      { "_ZL5outerv", BUILT_TEXT, 0x20, STB_LOCAL, STT_FUNC }, { 0 } });
	put_abbreviations(&builder);
	size_t start = (size_t)built_section(&builder, ".debug_info", SHT_PROGBITS,
					     compression ? SHF_COMPRESSED : 0);

	put_unit(&builder, version);
	if (compression)
		compress_section(&builder, start, compression);
	put_ranges(&builder, version);
	put_lines(&builder, version);
	return built_finish(&builder, name);
}
