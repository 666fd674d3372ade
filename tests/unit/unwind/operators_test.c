/* Each arithmetic and logical operation of a DWARF expression, with operands that tell signed
 * from unsigned and left from right. */
#include <dwarf.h>

#include "support/test.h"
#include "unwind/expression.h"

static enum evaluation evaluate(const uint8_t *code, size_t size, uint64_t *result)
{
	const struct stack_copy stack = { 0x1000, code, 0, 8 };
	const struct recovery recovery = { code, (int32_t)size };
	const struct registers registers = { 0 };

	return expression_evaluate(&recovery, &registers, &stack, NULL, result);
}

#define CODE(...) (const uint8_t[]){ __VA_ARGS__ }, sizeof((const uint8_t[]){ __VA_ARGS__ })

static int64_t value_of(const uint8_t *code, size_t size)
{
	uint64_t result = 0;

	assert_int_equal(evaluate(code, size, &result), EVALUATED);
	return (int64_t)result;
}

static int64_t binary(int8_t a, uint8_t operation, int8_t b)
{
	return value_of(CODE(DW_OP_const1s, (uint8_t)a, DW_OP_const1s, (uint8_t)b, operation));
}

TEST(expressions_compare_with_sign)
{
	for (int8_t a = -1; a <= 1; a++) {
		for (int8_t b = -1; b <= 1; b++) {
			assert_int_equal(binary(a, DW_OP_eq, b), a == b);
			assert_int_equal(binary(a, DW_OP_ne, b), a != b);
			assert_int_equal(binary(a, DW_OP_lt, b), a < b);
			assert_int_equal(binary(a, DW_OP_le, b), a <= b);
			assert_int_equal(binary(a, DW_OP_gt, b), a > b);
			assert_int_equal(binary(a, DW_OP_ge, b), a >= b);
		}
	}
}

TEST(expressions_calculate)
{
	uint64_t result;

	assert_int_equal(binary(12, DW_OP_or, 10), 14);
	assert_int_equal(binary(12, DW_OP_xor, 10), 6);
	assert_int_equal(binary(-7, DW_OP_mul, 6), -42);
	assert_int_equal(binary(7, DW_OP_div, -1), -7);
	assert_int_equal(binary(17, DW_OP_mod, 5), 2);
	assert_int_equal(binary(-1, DW_OP_shr, 60), 15);
	assert_int_equal(binary(-1, DW_OP_shr, 64), 0);
	assert_int_equal(value_of(CODE(DW_OP_lit5, DW_OP_neg)), -5);
	assert_int_equal(value_of(CODE(DW_OP_lit5, DW_OP_not)), -6);
	assert_int_equal(value_of(CODE(DW_OP_lit5, DW_OP_dup, DW_OP_plus)), 10);
	assert_int_equal(value_of(CODE(DW_OP_lit5, DW_OP_lit2, DW_OP_over, DW_OP_minus)), -3);
	assert_int_equal(evaluate(CODE(DW_OP_lit5, DW_OP_lit0, DW_OP_mod), &result),
			 EVALUATION_FAILED);
	assert_int_equal(evaluate(CODE(DW_OP_lit5, DW_OP_lit0, DW_OP_rot), &result),
			 EVALUATION_FAILED);
}

/* The processor's own division would trap. */
TEST(the_least_number_divides_by_minus_one)
{
	assert_int_equal(value_of(CODE(DW_OP_lit1, DW_OP_const1u, 63, DW_OP_shl, DW_OP_const1s,
				       0xff, DW_OP_div)),
			 INT64_MIN);
}

TEST(constants_are_widened_by_their_kind)
{
	assert_int_equal(value_of(CODE(DW_OP_const4u, 0xff, 0xff, 0xff, 0xff)), UINT32_MAX);
	assert_int_equal(value_of(CODE(DW_OP_const4s, 0xff, 0xff, 0xff, 0xff)), -1);
	assert_int_equal(value_of(CODE(DW_OP_const8u, 1, 0, 0, 0, 0, 0, 0, 1)),
			 (INT64_C(1) << 56) + 1);
	assert_int_equal(value_of(CODE(DW_OP_constu, 0x80, 0x7f)), 16256);
	assert_int_equal(value_of(CODE(DW_OP_consts, 0x80, 0x7f)), -128);
}
