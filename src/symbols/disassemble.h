/* Decodes instructions. The only user of Capstone. One disassembler serves one thread. */
#pragma once

#include "base/cleanup.h"
#include "base/error.h"
#include "types/architecture.h"

enum flow {
	FLOW_ONWARD,
	FLOW_CALL,
	FLOW_RETURN,
	FLOW_JUMP,
	FLOW_CONDITIONAL_JUMP,
};

enum {
	INSTRUCTION_MAX = 15
};

struct instruction {
	uint64_t address;
	uint8_t size;
	enum flow flow;
	bool has_target; /* a call or a jump says where it goes */
	bool has_data_address; /* an operand lies at a fixed distance from the instruction */
	uint64_t target; /* whichever of the two */
	/* In AT&T's syntax on x86. They hold until the next instruction is decoded. */
	const char *mnemonic;
	const char *operands;
};

struct disassembler;

/* For x86-64, x86 and aarch64. Any other is ERROR_UNSUPPORTED. */
MUST_USE struct error *disassembler_create(enum architecture architecture,
					   struct disassembler **disassembler);
void disassembler_destroy(struct disassembler *disassembler);
DEFINE_AUTO(disassembler);

/* Decodes the first instruction of `bytes`, which lie at `address`. False if it is none that
 * Capstone knows. */
MUST_USE bool disassemble(struct disassembler *disassembler, const uint8_t *bytes, size_t size,
			  uint64_t address, struct instruction *instruction);

/* How many of `bytes` to step over where nothing could be decoded: at least 1, at most `size`. */
size_t disassembler_unknown_size(const struct disassembler *disassembler, const uint8_t *bytes,
				 size_t size);
