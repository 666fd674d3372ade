/* The call frame instructions, which build a function's rules row by row. */
#include <dwarf.h>

#include "symbols/cfi/entry.h"

enum {
	MAX_REMEMBERED = 8,
	OPERAND_MASK = 0x3f, /* of the instructions that carry an operand in their own byte */
};

struct row {
	struct recovery cfa;
	struct recovery registers[FRAME_REGISTERS];
};

/* Any failure fails the cursor, which ends the run. */
struct cfi_program {
	const struct cfi_section *section;
	const struct cie *cie;
	struct cursor code;
	uint64_t location;
	struct row row;
	struct row initial;
	int32_t last_offset; /* of the CFA */
	unsigned remembered_count;
	struct row remembered[MAX_REMEMBERED];
};

static int32_t narrow(struct cfi_program *program, int64_t offset)
{
	if (offset != (int32_t)offset)
		cursor_fail(&program->code);
	return (int32_t)offset;
}

static int32_t read_offset(struct cfi_program *program)
{
	return narrow(program, (int64_t)cursor_uleb128(&program->code));
}

static int32_t read_factored(struct cfi_program *program, bool is_signed)
{
	uint64_t factor = is_signed ? (uint64_t)cursor_sleb128(&program->code)
				    : cursor_uleb128(&program->code);

	return narrow(program, (int64_t)(factor * (uint64_t)program->cie->data_alignment));
}

static uint16_t read_base(struct cfi_program *program)
{
	uint64_t number = cursor_uleb128(&program->code);

	return (uint16_t)MIN(number, FRAME_REGISTERS);
}

static struct recovery read_expression(struct cfi_program *program, enum recovery_kind kind)
{
	int32_t size = read_offset(program);

	return (struct recovery){ cursor_bytes(&program->code, (uint64_t)size), size, kind };
}

static struct recovery at_offset(enum recovery_kind kind, int32_t offset)
{
	return (struct recovery){ .offset = offset, .kind = kind };
}

/* What an instruction says of the register `number`, which it has named. */
static struct recovery read_recovery(struct cfi_program *program, uint8_t opcode, uint64_t number)
{
	switch (opcode) {
	case DW_CFA_offset_extended:
	case DW_CFA_offset_extended_sf:
		return at_offset(RECOVER_AT_OFFSET,
				 read_factored(program, opcode == DW_CFA_offset_extended_sf));
	case DW_CFA_GNU_negative_offset_extended:
		return at_offset(RECOVER_AT_OFFSET,
				 narrow(program, -(int64_t)read_factored(program, false)));
	case DW_CFA_val_offset:
	case DW_CFA_val_offset_sf:
		return at_offset(RECOVER_IS_OFFSET,
				 read_factored(program, opcode == DW_CFA_val_offset_sf));
	case DW_CFA_register:
		return (struct recovery){ .kind = RECOVER_IN_REGISTER, .base = read_base(program) };
	case DW_CFA_expression:
		return read_expression(program, RECOVER_AT_EXPRESSION);
	case DW_CFA_val_expression:
		return read_expression(program, RECOVER_IS_EXPRESSION);
	case DW_CFA_restore_extended:
		return program->initial.registers[MIN(number, FRAME_REGISTERS - 1)];
	case DW_CFA_undefined:
		return at_offset(RECOVER_UNDEFINED, 0);
	case DW_CFA_same_value:
		return at_offset(RECOVER_SAME, 0);
	default:
		cursor_fail(&program->code);
		return at_offset(RECOVER_SAME, 0);
	}
}

static void define_register(struct cfi_program *program, uint8_t opcode, uint64_t number)
{
	struct recovery recovery = read_recovery(program, opcode, number);

	recovery.target = (uint8_t)number;
	if (number < FRAME_REGISTERS)
		program->row.registers[number] = recovery;
}

