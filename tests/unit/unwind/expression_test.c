#include "unwind/expression.h"

#include "support/test.h"

static enum evaluation evaluate(const char *code, size_t size, uint64_t *result)
{
	static const uint8_t bytes[16] = { 1, 2, 0, 0, 0, 0, 0, 0, 9 };
	const struct stack_copy stack = { 0x1000, bytes, sizeof(bytes), 8 };
	const struct recovery recovery = { (const uint8_t *)code, (int32_t)size };
	struct registers registers = { 0 };

	register_set(&registers, 7, 0x1000);
	register_set(&registers, 16, 0x40102b);
	return expression_evaluate(&recovery, &registers, &stack, NULL, result);
}

#define CASE(code, outcome, value)                                 \
	{                                                          \
		code, sizeof(code) - 1, outcome, (uint64_t)(value) \
	}

TEST(expressions_give_what_the_standard_says)
{
	static const struct {
		const char *code;
		size_t size;
		enum evaluation outcome;
		uint64_t value;
	} cases[] = {
		/* bfd's PLT: rsp + 8 + ((rip & 15) >= 11) << 3 */
		CASE("\x77\x08\x80\x00\x3f\x1a\x3b\x2a\x33\x24\x22", EVALUATED, 0x1010),
		CASE("\x77\x08\x06\x23\x08", EVALUATED, 17),
		CASE("\x92\x07\x00\x94\x02", EVALUATED, 0x201),
		CASE("\x09\xf0\x32\x26", EVALUATED, -4),
		CASE("\x0b\xf6\xff\x33\x1b\x19", EVALUATED, 3),
		CASE("\x35\x32\x16\x1c", EVALUATED, -3),
		CASE("\x31\x32\x33\x17\x13\x13", EVALUATED, 3), /* rot: 1 2 3 becomes 3 1 2 */
		CASE("\x31\x32\x33\x15\x02", EVALUATED, 1),
		CASE("\x37\x31\x28\x01\x00\x38", EVALUATED, 7),
		CASE("\x37\x30\x28\x01\x00\x38", EVALUATED, 8),
		CASE("\x77\x09\x06", EVALUATION_PAST_COPY, 0x1009),
		CASE("", EVALUATION_FAILED, 0),
		CASE("\x31\x22", EVALUATION_FAILED, 0),
		CASE("\x31\x30\x1b", EVALUATION_FAILED, 0),
		CASE("\x70\x00", EVALUATION_FAILED, 0), /* an unknown register */
		CASE("\x2f\xfd\xff", EVALUATION_FAILED, 0), /* a loop */
		CASE("\x31\x2f\xfc\xff", EVALUATION_FAILED, 0), /* one that pushes */
		CASE("\x31\x2f\x00\x80", EVALUATION_FAILED, 0),
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		uint64_t value = 0;

		assert_int_equal(evaluate(cases[i].code, cases[i].size, &value), cases[i].outcome);
		if (cases[i].outcome != EVALUATION_FAILED)
			assert_int_equal(value, cases[i].value);
	}
}
