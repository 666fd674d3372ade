/* x86-64, and the 32-bit programs that run on it. */
#include "unwind/arch/machine.h"

enum {
	RAX,
	RDX,
	RCX,
	RBX,
	RSI,
	RDI,
	RBP,
	RSP,
	R8,
	R9,
	R10,
	R11,
	R12,
	R13,
	R14,
	R15,
	RIP
};
enum {
	EAX,
	ECX,
	EDX,
	EBX,
	ESP,
	EBP,
	ESI,
	EDI,
	EIP
};

#define NONE NO_REGISTER

/* The flags and the segments lie between the two halves. */
static const uint8_t sampled_64[] = { RAX, RBX,	 RCX,  RDX,  RSI,  RDI,	 RBP,  RSP,
				      RIP, NONE, NONE, NONE, NONE, NONE, NONE, NONE,
				      R8,  R9,	 R10,  R11,  R12,  R13,	 R14,  R15 };
static const uint8_t sampled_32[] = { EAX, EBX, ECX, EDX, ESI, EDI, EBP, ESP, EIP };

/* The length of opcode 0xff with that ModRM byte and the one after it, or 0 unless it is a call. */
static unsigned indirect_call_length(uint8_t modrm, uint8_t sib)
{
	unsigned mode = modrm >> 6, base = modrm & 7;

	if ((modrm >> 3 & 7) != 2)
		return 0;
	if (mode == 3)
		return 2;
	unsigned length = base == 4 ? 3 : 2;

	if (mode == 0)
		return base == 5 || (base == 4 && (sib & 7) == 5) ? length + 4 : length;
	return mode == 1 ? length + 1 : length + 4;
}

static uint32_t distance_at(const uint8_t *at)
{
	return at[0] | at[1] << 8 | at[2] << 16 | (uint32_t)at[3] << 24;
}

static struct call_site call_before(const struct code_window *code)
{
	const uint8_t *at = code->bytes + CODE_REACH;
	struct call_site call = {
		.is_direct = at[-5] == 0xe8,
		.distance = (int32_t)distance_at(at - 4),
	};

	for (unsigned length = 2; length <= 7; length++) {
		const uint8_t *start = at - length;

		if (start[0] == 0xff && indirect_call_length(start[1], start[2]) == length)
			call.is_indirect = true;
	}
	return call;
}

#define HAS_CODE(code, offset, text) \
	(!memcmp((code)->bytes + CODE_REACH + (offset), text, sizeof(text) - 1))

static struct code_after_call after_call(const struct code_window *code)
{
	/* The result becomes the argument, as an int, a pointer or a long; in 32 bits, two ways. */
	static const char *const moves[] = { "\x89\xc7",     "\x48\x89\xc7",
					     "\x48\x63\xf8", "\x48\x98\x48\x89\xc7",
					     "\x89\x04\x24", "\x50" };
	const uint8_t *at = code->bytes + CODE_REACH;

	for (size_t i = 0; i < ARRAY_SIZE(moves); i++) {
		size_t length = strlen(moves[i]);
		const uint8_t *call = at + length;

		if (!memcmp(at, moves[i], length) && call[0] == 0xe8)
			return (struct code_after_call){
				.hands_on = true,
				.distance = (int32_t)(distance_at(call + 1) + (uint32_t)length + 5),
			};
	}
	/* ud2 or hlt */
	return (struct code_after_call){ .traps = HAS_CODE(code, 0, "\x0f\x0b") || at[0] == 0xf4 };
}

#define SIGRETURN "\x48\xc7\xc0\x0f\x00\x00\x00\x0f\x05" /* mov $15, %rax; syscall */
/* glibc's __start_context, where a coroutine's first function returns to. */
#define END_OF_CONTEXT "\x48\x89\xdc\x48\x8b\x3c\x24" /* mov %rbx, %rsp; mov (%rsp), %rdi */
#define PUSH_RBP "\x55"
#define SET_RBP "\x48\x89\xe5"
#define ENDBR "\xf3\x0f\x1e\xfa"
#define RET "\xc3"

/* The handler has returned, so the stack pointer is at the kernel's ucontext. */
static void signal_rule(struct frame_rule *rule)
{
	static const uint8_t context[] = { R8,	R9,  R10, R11, R12, R13, R14, R15, RDI,
					   RSI, RBP, RBX, RDX, RAX, RCX, RSP, RIP };
	const int32_t first = 40;

	frame_rule_begin(rule, RSP, 0, RIP);
	rule->is_signal_frame = true;
	for (unsigned i = 0; i < ARRAY_SIZE(context); i++)
		frame_rule_save(rule, context[i], first + 8 * (int32_t)i);
}

