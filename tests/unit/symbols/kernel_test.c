#include "support/elf_builder.h"
#include "support/seeds.h"
#include "support/test.h"

#define ID "a1b2c3d4"
#define TEXT UINT64_C(0xffffffff81000000)
#define MOVED UINT64_C(0xffffffff9a400000)
#define MODULE UINT64_C(0xffffffffc0002000)

static const char list[] = "0000000000000000 A fixed_percpu_data\n"
			   "ffffffff81000000 T _text\n"
			   "ffffffff81000000 T startup_64\n"
			   "ffffffff81000100 t schedule\r\n"
			   "ffffffff81000180 r read_only\n"
			   "not a line\n"
			   "ffffffff81000200 W _Z6unusedv\n"
			   "ffffffffc0002080 t play\t[snd_pcm]\n"
			   "ffffffffc0002000 t open\t[snd_pcm]\n"
			   "ffffffffc0009000 t other\t[loop]";

static struct object *kernel_at(struct symbols *symbols, uint64_t start, const char *build_id)
{
	struct object_key key = { "[kernel.kallsyms]_text", true, .start = start, .offset = start };

	return test_object(symbols, key, build_id);
}

static struct object *module_at(struct symbols *symbols, uint64_t start, const char *build_id)
{
	return test_object(symbols, (struct object_key){ "/snd-pcm.ko", true, .start = start },
			   build_id);
}

static void cache_list(void)
{
	test_seed("kallsyms", list, strlen(list));
	test_file(".debug/[kernel.kallsyms]/" ID "/kallsyms", list, strlen(list));
}

TEST(a_given_list_is_moved_to_where_the_kernel_was)
{
	AUTO(symbols)
	struct symbols *symbols = test_symbols(
		(struct symbols_options){ .kallsyms = test_file("list", list, strlen(list)) });
	struct object *kernel = kernel_at(symbols, MOVED, NULL);
	struct symbol symbol;

	assert_string_equal(test_name_at(kernel, MOVED), "startup_64");
	assert_string_equal(test_name_at(kernel, MOVED + 0x200), "_Z6unusedv");
	assert_string_equal(test_name_at(kernel, TEXT), "?");
	assert_true(location_symbol((struct location){ kernel, MOVED + 0x1ff }, &symbol));
	assert_string_equal(symbol.name, "schedule");
	assert_int_equal(symbol.start, MOVED + 0x100);
	assert_string_equal(test_name_at(module_at(symbols, MODULE, NULL), MODULE + 0x90), "play");
}

TEST(the_cached_list_serves_only_its_own_kernel)
{
	AUTO(symbols) struct symbols *same = test_symbols(TEST_SYMFS);
	AUTO(symbols) struct symbols *other = test_symbols(TEST_SYMFS);

	cache_list();
	assert_string_equal(test_name_at(kernel_at(same, MOVED, ID), MOVED + 0x100), "schedule");
	assert_string_equal(test_name_at(kernel_at(other, TEXT, "99887766"), TEXT + 0x100), "?");
	assert_contains(object_doubt(kernel_at(other, TEXT, "99887766")).remedy, "--kallsyms");
}

TEST(the_running_kernel_does_not_name_another)
{
	AUTO(symbols)
	struct symbols *symbols =
		test_symbols((struct symbols_options){ .kernel_release = "0.99" });

	assert_string_equal(test_name_at(kernel_at(symbols, TEXT, NULL), TEXT + 0x100), "?");
}

TEST(a_module_that_has_moved_is_named_from_its_file)
{
	AUTO(symbols) struct symbols *symbols = test_symbols(TEST_SYMFS);
	struct elf_builder builder = { .type = ET_REL };

	cache_list();
	built_begin(&builder, "01020304");
	built_symbols(&builder, SHT_SYMTAB,
		      (struct built_symbol[]){
			      { "record", BUILT_TEXT + 16, 8, STB_LOCAL, STT_FUNC }, { 0 } });
	built_finish(&builder, "snd-pcm.ko");
	kernel_at(symbols, TEXT, ID);
	assert_string_equal(test_name_at(module_at(symbols, MODULE, NULL), MODULE), "open");
	struct object *moved = module_at(symbols, MODULE - 0x1000, "01020304");

	assert_string_equal(test_name_at(moved, MODULE - 0x1000 + 16), "record");
	assert_string_equal(test_name_at(moved, MODULE), "?");
}

TEST(vmlinux_names_a_kernel_that_has_no_list)
{
	AUTO(symbols)
	struct symbols *symbols = test_symbols(
		(struct symbols_options){ .symfs = test_path(""), .kernel_release = "6.1" });

	built_program("usr/lib/debug/boot/vmlinux-6.1", ID, "_text");
	assert_string_equal(test_name_at(kernel_at(symbols, MOVED, ID), MOVED + 15), "_text");
	assert_string_equal(test_name_at(kernel_at(symbols, MOVED, ID), MOVED + 16), "?");
}

TEST(announced_kernel_code_is_its_own_symbol)
{
	AUTO(symbols) struct symbols *symbols = test_symbols(TEST_SYMFS);
	struct object *object;

	assert_ok(symbols_kernel_code(symbols, "bpf_prog_1_filter", MODULE, 64, &object));
	assert_string_equal(object_name(object), "bpf_prog_1_filter");
	assert_string_equal(test_name_at(object, MODULE + 63), "bpf_prog_1_filter");
}
