#include "symbols/disassemble.h"

#include <capstone.h>

#include "base/text.h"

#if CS_API_MAJOR >= 6
#define CS_ARCH_ARM64 CS_ARCH_AARCH64
#endif

struct disassembler {
	enum architecture architecture;
	csh handle;
	cs_insn *decoded;
};

struct error *disassembler_create(enum architecture architecture,
				  struct disassembler **disassembler)
{
	bool is_arm = architecture == ARCHITECTURE_AARCH64;
	cs_mode mode = is_arm				  ? CS_MODE_ARM
		       : architecture == ARCHITECTURE_X86 ? CS_MODE_32
							  : CS_MODE_64;

	if (!is_arm && architecture != ARCHITECTURE_X86_64 && architecture != ARCHITECTURE_X86)
		return error_with_remedy(
			error_new(ERROR_UNSUPPORTED, "cannot decode this processor's instructions"),
			"perfline decodes those of x86 and aarch64.");
	AUTO(disassembler) struct disassembler *created = calloc(1, sizeof(*created));

	TRY_ALLOC(created);
	created->architecture = architecture;
	cs_err failure = cs_open(is_arm ? CS_ARCH_ARM64 : CS_ARCH_X86, mode, &created->handle);

	TRY_ALLOC(failure != CS_ERR_MEM);
	if (failure)
		return error_with_remedy(
			error_new(ERROR_UNSUPPORTED, "Capstone failed: %s", cs_strerror(failure)),
			"Install the library of Capstone %d%s.", CS_API_MAJOR,
			failure == CS_ERR_ARCH ? ", built for this processor" : "");
	cs_option(created->handle, CS_OPT_DETAIL, CS_OPT_ON);
	if (!is_arm)
		cs_option(created->handle, CS_OPT_SYNTAX, CS_OPT_SYNTAX_ATT);
	TRY_ALLOC(created->decoded = cs_malloc(created->handle));
	*disassembler = TAKE(created);
	return NULL;
}

void disassembler_destroy(struct disassembler *disassembler)
{
	if (!disassembler)
		return;
	if (disassembler->decoded)
		cs_free(disassembler->decoded, 1);
	if (disassembler->handle)
		cs_close(&disassembler->handle);
	free(disassembler);
}

static void describe_x86(const struct disassembler *disassembler, struct instruction *instruction)
{
	const cs_insn *decoded = disassembler->decoded;
	const cs_x86 *x86 = &decoded->detail->x86;

	if (decoded->id == X86_INS_CALL)
		instruction->flow = FLOW_CALL;
	else if (decoded->id == X86_INS_RET)
		instruction->flow = FLOW_RETURN;
	else if (decoded->id == X86_INS_JMP)
		instruction->flow = FLOW_JUMP;
	else if (cs_insn_group(disassembler->handle, decoded, CS_GRP_JUMP) ||
		 text_starts_with(decoded->mnemonic, "loop"))
		instruction->flow = FLOW_CONDITIONAL_JUMP;

	for (const cs_x86_op *operand = x86->operands; operand < x86->operands + x86->op_count;
	     operand++) {
		bool branches =
			instruction->flow != FLOW_ONWARD && instruction->flow != FLOW_RETURN;

		if (operand->type == X86_OP_IMM && branches) {
			instruction->has_target = true;
			instruction->target = (uint64_t)operand->imm;
		} else if (operand->type == X86_OP_MEM && operand->mem.base == X86_REG_RIP) {
			instruction->has_data_address = true;
			instruction->target =
				decoded->address + decoded->size + (uint64_t)operand->mem.disp;
		}
	}
}

