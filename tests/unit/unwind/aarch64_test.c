/* The encodings are those of Arm's Architecture Reference Manual. */
#include "support/test.h"
#include "unwind/arch/machine.h"

enum {
	LR = 30,
	SP = 31,
	PC = 32
};

#define NOP 0xd503201f
#define RET 0xd65f03c0
#define PUSH_FRAME 0xa9bf7bfd /* stp x29, x30, [sp, #-16]! */
#define LOAD_SIGRETURN 0xd2801168 /* mov x8, #139 */
#define SYSTEM_CALL 0xd4000001

static struct code_window around(uint32_t before, uint32_t at, uint32_t after)
{
	const uint32_t words[] = { before, at, after };
	struct code_window code = { 0 };

	for (size_t i = 0; i < sizeof(words); i++)
		code.bytes[CODE_REACH - 4 + i] = (uint8_t)(words[i / 4] >> i % 4 * 8);
	return code;
}

static struct call_site call_of(uint32_t instruction)
{
	struct code_window code = around(instruction, NOP, NOP);

	return machine_aarch64.call_before(&code);
}

static bool rule_at(struct code_window code, bool interrupted, struct frame_rule *rule)
{
	return machine_aarch64.rule_from_code(&code, interrupted, rule);
}

TEST(an_aarch64_call_is_told_from_a_jump)
{
	struct call_site ahead = call_of(0x94000010); /* bl .+64 */
	struct call_site behind = call_of(0x97fffffe); /* bl .-8 */

	assert_true(ahead.is_direct && behind.is_direct && !ahead.is_indirect);
	assert_int_equal(ahead.distance, 60);
	assert_int_equal(behind.distance, -12);
	assert_true(call_of(0xd63f0060).is_indirect); /* blr x3 */
	assert_false(call_of(0xd61f0060).is_indirect); /* br x3 */
	assert_false(call_of(0x14000010).is_direct); /* b .+64 */
}

TEST(only_an_interrupted_aarch64_function_can_be_without_a_frame)
{
	struct frame_rule rule;

	assert_true(rule_at(around(NOP, RET, NOP), true, &rule));
	assert_true(rule_at(around(NOP, PUSH_FRAME, NOP), true, &rule));
	assert_int_equal(rule.cfa.base, SP);
	assert_int_equal(rule.cfa.offset, 0);
	assert_int_equal(rule.return_register, LR);
	assert_false(rule_at(around(NOP, RET, NOP), false, &rule));
	assert_false(rule_at(around(PUSH_FRAME, NOP, NOP), true, &rule));
}

TEST(the_aarch64_signal_trampoline_is_known_by_its_code)
{
	struct frame_rule rule;

	assert_true(rule_at(around(NOP, LOAD_SIGRETURN, SYSTEM_CALL), false, &rule));
	assert_true(rule.is_signal_frame);
	assert_int_equal(rule.return_register, PC);
	assert_true(rule_at(around(LOAD_SIGRETURN, SYSTEM_CALL, NOP), true, &rule));
	assert_false(rule_at(around(LOAD_SIGRETURN, SYSTEM_CALL, NOP), false, &rule));
	assert_false(rule_at(around(NOP, NOP, SYSTEM_CALL), false, &rule));
}