static bool rule_from_code_64(const struct code_window *code, bool interrupted,
			      struct frame_rule *rule)
{
	if (HAS_CODE(code, 0, SIGRETURN) ||
	    (interrupted && (HAS_CODE(code, -7, SIGRETURN) || HAS_CODE(code, -9, SIGRETURN)))) {
		signal_rule(rule);
		return true;
	}
	if (HAS_CODE(code, 0, END_OF_CONTEXT) || HAS_CODE(code, 0, ENDBR END_OF_CONTEXT)) {
		frame_rule_begin(rule, RSP, 0, RIP);
		/* As with a signal's trampoline, no call comes before it. */
		rule->is_outermost = rule->is_signal_frame = true;
		return true;
	}
	if (!interrupted)
		return false;
	bool has_pushed = HAS_CODE(code, -1, PUSH_RBP SET_RBP);

	if (!has_pushed && !HAS_CODE(code, 0, PUSH_RBP SET_RBP) &&
	    !HAS_CODE(code, 0, ENDBR PUSH_RBP SET_RBP) && !HAS_CODE(code, 0, RET))
		return false;
	frame_rule_begin(rule, RSP, has_pushed ? 16 : 8, RIP);
	frame_rule_save(rule, RIP, -8);
	if (has_pushed)
		frame_rule_save(rule, RBP, -16);
	return true;
}

static bool rule_from_code_32(const struct code_window *code, bool interrupted,
			      struct frame_rule *rule)
{
	if (!interrupted || (!HAS_CODE(code, 0, PUSH_RBP "\x89\xe5") && !HAS_CODE(code, 0, RET)))
		return false;
	frame_rule_begin(rule, ESP, 4, EIP);
	frame_rule_save(rule, EIP, -4);
	return true;
}

/* The first `sub $N, %rsp`. Compilers mix other instructions into a prologue. */
static uint64_t locals_size_64(const uint8_t *prologue, size_t size)
{
	for (const uint8_t *at = prologue; at + 4 <= prologue + size; at++) {
		if (!memcmp(at, "\x48\x83\xec", 3))
			return at[3];
		if (!memcmp(at, "\x48\x83\xc4\x80", 4)) /* add $-128, %rsp */
			return 128;
		if (!memcmp(at, "\x48\x81\xec", 3) && at + 7 <= prologue + size)
			return distance_at(at + 3);
	}
	return 0;
}

static bool jumps_into(const uint8_t *code, size_t size, uint64_t offset, uint64_t length)
{
	for (size_t at = 0; at + 2 <= size; at++) {
		bool is_conditional = at && code[at - 1] == 0x0f && code[at] >> 4 == 8;

		if (code[at] == 0xeb && at + 2 + (uint64_t)(int8_t)code[at + 1] == offset)
			return true;
		if ((code[at] == 0xe9 || is_conditional) && at + 5 <= size &&
		    at + 5 + (uint64_t)(int32_t)distance_at(code + at + 1) - offset < length)
			return true;
	}
	return false;
}

static bool is_linkage_stub(const uint8_t *code)
{
	/* After endbr64 or endbr32, and the prefix bnd. */
	code += memcmp(code, ENDBR, 3) ? 0 : 4;
	code += code[0] == 0xf2;
	return code[0] == 0xff && (code[1] >> 3 & 7) == 4;
}

const struct machine machine_x86_64 = {
	.word_size = 8,
	.instruction_pointer = RIP,
	.stack_pointer = RSP,
	.frame_pointer = RBP,
	.link_register = NO_REGISTER,
	.preserved = 1 << RBX | 1 << RBP | 1 << R12 | 1 << R13 | 1 << R14 | 1 << R15,
	.withheld = 1 << RBX | 1 << R12 | 1 << R13 | 1 << R14 | 1 << R15,
	.sampled = sampled_64,
	.sampled_count = ARRAY_SIZE(sampled_64),
	.call_before = call_before,
	.after_call = after_call,
	.rule_from_code = rule_from_code_64,
	.locals_size = locals_size_64,
	.jumps_into = jumps_into,
	.is_linkage_stub = is_linkage_stub,
};

const struct machine machine_x86 = {
	.word_size = 4,
	.instruction_pointer = EIP,
	.stack_pointer = ESP,
	.frame_pointer = EBP,
	.link_register = NO_REGISTER,
	.preserved = 1 << EBX | 1 << EBP | 1 << ESI | 1 << EDI,
	.withheld = 1 << EBX,
	.sampled = sampled_32,
	.sampled_count = ARRAY_SIZE(sampled_32),
	.call_before = call_before,
	.after_call = after_call,
	.rule_from_code = rule_from_code_32,
	.jumps_into = jumps_into,
	.is_linkage_stub = is_linkage_stub,
};
