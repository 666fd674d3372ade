#include "support/seeds.h"
#include "support/test.h"
#include "symbols/cfi/table.h"

enum {
	RBX = 3,
	RBP = 6,
	RSP = 7,
	RIP = 16
};

/* Loaded at 0x2000. */
static const uint8_t eh_frame[] =
	/* 0: a CIE with a personality routine; the CFA is rsp + 8, and rip lies at CFA - 8 */
	"\x1c\0\0\0\0\0\0\0\x01zPLR\0\x01\x78\x10\x07\x9b\1\2\3\4\x1b\x1b\x0c\x07\x08\x90\x01\0\0"
	/* 32: an FDE for 0x1100 to 0x1120 */
	"\x24\0\0\0\x24\0\0\0\xd8\xf0\xff\xff\x20\0\0\0\x04\0\0\0\0"
	"\x41\x0e\x10\x86\x02" /* 0x1101: the CFA is rsp + 16, and rbp is saved */
	"\x43\x0d\x06" /* 0x1104: the CFA is rbp + 16 */
	"\x48\x0a\x0c\x07\x08\xc6" /* 0x110c: remember; an epilogue */
	"\x41\x0b\0\0\0" /* 0x110d: restore */
	/* 72: the end of one input file */
	"\0\0\0\0"
	/* 76: an FDE for 0x1000 to 0x1010, the outermost function */
	"\x14\0\0\0\x50\0\0\0\xac\xef\xff\xff\x10\0\0\0\x04\0\0\0\0\x07\x10\0";

static struct cfi_section section_of(const uint8_t *bytes, size_t size)
{
	return (struct cfi_section){ bytes, size, 0x2000, .is_64_bit = true,
				     .swap = HOST_IS_BIG_ENDIAN };
}

static void seed_fuzzer(const struct cfi_section *section)
{
	uint8_t seed[128] = { section->is_debug_frame };

	memcpy(seed + 1, section->bytes, section->size);
	test_seed("unwind", seed, 1 + section->size);
}

static void assert_rule(const struct cfi_table *table, uint64_t address, unsigned base, int offset,
			unsigned saved)
{
	struct frame_rule rule;

	assert_true(cfi_table_rule(table, address, &rule));
	assert_int_equal(rule.cfa.base, base);
	assert_int_equal(rule.cfa.offset, offset);
	assert_int_equal(rule.count, saved);
	assert_int_equal(rule.registers[0].target, saved == 2 ? RBP : RIP);
	assert_int_equal(rule.registers[0].offset, saved == 2 ? -16 : -8);
	assert_false(rule.is_outermost);
}

TEST(eh_frame_gives_each_instruction_its_row)
{
	struct cfi_section section = section_of(eh_frame, sizeof(eh_frame) - 1);
	CLEANUP(cfi_table_deinit) struct cfi_table table = { 0 };
	struct frame_rule rule;

	seed_fuzzer(&section);
	assert_true(cfi_table_init(&table, &section));
	assert_rule(&table, 0x1100, RSP, 8, 1);
	assert_rule(&table, 0x1103, RSP, 16, 2);
	assert_rule(&table, 0x1104, RBP, 16, 2);
	assert_rule(&table, 0x110c, RSP, 8, 1);
	assert_rule(&table, 0x111f, RBP, 16, 2);
	assert_true(cfi_table_rule(&table, 0x100f, &rule));
	assert_true(rule.is_outermost);
	assert_null(cfi_table_function(&table, 0xfff));
	assert_null(cfi_table_function(&table, 0x1010));
	assert_null(cfi_table_function(&table, 0x1120));
	assert_int_equal(cfi_table_function(&table, 0x1111)->start, 0x1100);
}

TEST(debug_frame_may_be_of_version_4_and_64_bits_wide)
{
	static const uint8_t bytes[] =
		"\xff\xff\xff\xff\x14\0\0\0\0\0\0\0\xff\xff\xff\xff\xff\xff\xff\xff"
		"\x04\0\x08\0\x01\x78\x10\x0c\x07\x08\x90\x01"
		/* A function that the linker discarded, and then one at 0x40. */
		"\x14\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\xff\0\0\0\0\0\0\0"
		"\x18\0\0\0\0\0\0\0\x40\0\0\0\0\0\0\0\x10\0\0\0\0\0\0\0\x02\x04\x0e\x30";
	struct cfi_section section = section_of(bytes, sizeof(bytes) - 1);
	CLEANUP(cfi_table_deinit) struct cfi_table table = { 0 };

	section.is_debug_frame = true;
	seed_fuzzer(&section);
	assert_true(cfi_table_init(&table, &section));
	assert_null(cfi_table_function(&table, 0x20));
	assert_rule(&table, 0x43, RSP, 8, 1);
	assert_rule(&table, 0x44, RSP, 48, 1);
}

TEST(a_section_cut_anywhere_keeps_its_whole_entries)
{
	for (size_t size = 1; size < sizeof(eh_frame); size++) {
		AUTO_FREE uint8_t *bytes = malloc(size);
		struct cfi_section section = section_of(memcpy(bytes, eh_frame, size), size);
		CLEANUP(cfi_table_deinit) struct cfi_table table = { 0 };

		assert_true(cfi_table_init(&table, &section));
		assert_int_equal(table.functions.count, (size >= 72) + (size >= 100));
	}
}

TEST(damaged_tables_give_only_rules_that_are_safe_to_run)
{
	uint64_t seed = 3;

	for (int round = 0; round < 3000; round++) {
		uint8_t bytes[sizeof(eh_frame) - 1];
		struct cfi_section section = section_of(bytes, sizeof(bytes));
		CLEANUP(cfi_table_deinit) struct cfi_table table = { 0 };
		struct frame_rule rule;

		memcpy(bytes, eh_frame, sizeof(bytes));
		for (int hit = 0; hit < 2; hit++)
			bytes[test_random_below(&seed, sizeof(bytes))] =
				(uint8_t)test_random_below(&seed, hit ? 0x18 : 0x100);
		assert_true(cfi_table_init(&table, &section));
		if (!cfi_table_rule(&table, 0x111f, &rule))
			continue;
		assert_true(rule.return_register < FRAME_REGISTERS);
		for (unsigned i = 0; i < rule.count; i++) {
			const struct recovery *recovery = &rule.registers[i];

			assert_true(recovery->target < FRAME_REGISTERS);
			assert_true(!recovery->expression ||
				    recovery->expression + recovery->offset <=
					    bytes + sizeof(bytes));
		}
	}
}