static void define_cfa(struct cfi_program *program, uint8_t opcode)
{
	struct recovery *cfa = &program->row.cfa;
	bool is_factored = opcode == DW_CFA_def_cfa_sf || opcode == DW_CFA_def_cfa_offset_sf;

	if (opcode == DW_CFA_def_cfa_expression) {
		*cfa = read_expression(program, RECOVER_IS_EXPRESSION);
		return;
	}
	if (opcode != DW_CFA_def_cfa_offset && opcode != DW_CFA_def_cfa_offset_sf) {
		/* Assembly may come back from an expression by naming only the register. */
		int32_t offset =
			cfa->kind == RECOVER_IN_REGISTER ? cfa->offset : program->last_offset;

		*cfa = (struct recovery){ NULL, offset, RECOVER_IN_REGISTER, 0,
					  read_base(program) };
	}
	if (opcode == DW_CFA_def_cfa_register)
		return;
	program->last_offset = is_factored ? read_factored(program, true) : read_offset(program);
	if (cfa->kind == RECOVER_IN_REGISTER)
		cfa->offset = program->last_offset;
}

static void remember(struct cfi_program *program, bool restore)
{
	if (program->remembered_count == (restore ? 0 : MAX_REMEMBERED))
		cursor_fail(&program->code);
	else if (restore)
		program->row = program->remembered[--program->remembered_count];
	else
		program->remembered[program->remembered_count++] = program->row;
}

static void advance(struct cfi_program *program, uint64_t steps)
{
	program->location += steps * program->cie->code_alignment;
}

static void execute(struct cfi_program *program, uint8_t opcode)
{
	struct cursor *code = &program->code;

	switch (opcode) {
	case DW_CFA_advance_loc ... DW_CFA_advance_loc + OPERAND_MASK:
		advance(program, opcode & OPERAND_MASK);
		break;
	case DW_CFA_advance_loc1:
		advance(program, cursor_u8(code));
		break;
	case DW_CFA_advance_loc2:
		advance(program, cursor_u16(code));
		break;
	case DW_CFA_advance_loc4:
		advance(program, cursor_u32(code));
		break;
	case DW_CFA_set_loc:
		program->location =
			cfi_read_pointer(program->section, code, program->cie->pointer_encoding);
		break;
	case DW_CFA_offset ... DW_CFA_offset + OPERAND_MASK:
		define_register(program, DW_CFA_offset_extended, opcode & OPERAND_MASK);
		break;
	case DW_CFA_restore ... DW_CFA_restore + OPERAND_MASK:
		define_register(program, DW_CFA_restore_extended, opcode & OPERAND_MASK);
		break;
	case DW_CFA_def_cfa ... DW_CFA_def_cfa_expression:
	case DW_CFA_def_cfa_sf:
	case DW_CFA_def_cfa_offset_sf:
		define_cfa(program, opcode);
		break;
	case DW_CFA_remember_state:
	case DW_CFA_restore_state:
		remember(program, opcode == DW_CFA_restore_state);
		break;
	case DW_CFA_GNU_args_size:
		cursor_uleb128(code);
		break;
	case DW_CFA_nop:
	/* On aarch64 these say that the return address is signed, which the walker sees by itself.
	 */
	case DW_CFA_GNU_window_save:
	case DW_CFA_GNU_window_save - 1:
		break;
	default:
		define_register(program, opcode, cursor_uleb128(code));
	}
}

static bool run(struct cfi_program *program, struct cursor code, uint64_t address)
{
	program->code = code;
	while (cursor_left(&program->code) && program->location <= address)
		execute(program, cursor_u8(&program->code));
	return !program->code.failed;
}

bool cfi_run_program(const struct cfi_section *section, const struct cie *cie,
		     const struct fde *fde, uint64_t address, struct frame_rule *rule)
{
	struct cfi_program program;

	/* The remembered rows are many bytes, and are written before they are read. */
	memset(&program, 0, offsetof(struct cfi_program, remembered));
	program.section = section;
	program.cie = cie;
	program.location = fde->start;
	if (cie->return_register >= FRAME_REGISTERS || !run(&program, cie->instructions, address))
		return false;
	program.initial = program.row;
	if (!run(&program, fde->instructions, address))
		return false;

	frame_rule_begin(rule, 0, 0, (unsigned)cie->return_register);
	rule->cfa = program.row.cfa;
	rule->is_signal_frame = cie->is_signal_frame;
	rule->switches_stack = rule->keeps_frame_pointer = false;
	rule->is_outermost = program.row.registers[cie->return_register].kind == RECOVER_UNDEFINED;
	for (unsigned number = 0; number < FRAME_REGISTERS; number++) {
		if (program.row.registers[number].kind != RECOVER_SAME)
			rule->registers[rule->count++] = program.row.registers[number];
	}
	return rule->is_outermost || rule->cfa.kind != RECOVER_SAME;
}
