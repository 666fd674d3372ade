#include <lzma.h>

#include "base/file.h"
#include "base/workers.h"
#include "support/elf_builder.h"
#include "support/test.h"
#include "symbols/code.h"

#define AT(offset) (BUILT_TEXT + (offset))

static struct object *object_with(struct symbols *symbols, struct elf_builder builder,
				  const struct built_symbol *full)
{
	struct object *object;

	built_begin(&builder, NULL);
	built_symbols(&builder, SHT_SYMTAB, full);
	assert_ok(symbols_open_file(symbols, built_finish(&builder, "program"), &object));
	return object;
}

TEST(symbols_are_read_in_any_word_size_and_byte_order)
{
	static const struct built_symbol full[] = {
		{ "_Z6secondv", AT(0x20), 8, STB_LOCAL, STT_FUNC },
		{ "first", AT(0), 0x10, STB_GLOBAL, STT_FUNC },
		{ "imported", 0, 0, STB_GLOBAL, STT_FUNC },
		{ 0 },
	};

	for (unsigned form = 0; form < 4; form++) {
		AUTO(symbols) struct symbols *symbols = test_symbols(TEST_SYMFS);
		struct object *object =
			object_with(symbols, (struct elf_builder){ form & 1, form >> 1 }, full);
		struct symbol symbol;
		uint8_t code[2];

		assert_string_equal(test_name_at(object, AT(-1)), "?");
		assert_string_equal(test_name_at(object, AT(0xf)), "first");
		assert_string_equal(test_name_at(object, AT(0x10)), "?");
		assert_true(object_find_function(object, "second", &symbol));
		assert_string_equal(symbol.linkage_name, "_Z6secondv");
		assert_int_equal(symbol.start, AT(0x20));
		assert_int_equal(symbol.size, 8);
		assert_false(object_find_function(object, "imported", &symbol));
		assert_int_equal(object_link_address(object, AT(5)), BUILT_BASE + AT(5));
		assert_ok(object_read_code(object, AT(0x20), code, sizeof(code)));
		assert_memory_equal(code, "\x20\x21", sizeof(code));
		assert_fails(object_read_code(object, MIB, code, 1), ERROR_FORMAT, "no code at");
	}
}

TEST(aliases_and_sizes_follow_perf)
{
	static const struct built_symbol full[] = {
		{ "weak", AT(0), 8, STB_WEAK, STT_FUNC },
		{ "__local", AT(0), 8, STB_LOCAL, STT_FUNC },
		{ "local", AT(0x10), 8, STB_LOCAL, STT_FUNC },
		{ "__global", AT(0x10), 8, STB_GLOBAL, STT_FUNC },
		{ "_underscored", AT(0x20), 8, STB_GLOBAL, STT_FUNC },
		{ "longer", AT(0x20), 8, STB_GLOBAL, STT_FUNC },
		{ "short", AT(0x20), 8, STB_GLOBAL, STT_FUNC },
		{ "unsized", AT(0x30), 0, STB_GLOBAL, STT_FUNC },
		{ "last_unsized", AT(0x30), 0, STB_WEAK, STT_NOTYPE },
		{ "outer", AT(0x80), 0x40, STB_GLOBAL, STT_FUNC },
		{ "inner", AT(0x90), 8, STB_LOCAL, STT_FUNC },
		{ "$x", AT(0xa0), 0, STB_LOCAL, STT_NOTYPE },
		{ 0 },
	};
	static const struct {
		uint64_t offset;
		const char *name;
	} expected[] = {
		{ 0, "__local" },  { 0x10, "__global" },     { 0x20, "longer" },
		{ 0x28, "?" },	   { 0x7f, "last_unsized" }, { 0x90, "inner" },
		{ 0x98, "outer" }, { 0xa0, "outer" },
	};
	AUTO(symbols) struct symbols *symbols = test_symbols(TEST_SYMFS);
	struct object *object =
		object_with(symbols, (struct elf_builder){ .machine = EM_AARCH64 }, full);

	for (size_t i = 0; i < ARRAY_SIZE(expected); i++)
		assert_string_equal(test_name_at(object, AT(expected[i].offset)), expected[i].name);
}