/* Branches by their encoding, since Capstone 4 lacks those that check a signed pointer. */
static const struct aarch64_branch {
	uint32_t mask;
	uint32_t bits;
	enum flow flow;
	uint8_t offset_shift;
	uint8_t offset_width; /* 0 if a register holds the target */
	const char *fallback_name;
} aarch64_branches[] = {
	{ 0xfc000000, 0x94000000, FLOW_CALL, 0, 26, "bl" },
	{ 0xfc000000, 0x14000000, FLOW_JUMP, 0, 26, "b" },
	{ 0xff000000, 0x54000000, FLOW_CONDITIONAL_JUMP, 5, 19, "bc" },
	{ 0x7e000000, 0x34000000, FLOW_CONDITIONAL_JUMP, 5, 19, "cbz" },
	{ 0x7e000000, 0x36000000, FLOW_CONDITIONAL_JUMP, 5, 14, "tbz" },
	{ 0xfffff000, 0xd65f0000, FLOW_RETURN, 0, 0, "reta" },
	{ 0xfefff000, 0xd63f0000, FLOW_CALL, 0, 0, "blra" },
	{ 0xfefff000, 0xd61f0000, FLOW_JUMP, 0, 0, "bra" },
};

static bool describe_aarch64(const uint8_t *bytes, struct instruction *instruction)
{
	uint32_t word = bytes[0] | bytes[1] << 8 | bytes[2] << 16 | (uint32_t)bytes[3] << 24;

	for (size_t i = 0; i < ARRAY_SIZE(aarch64_branches); i++) {
		const struct aarch64_branch *branch = &aarch64_branches[i];

		if ((word & branch->mask) != branch->bits)
			continue;
		instruction->flow = branch->flow;
		instruction->mnemonic = instruction->mnemonic ?: branch->fallback_name;
		if (branch->offset_width) {
			uint64_t sign = UINT64_C(1) << (branch->offset_width - 1);
			uint64_t offset = word >> branch->offset_shift & (2 * sign - 1);

			instruction->has_target = true;
			instruction->target = instruction->address + 4 * ((offset ^ sign) - sign);
		}
		break;
	}
	return instruction->mnemonic;
}

bool disassemble(struct disassembler *disassembler, const uint8_t *bytes, size_t size,
		 uint64_t address, struct instruction *instruction)
{
	const uint8_t *rest = bytes;
	size_t left = size;

	*instruction = (struct instruction){ address, 4, .operands = "" };
	if (cs_disasm_iter(disassembler->handle, &rest, &left, &address, disassembler->decoded)) {
		instruction->size = (uint8_t)disassembler->decoded->size;
		instruction->mnemonic = disassembler->decoded->mnemonic;
		instruction->operands = disassembler->decoded->op_str;
	}
	if (disassembler->architecture == ARCHITECTURE_AARCH64)
		return size >= 4 && describe_aarch64(bytes, instruction);
	if (instruction->mnemonic)
		describe_x86(disassembler, instruction);
	return instruction->mnemonic;
}

/* Vector instructions are the ones that keep being added, and all have one shape. 0 for another. */
static size_t vector_instruction_size(const uint8_t bytes[INSTRUCTION_MAX])
{
	size_t prefix = bytes[0] == 0xc5 ? 2 : bytes[0] == 0xc4 ? 3 : bytes[0] == 0x62 ? 4 : 0;

	if (!prefix)
		return 0;
	unsigned map = prefix == 2 ? 1 : bytes[1] & 7, opcode = bytes[prefix];
	unsigned mode = bytes[prefix + 1] >> 6, base = bytes[prefix + 1] & 7;
	size_t size = prefix + 2;

	if (mode != 3 && base == 4)
		base = bytes[size++] & 7;
	size += mode == 1 ? 1 : mode == 2 || (mode == 0 && base == 5) ? 4 : 0;
	bool takes_byte = (opcode >= 0x70 && opcode <= 0x73) || opcode == 0xc2 ||
			  (opcode >= 0xc4 && opcode <= 0xc6);

	return size + (map == 3 || (map == 1 && takes_byte));
}

size_t disassembler_unknown_size(const struct disassembler *disassembler, const uint8_t *bytes,
				 size_t size)
{
	uint8_t padded[INSTRUCTION_MAX] = { 0 };
	size_t step = disassembler->architecture == ARCHITECTURE_AARCH64 ? 4 : 1;

	memcpy(padded, bytes, MIN(size, sizeof(padded)));
	if (disassembler->architecture == ARCHITECTURE_X86_64)
		step = vector_instruction_size(padded) ?: 1;
	return MIN(step, size);
}
