#include "unwind/arch/machine.h"

enum {
	X19 = 19,
	FP = 29,
	LR = 30,
	SP = 31,
	PC = 32
};

/* The kernel and DWARF number the registers alike. */
static const uint8_t sampled[] = { 0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10,
				   11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21,
				   22, 23, 24, 25, 26, 27, 28, FP, LR, SP, PC };

/* A signature fills the bits above the address, and no record says how the kernel was built. */
static const uint8_t address_bits[] = { 52, 48, 47, 42, 39, 36, 0 };

static uint32_t instruction(const struct code_window *code, int index)
{
	const uint8_t *at = code->bytes + CODE_REACH + 4 * index;

	return at[0] | at[1] << 8 | at[2] << 16 | (uint32_t)at[3] << 24;
}

static struct call_site call_before(const struct code_window *code)
{
	uint32_t call = instruction(code, -1);

	return (struct call_site){
		.is_direct = (call & 0xfc000000) == 0x94000000, /* bl */
		.is_indirect =
			(call & 0xfefff000) == 0xd63f0000, /* blr, also if it authenticates */
		.distance = (int32_t)(call << 6) / 16 - 4,
	};
}

/* A result is already where the first argument goes. */
static struct code_after_call after_call(const struct code_window *code)
{
	uint32_t next = instruction(code, 0);

	return (struct code_after_call){
		.traps = (next & 0xffe0001f) == 0xd4200000, /* brk */
		.hands_on = (next & 0xfc000000) == 0x94000000, /* bl */
		.distance = (int32_t)(next << 6) / 16,
	};
}

static bool is_sigreturn(const struct code_window *code, int index)
{
	return instruction(code, index) == 0xd2801168 && /* mov x8, #139 */
	       instruction(code, index + 1) == 0xd4000001; /* svc #0 */
}

/* Since Linux 5.8 the vdso has no tables for its trampoline, and before that they lost a frame. */
static void signal_rule(struct frame_rule *rule)
{
	const int32_t siginfo = 128, ucontext_head = 176, fault_address = 8;

	frame_rule_begin(rule, SP, 0, PC);
	rule->is_signal_frame = true;
	for (unsigned number = 0; number <= PC; number++)
		frame_rule_save(rule, number,
				siginfo + ucontext_head + fault_address + 8 * (int32_t)number);
}

static bool has_no_frame(uint32_t next)
{
	return next == 0xd65f03c0 || /* ret */
	       (next & 0xfffffbff) == 0xd65f0bff || /* retaa, retab */
	       (next & 0xffffff3f) == 0xd503233f || /* paciasp, pacibsp, autiasp, autibsp */
	       (next & 0xffc07fff) == 0xa9807bfd; /* stp x29, x30, [sp, #-N]! */
}

static bool rule_from_code(const struct code_window *code, bool interrupted,
			   struct frame_rule *rule)
{
	if (is_sigreturn(code, 0) ||
	    (interrupted && (is_sigreturn(code, -1) || is_sigreturn(code, -2)))) {
		signal_rule(rule);
		return true;
	}
	if (!interrupted || !has_no_frame(instruction(code, 0)))
		return false;
	frame_rule_begin(rule, SP, 0, LR);
	return true;
}

/* The tables of glibc's lazy binder (2.36 at least) leave out the 16 bytes that the PLT has pushed.
 * It shows in a return address that lies above the CFA, in the caller's own frame. */
static void mend_rule(struct frame_rule *rule)
{
	const int32_t pushed = 16;
	bool is_short = false;

	for (unsigned i = 0; i < rule->count; i++) {
		const struct recovery *saved = &rule->registers[i];

		is_short |= saved->target == LR && saved->kind == RECOVER_AT_OFFSET &&
			    saved->offset == 8;
	}
	if (!is_short || rule->is_signal_frame || rule->cfa.kind != RECOVER_IN_REGISTER ||
	    rule->cfa.base != SP || rule->cfa.offset > INT32_MAX - pushed)
		return;
	rule->cfa.offset += pushed;
	for (unsigned i = 0; i < rule->count; i++) {
		struct recovery *saved = &rule->registers[i];

		if (saved->kind == RECOVER_AT_OFFSET && saved->offset > INT32_MIN + pushed)
			saved->offset -= pushed;
	}
}

const struct machine machine_aarch64 = {
	.word_size = 8,
	.instruction_pointer = PC,
	.stack_pointer = SP,
	.frame_pointer = FP,
	.link_register = LR,
	.preserved = (UINT64_C(1) << LR) - (UINT64_C(1) << X19),
	.has_vector_granule = true,
	.sampled = sampled,
	.sampled_count = ARRAY_SIZE(sampled),
	.address_bits = address_bits,
	.call_before = call_before,
	.after_call = after_call,
	.rule_from_code = rule_from_code,
	.mend_rule = mend_rule,
};
