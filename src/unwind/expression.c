#include "unwind/expression.h"

#include "base/cursor.h"

enum {
	STACK_DEPTH = 32,
	MAX_OPERATIONS = 256, /* an expression can loop */
};

enum operation {
	OP_DEREF = 0x06,
	OP_CONST1U = 0x08,
	OP_CONST8S = 0x0f,
	OP_CONSTU = 0x10,
	OP_CONSTS,
	OP_DUP,
	OP_DROP,
	OP_OVER,
	OP_PICK,
	OP_SWAP,
	OP_ROT,
	OP_ABS = 0x19,
	OP_AND,
	OP_DIV,
	OP_MINUS,
	OP_MOD,
	OP_MUL,
	OP_NEG,
	OP_NOT,
	OP_OR,
	OP_PLUS,
	OP_PLUS_UCONST,
	OP_SHL,
	OP_SHR,
	OP_SHRA,
	OP_XOR,
	OP_BRA,
	OP_EQ,
	OP_GE,
	OP_GT,
	OP_LE,
	OP_LT,
	OP_NE,
	OP_SKIP,
	OP_LIT0,
	OP_LIT31 = 0x4f,
	OP_BREG0 = 0x70,
	OP_BREG31 = 0x8f,
	OP_BREGX = 0x92,
	OP_DEREF_SIZE = 0x94,
	OP_NOP = 0x96,
};

/* Any failure fails the cursor, which ends the run. */
struct evaluator {
	struct cursor code;
	const struct registers *registers;
	const struct stack_copy *memory;
	uint64_t values[STACK_DEPTH];
	unsigned depth;
	bool missed;
	uint64_t missed_address;
};

static uint64_t fail(struct evaluator *evaluator)
{
	cursor_fail(&evaluator->code);
	return 0;
}

static void push(struct evaluator *evaluator, uint64_t value)
{
	if (evaluator->depth == STACK_DEPTH)
		fail(evaluator);
	else
		evaluator->values[evaluator->depth++] = value;
}

static uint64_t pop(struct evaluator *evaluator)
{
	return evaluator->depth ? evaluator->values[--evaluator->depth] : fail(evaluator);
}

static uint64_t peek(struct evaluator *evaluator, unsigned index)
{
	return index < evaluator->depth ? evaluator->values[evaluator->depth - 1 - index]
					: fail(evaluator);
}

/* Moves the top value below the `count - 1` that follow it. */
static void sink(struct evaluator *evaluator, unsigned count)
{
	uint64_t top = peek(evaluator, 0);

	if (evaluator->depth < count) {
		fail(evaluator);
		return;
	}
	uint64_t *lowest = evaluator->values + evaluator->depth - count;

	memmove(lowest + 1, lowest, (count - 1) * sizeof(top));
	*lowest = top;
}

static uint64_t load(struct evaluator *evaluator, unsigned size)
{
	uint64_t address = pop(evaluator), value;

	if (evaluator->code.failed || size > sizeof(value))
		return fail(evaluator);
	if (stack_read_bytes(evaluator->memory, address, size, &value))
		return value;
	evaluator->missed = true;
	evaluator->missed_address = address;
	return fail(evaluator);
}

static uint64_t based(struct evaluator *evaluator, uint64_t number)
{
	uint64_t value = number == VECTOR_GRANULE ? evaluator->registers->vector_granule : 0;

	if (!value && !register_get(evaluator->registers, number, &value))
		return fail(evaluator);
	return value + (uint64_t)cursor_sleb128(&evaluator->code);
}

/* The eight forms go by size, each unsigned and then signed. */
static uint64_t constant(struct cursor *code, unsigned form)
{
	bool is_signed = form & 1;

	switch (form / 2) {
	case 0:
		return is_signed ? (uint64_t)(int8_t)cursor_u8(code) : cursor_u8(code);
	case 1:
		return is_signed ? (uint64_t)(int16_t)cursor_u16(code) : cursor_u16(code);
	case 2:
		return is_signed ? (uint64_t)(int32_t)cursor_u32(code) : cursor_u32(code);
	default:
		return cursor_u64(code);
	}
}

static void branch(struct evaluator *evaluator, bool taken)
{
	int64_t distance = (int16_t)cursor_u16(&evaluator->code);

	if (taken && !evaluator->code.failed)
		cursor_seek(&evaluator->code, cursor_offset(&evaluator->code) + (uint64_t)distance);
}

