#include "support/elf_builder.h"
#include "support/test.h"
#include "symbols/names/texts.h"

TEST(mappings_are_named_as_perf_names_them)
{
	static const struct {
		struct object_key key;
		enum object_kind kind;
		const char *path, *name;
	} cases[] = {
		{ { "/usr/lib/libc.so.6" }, OBJECT_FILE, "/usr/lib/libc.so.6", "libc.so.6" },
		{ { "/a/b (deleted)" }, OBJECT_FILE, "/a/b (deleted)", "b (deleted)" },
		{ { "[vdso]" }, OBJECT_VDSO, "[vdso]", "[vdso]" },
		{ { "[vsyscall]" }, OBJECT_OTHER, "[vsyscall]", "[vsyscall]" },
		{ { "[heap]" }, OBJECT_OTHER, "[heap]", "[heap]" },
		{ { "//anon", .executable = true, .pid = 7 },
		  OBJECT_JIT,
		  "/tmp/perf-7.map",
		  "[JIT] tid 7" },
		{ { "/dev/zero (deleted)", .executable = true, .pid = 8 },
		  OBJECT_JIT,
		  "/tmp/perf-8.map",
		  "[JIT] tid 8" },
		{ { "[kernel.kallsyms]_stext", true },
		  OBJECT_KERNEL,
		  "[kernel.kallsyms]",
		  "[kernel.kallsyms]" },
		{ { "/lib/snd-pcm.ko.xz", true }, OBJECT_MODULE, "[snd_pcm]", "[snd_pcm]" },
		{ { "/lib/e1000.ko", true, .build_id.size = 20 },
		  OBJECT_MODULE,
		  "/lib/e1000.ko",
		  "[e1000]" },
		{ { "[nf_nat]", true }, OBJECT_MODULE, "[nf_nat]", "[nf_nat]" },
	};
	AUTO(symbols) struct symbols *symbols = test_symbols(TEST_SYMFS);

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct object *object = test_object(symbols, cases[i].key, NULL);

		assert_int_equal(object_id(object), i);
		assert_int_equal(object_kind(object), cases[i].kind);
		assert_string_equal(object_path(object), cases[i].path);
		assert_string_equal(object_name(object), cases[i].name);
		assert_non_null(object_doubt(object).cause);
		assert_non_null(object_doubt(object).remedy);
	}
}

TEST(one_path_can_be_several_objects)
{
	AUTO(symbols) struct symbols *symbols = test_symbols(TEST_SYMFS);
	struct object_key file = { "/app", .inode = 1, .pid = 1, .start = 0x1000 };
	struct object_key code = { "//anon", .executable = true, .pid = 1 };
	struct object *first = test_object(symbols, file, NULL);
	struct object *first_code = test_object(symbols, code, NULL);

	file.pid = 2;
	file.start = code.start = 0x9000;
	assert_ptr_equal(test_object(symbols, file, NULL), first);
	assert_ptr_equal(test_object(symbols, code, NULL), first_code);
	assert_ptr_not_equal(test_object(symbols, file, "aabb"), first);
	file.inode = 2;
	code.image_start = 5;
	assert_ptr_not_equal(test_object(symbols, file, NULL), first);
	assert_ptr_not_equal(test_object(symbols, code, NULL), first_code);
}

TEST(names_are_demangled_without_parameters_or_hashes)
{
	static const char *const cases[][2] = {
		{ "_ZN3geo5shape4areaEid", "geo::shape::area" },
		{ "_ZNSt6vectorIiSaIiEE9push_backERKi",
		  "std::vector<int, std::allocator<int> >::push_back" },
		{ "_ZN4core3ptr23drop_in_place$LT$u8$GT$17h0123456789abcdefE",
		  "core::ptr::drop_in_place<u8>" },
		{ "_RNvNtCs1234_5crate6module4work", "crate::module::work" },
		{ "camlStdlib__List__map_123", "Stdlib.List.map_123" },
		{ "_D4pack4workFiZv", "pack.work" },
		{ "_D4pack__T3mapTiZ3mapFiZv", "pack.map!(int).map" },
		{ "_Dmain", "D main" },
		{ "_DYNAMIC", "_DYNAMIC" },
		{ "_Zbroken", "_Zbroken" },
		{ "camera", "camera" },
	};
	CLEANUP(texts_deinit) struct texts texts = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_string_equal(texts_demangle(&texts, cases[i][0], NULL), cases[i][1]);
	texts.keep_mangled = true;
	assert_string_equal(texts_demangle(&texts, cases[0][0], NULL), cases[0][0]);
}

TEST(a_name_that_would_swell_stays_mangled)
{
	CLEANUP(texts_deinit) struct texts texts = { 0 };
	CLEANUP(output_deinit) struct output name = OUTPUT_TO_MEMORY;

	/* Each argument is a pair of the one before. */
	output_string(&name, "_Z1fI1pIiiE");
	for (const char *previous = "123456789ABCDEFGHIJKLMNOPQRSTU"; *previous; previous++)
		output_printf(&name, "S0_IS%c_S%c_E", *previous, *previous);
	output_string(&name, "Evv");
	assert_string_equal(texts_demangle(&texts, output_text(&name), NULL), output_text(&name));
	assert_string_equal(texts_demangle(&texts, "_Z1fI1pIiiES0_IS1_S1_EEvv", NULL),
			    "f<p<int, int>, p<p<int, int>, p<int, int> > >");
}

TEST(a_long_name_is_demangled_and_a_deep_one_does_no_harm)
{
	CLEANUP(texts_deinit) struct texts texts = { 0 };
	CLEANUP(output_deinit) struct output name = OUTPUT_TO_MEMORY;
	CLEANUP(output_deinit) struct output shown = OUTPUT_TO_MEMORY;

	output_string(&name, "_Z1fI");
	output_string(&shown, "f<");
	for (int i = 0; i < 500; i++) {
		output_printf(&name, "9column%03d", i);
		output_printf(&shown, "%scolumn%03d", i ? ", " : "", i);
	}
	output_string(&name, "Evv");
	output_string(&shown, ">");
	assert_string_equal(texts_demangle(&texts, output_text(&name), NULL), output_text(&shown));

	name.size = 0;
	output_string(&name, "_Z1fI");
	output_repeat(&name, 'P', 32000);
	output_string(&name, "iEvv");
	assert_string_equal(texts_demangle(&texts, output_text(&name), NULL), output_text(&name));
}
