#include "symbols/disassemble.h"

#include "support/test.h"

/* The encodings are from the processors' manuals. Each lies at 0x1000. */
TEST(branches_are_told_apart_and_their_targets_found)
{
	static const struct {
		enum architecture architecture;
		uint8_t size;
		uint8_t bytes[6];
		enum flow flow;
		uint64_t target;
	} cases[] = {
		{ ARCHITECTURE_X86_64, 5, { 0xe8, 0x10 }, FLOW_CALL, 0x1015 },
		{ ARCHITECTURE_X86_64, 2, { 0xff, 0xd0 }, FLOW_CALL },
		{ ARCHITECTURE_X86_64, 2, { 0xf3, 0xc3 }, FLOW_RETURN },
		{ ARCHITECTURE_X86_64, 2, { 0xeb, 0xfe }, FLOW_JUMP, 0x1000 },
		{ ARCHITECTURE_X86_64, 3, { 0x3e, 0xff, 0xe0 }, FLOW_JUMP },
		{ ARCHITECTURE_X86_64, 6, { 0xff, 0x25, 0x20 }, FLOW_JUMP, 0x1026 },
		{ ARCHITECTURE_X86_64, 2, { 0x75, 0x02 }, FLOW_CONDITIONAL_JUMP, 0x1004 },
		{ ARCHITECTURE_X86_64, 4, { 0xf3, 0x0f, 0x1e, 0xfa }, FLOW_ONWARD },
		{ ARCHITECTURE_AARCH64, 4, { 0xff, 0xff, 0xff, 0x97 }, FLOW_CALL, 0xffc },
		{ ARCHITECTURE_AARCH64,
		  4,
		  { 0x41, 0x00, 0x00, 0x54 },
		  FLOW_CONDITIONAL_JUMP,
		  0x1008 },
		{ ARCHITECTURE_AARCH64, 4, { 0xc0, 0x03, 0x5f, 0xd6 }, FLOW_RETURN },
		{ ARCHITECTURE_AARCH64, 4, { 0xff, 0x0b, 0x5f, 0xd6 }, FLOW_RETURN },
		{ ARCHITECTURE_AARCH64, 4, { 0x00, 0x02, 0x1f, 0xd6 }, FLOW_JUMP },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		AUTO(disassembler) struct disassembler *disassembler = NULL;
		struct instruction instruction;

		assert_ok(disassembler_create(cases[i].architecture, &disassembler));
		assert_true(disassemble(disassembler, cases[i].bytes, cases[i].size, 0x1000,
					&instruction));
		assert_int_equal(instruction.size, cases[i].size);
		assert_int_equal(instruction.flow, cases[i].flow);
		assert_int_equal(instruction.target, cases[i].target);
	}
}

TEST(an_unknown_vector_instruction_is_stepped_over_whole)
{
	/* vpcmpeqb 0x20(%rdi),%ymm16,%k0 and kmovd %k0,%eax */
	static const uint8_t code[] = { 0x62, 0xf3, 0x7d, 0x20, 0x3f, 0x47,
					0x01, 0x00, 0xc5, 0xfb, 0x93, 0xc0 };
	AUTO(disassembler) struct disassembler *disassembler = NULL;

	assert_ok(disassembler_create(ARCHITECTURE_X86_64, &disassembler));
	assert_int_equal(disassembler_unknown_size(disassembler, code, sizeof(code)), 8);
	assert_int_equal(disassembler_unknown_size(disassembler, code + 8, 4), 4);
	assert_int_equal(disassembler_unknown_size(disassembler, code, 3), 3);
}
