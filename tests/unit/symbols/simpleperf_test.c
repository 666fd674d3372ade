#include "support/elf_builder.h"
#include "support/seeds.h"
#include "support/test.h"

#define BYTES(text) text, sizeof(text) - 1

/* clang-format off */
static const char plain_files[] =
	/* An ELF file whose code is at 0x5000, from offset 0x1000. */
	"\x41\0\0\0" "/a.so\0" "\2\0\0\0" "\0\x50\0\0\0\0\0\0" "\2\0\0\0"
	"\x10\x50\0\0\0\0\0\0" "\x20\0\0\0" "_Z1fv\0" "\x40\x50\0\0\0\0\0\0" "\0\0\0\0" "mark\0"
	"\0\x10\0\0\0\0\0\0";
static const char old_plain_files[] =
	"\x28\0\0\0" "/a.so\0" "\2\0\0\0" "\0\x50\0\0\0\0\0\0" "\1\0\0\0"
	"\x10\x50\0\0\0\0\0\0" "\x20\0\0\0" "_Z1fv\0";
static const char proto_files[] =
	"\x21\0\0\0" "\x0a\5/a.so" "\x10\2" "\x18\x80\xa0\1"
	"\x22\x0d" "\x08\x90\xa0\1" "\x10\x20" "\x1a\5_Z1fv" "\x32\3\x08\x80\x20";
/* clang-format on */

static const struct simpleperf_section forms[] = {
	{ BYTES(plain_files) },
	{ BYTES(old_plain_files) },
	{ BYTES(proto_files), .is_protobuf = true },
};

static const struct object_key library = { "/a.so", .executable = true, .start = 0x70000,
					   .offset = 0x1000 };

static const char *name_at(struct symbols *symbols, struct object_key key, uint64_t offset)
{
	struct location location = { test_object(symbols, key, NULL), offset };
	struct symbol symbol;

	return location_symbol(location, &symbol) ? symbol.name : "?";
}

static struct symbols *symbols_with(struct simpleperf_section section)
{
	struct symbols_options options = TEST_SYMFS;

	options.simpleperf = section;
	return test_symbols(options);
}

TEST(each_form_of_simpleperfs_symbols_names_a_missing_file)
{
	for (size_t i = 0; i < ARRAY_SIZE(forms); i++) {
		AUTO(symbols) struct symbols *symbols = symbols_with(forms[i]);

		test_seed("stored_names", forms[i].bytes, forms[i].size);
		assert_null(symbols_stored_names_problem(symbols));
		assert_string_equal(name_at(symbols, library, 0x100f), "?");
		assert_string_equal(name_at(symbols, library, 0x1010), "f");
		assert_string_equal(name_at(symbols, library, 0x102f), "f");
		assert_string_equal(name_at(symbols, library, 0x1048), "?");
	}
}

TEST(simpleperf_lists_jit_code_by_address)
{
	AUTO(symbols) struct symbols *symbols = symbols_with(forms[2]);
	struct object_key code = { "/a.so", .has_absolute_symbols = true, .start = 0x5010,
				   .offset = 0x300 };

	assert_string_equal(name_at(symbols, code, 0x300), "f");
	code.start = 0x6000;
	assert_string_equal(name_at(symbols, code, 0x300), "?");
}

TEST(simpleperfs_symbols_cut_anywhere_are_called_damaged)
{
	for (size_t i = 0; i < ARRAY_SIZE(forms); i++) {
		for (struct simpleperf_section cut = forms[i]; --cut.size;) {
			AUTO(symbols) struct symbols *symbols = symbols_with(cut);

			assert_contains(symbols_stored_names_problem(symbols), "damaged");
			assert_string_equal(name_at(symbols, library, 0x1010), "?");
		}
	}
}