static uint64_t combine(struct evaluator *evaluator, uint8_t operation)
{
	uint64_t b = pop(evaluator), a = pop(evaluator);
	int64_t signed_a = (int64_t)a, signed_b = (int64_t)b;

	switch (operation) {
	case OP_AND:
		return a & b;
	case OP_OR:
		return a | b;
	case OP_XOR:
		return a ^ b;
	case OP_PLUS:
		return a + b;
	case OP_MINUS:
		return a - b;
	case OP_MUL:
		return a * b;
	case OP_DIV:
		if (signed_b == -1)
			return -a;
		return b ? (uint64_t)(signed_a / signed_b) : fail(evaluator);
	case OP_MOD:
		return b ? a % b : fail(evaluator);
	case OP_SHL:
		return b < 64 ? a << b : 0;
	case OP_SHR:
		return b < 64 ? a >> b : 0;
	case OP_SHRA:
		return (uint64_t)(signed_a >> MIN(b, 63));
	case OP_EQ:
		return a == b;
	case OP_NE:
		return a != b;
	case OP_GE:
		return signed_a >= signed_b;
	case OP_GT:
		return signed_a > signed_b;
	case OP_LE:
		return signed_a <= signed_b;
	case OP_LT:
		return signed_a < signed_b;
	default:
		return fail(evaluator);
	}
}

/* The operations that leave one new value. */
static uint64_t produce(struct evaluator *evaluator, uint8_t operation)
{
	struct cursor *code = &evaluator->code;
	uint64_t value;

	switch (operation) {
	case OP_LIT0 ... OP_LIT31:
		return operation - OP_LIT0;
	case OP_CONST1U ... OP_CONST8S:
		return constant(code, operation - OP_CONST1U);
	case OP_CONSTU:
		return cursor_uleb128(code);
	case OP_CONSTS:
		return (uint64_t)cursor_sleb128(code);
	case OP_BREG0 ... OP_BREG31:
		return based(evaluator, operation - OP_BREG0);
	case OP_BREGX:
		return based(evaluator, cursor_uleb128(code));
	case OP_DEREF:
		return load(evaluator, evaluator->memory->word_size);
	case OP_DEREF_SIZE:
		return load(evaluator, cursor_u8(code));
	case OP_DUP:
		return peek(evaluator, 0);
	case OP_OVER:
		return peek(evaluator, 1);
	case OP_PICK:
		return peek(evaluator, cursor_u8(code));
	case OP_ABS:
		value = pop(evaluator);
		return (int64_t)value < 0 ? -value : value;
	case OP_NEG:
		return -pop(evaluator);
	case OP_NOT:
		return ~pop(evaluator);
	case OP_PLUS_UCONST:
		value = pop(evaluator);
		return value + cursor_uleb128(code);
	default:
		return combine(evaluator, operation);
	}
}

static void execute(struct evaluator *evaluator, uint8_t operation)
{
	if (operation == OP_DROP)
		pop(evaluator);
	else if (operation == OP_SWAP || operation == OP_ROT)
		sink(evaluator, operation == OP_SWAP ? 2 : 3);
	else if (operation == OP_SKIP || operation == OP_BRA)
		branch(evaluator, operation == OP_SKIP || pop(evaluator));
	else if (operation != OP_NOP)
		push(evaluator, produce(evaluator, operation));
}

enum evaluation expression_evaluate(const struct recovery *recovery,
				    const struct registers *registers,
				    const struct stack_copy *stack, const uint64_t *initial,
				    uint64_t *result)
{
	struct evaluator evaluator = {
		.code = cursor_over(recovery->expression, (size_t)recovery->offset,
				    HOST_IS_BIG_ENDIAN),
		.registers = registers,
		.memory = stack,
	};

	if (initial)
		push(&evaluator, *initial);
	for (unsigned done = 0; cursor_left(&evaluator.code); done++) {
		if (done == MAX_OPERATIONS)
			return EVALUATION_FAILED;
		execute(&evaluator, cursor_u8(&evaluator.code));
	}
	*result = evaluator.missed ? evaluator.missed_address : pop(&evaluator);
	if (evaluator.missed)
		return EVALUATION_PAST_COPY;
	return evaluator.code.failed ? EVALUATION_FAILED : EVALUATED;
}
