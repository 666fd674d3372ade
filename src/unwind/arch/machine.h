/* What the walker must know of an architecture. */
#pragma once

#include "types/architecture.h"
#include "unwind/frame.h"

enum {
	NO_REGISTER = 0xff,
	/* Of a struct code_window: enough for a signal trampoline or the longest call. */
	CODE_REACH = 16,
};

/* The instructions around an address, which lies at `bytes[CODE_REACH]`. Zero where unknown. */
struct code_window {
	uint8_t bytes[2 * CODE_REACH];
};

/* How the bytes before an address can be read. Where instructions differ in length, both may hold.
 */
struct call_site {
	bool is_direct;
	bool is_indirect;
	int32_t distance; /* of a direct call's target, from the address */
};

/* What the code at a return address does at once. */
struct code_after_call {
	bool traps;
	bool hands_on; /* the call's result, to a direct call */
	int32_t distance; /* of that one's target, from the address */
};

struct machine {
	unsigned word_size;
	uint8_t instruction_pointer;
	uint8_t stack_pointer;
	uint8_t frame_pointer;
	uint8_t link_register; /* NO_REGISTER where a call pushes its return address */
	uint64_t preserved; /* a bit for each register that a call leaves as it was */
	uint64_t withheld; /* those that an NMI in the kernel gives as all ones */
	bool has_vector_granule;

	/* For each register by the kernel's numbering of samples, its DWARF number. */
	const uint8_t *sampled;
	unsigned sampled_count;

	/* The sizes that a user address may have, in bits, falling and ended by 0. NULL unless the
	 * bits above may hold a signature. */
	const uint8_t *address_bits;

	/* The instruction that ends at the window's address. */
	struct call_site (*call_before)(const struct code_window *code);
	struct code_after_call (*after_call)(const struct code_window *code);
	/* The rule for code that has no tables, where its instructions tell: a signal trampoline,
	 * or an interrupted function that has not made its frame yet or has undone it. */
	bool (*rule_from_code)(const struct code_window *code, bool interrupted,
			       struct frame_rule *rule);
	/* Puts right a known fault of a system's tables. May be NULL. */
	void (*mend_rule)(struct frame_rule *rule);

	/* For the scan for a frame pointer. Each may be NULL, the last two only together. */
	/* How much of the stack a function that begins so takes, below the registers it saves. */
	uint64_t (*locals_size)(const uint8_t *prologue, size_t size);
	/* Whether the code may jump into the `length` bytes at `offset` from its start. */
	bool (*jumps_into)(const uint8_t *code, size_t size, uint64_t offset, uint64_t length);
	/* Whether CODE_REACH bytes begin with a jump by pointer, as an entry of a PLT does. */
	bool (*is_linkage_stub)(const uint8_t *code);
};

extern const struct machine machine_x86_64, machine_x86, machine_aarch64;

/* For a task of that width on a kernel of that architecture. NULL if it cannot be unwound. */
const struct machine *machine_for(enum architecture architecture, bool is_64_bit);

/* The registers to ask the kernel for, as attr.sample_regs_user. */
uint64_t machine_sample_mask(const struct machine *machine);
/* The bit of that mask for one register, or 0. */
uint64_t machine_sample_bit(const struct machine *machine, unsigned number);
/* For a sample in the kernel: forgets the user's registers that the kernel did not tell. */
void machine_forget_withheld(const struct machine *machine, struct registers *registers);
/* From a sample, which has one value for each bit of `mask`. False without ip or stack pointer. */
MUST_USE bool machine_load(const struct machine *machine, uint64_t mask, const uint64_t *values,
			   struct registers *registers);