/* The relocations stand in another order than the stubs, as glibc's do. */
static uint64_t add_imports(struct elf_builder *builder)
{
	const uint64_t slots = BUILT_BASE + 0x10000;
	const uint64_t relocations[][3] = {
		{ slots + 8, ELF64_R_INFO(1, R_X86_64_JUMP_SLOT), 0 },
		{ slots, ELF64_R_INFO(0, R_X86_64_IRELATIVE), BUILT_BASE + AT(0) },
	};

	built_symbols(builder, SHT_DYNSYM,
		      (struct built_symbol[]){ { "_Z4takev", 0, 0, STB_GLOBAL, STT_FUNC },
					       { "copy", AT(0), 8, STB_GLOBAL, STT_GNU_IFUNC },
					       { "_init", AT(0x3f0), 0, STB_GLOBAL, STT_FUNC },
					       { 0 } });
	built_section(builder, ".rela.plt", SHT_RELA, SHF_ALLOC);
	for (size_t i = 0; i < 6; i++)
		built_put(builder, relocations[i / 3][i % 3], 8);
	return slots;
}

TEST(stubs_are_named_by_the_slot_that_they_jump_through)
{
	AUTO(symbols) struct symbols *symbols = test_symbols(TEST_SYMFS);
	struct elf_builder builder = { .machine = EM_X86_64 };
	struct object *object;

	built_begin(&builder, NULL);
	uint64_t slots = add_imports(&builder);
	uint64_t stubs =
		built_section(&builder, ".plt.sec", SHT_PROGBITS, SHF_ALLOC | SHF_EXECINSTR);

	for (uint64_t i = 0; i < 2; i++) {
		output_string(&builder.file, "\xf3\x0f\x1e\xfa\xf2\xff\x25");
		built_put(&builder, slots + 8 * i - (BUILT_BASE + builder.file.size + 4), 4);
		built_put(&builder, 0, 5);
	}
	assert_ok(symbols_open_file(symbols, built_finish(&builder, "program"), &object));
	assert_string_equal(test_name_at(object, stubs + 4), "copy@plt");
	assert_string_equal(test_name_at(object, stubs + 16), "take@plt");
	assert_string_equal(test_name_at(object, AT(0x3f8)), "_init");
}

TEST(stubs_of_aarch64_follow_their_slots)
{
	AUTO(symbols) struct symbols *symbols = test_symbols(TEST_SYMFS);
	struct elf_builder builder = { .machine = EM_AARCH64 };
	struct object *object;

	built_begin(&builder, NULL);
	add_imports(&builder);
	uint64_t stubs = built_section(&builder, ".plt", SHT_PROGBITS, SHF_ALLOC | SHF_EXECINSTR);

	output_repeat(&builder.file, 0, 32 + 2 * 16);
	assert_ok(symbols_open_file(symbols, built_finish(&builder, "program"), &object));
	assert_string_equal(test_name_at(object, stubs + 32), "copy@plt");
	assert_string_equal(test_name_at(object, stubs + 63), "take@plt");
}

TEST(embedded_symbols_add_to_the_exported_ones)
{
	AUTO(symbols) struct symbols *symbols = test_symbols(TEST_SYMFS);
	CLEANUP(output_deinit) struct output inner = OUTPUT_TO_MEMORY;
	struct elf_builder builder = { 0 };
	uint8_t packed[4096];
	size_t size = 0;
	struct object *object;

	assert_ok(file_read_path(-1, built_program("inner", NULL, "hidden"), MIB, &inner));
	assert_int_equal(lzma_easy_buffer_encode(0, LZMA_CHECK_CRC32, NULL, (uint8_t *)inner.bytes,
						 inner.size, packed, &size, sizeof(packed)),
			 LZMA_OK);
	built_begin(&builder, NULL);
	built_symbols(
		&builder, SHT_DYNSYM,
		(struct built_symbol[]){ { "exported", AT(32), 8, STB_GLOBAL, STT_FUNC }, { 0 } });
	built_section(&builder, ".gnu_debugdata", SHT_PROGBITS, 0);
	output_bytes(&builder.file, packed, size);
	assert_ok(symbols_open_file(symbols, built_finish(&builder, "program"), &object));
	assert_string_equal(test_name_at(object, AT(0)), "hidden");
	assert_string_equal(test_name_at(object, AT(32)), "exported");
}

static struct error *look_up(void *object, UNUSED size_t job, UNUSED unsigned worker)
{
	if (!strcmp(test_name_at(object, AT(0)), "shared"))
		return NULL;
	return error_new(ERROR_NOT_FOUND, "another name");
}

TEST(threads_share_the_first_lookup)
{
	AUTO(symbols) struct symbols *symbols = test_symbols(TEST_SYMFS);

	built_program("app", NULL, "_Z6sharedv");
	assert_ok(workers_for_each(4, 64, look_up,
				   test_object(symbols, (struct object_key){ "/app" }, NULL)));
}
