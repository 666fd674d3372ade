#include "analysis/live/stage.h"
#include "support/test.h"
#include "unwind/arch/machine.h"

#define BIT(number) (UINT64_C(1) << (number))

/* By DWARF's numbers. */
enum {
	BX = 3,
	BP = 6,
	R12 = 12,
	R15 = 15
};

static uint64_t lost_of(uint64_t all_ones)
{
	struct registers registers = { 0 };

	for (unsigned number = 0; number <= R15; number++)
		register_set(&registers, number, all_ones >> number & 1 ? UINT64_MAX : number);
	machine_forget_withheld(&machine_x86_64, &registers);
	return ~registers.known & (BIT(R15 + 1) - 1);
}

TEST(the_registers_that_an_nmi_withholds_are_unknown)
{
	const uint64_t withheld = BIT(BX) | (BIT(R15 + 1) - BIT(R12));

	assert_int_equal(lost_of(withheld), withheld);
	assert_int_equal(lost_of(withheld | BIT(BP) | BIT(0)), withheld | BIT(BP));
	assert_int_equal(lost_of(BIT(BX) | BIT(R12) | BIT(BP)), 0);
}

TEST(only_aarch64_is_asked_for_its_link_register_and_vector_length)
{
	struct event_attr cycles = { .type = WIRE_TYPE_HARDWARE };
	struct event_attr clock = { .type = WIRE_TYPE_SOFTWARE };

	live_request_link_register(&cycles, ARCHITECTURE_X86_64);
	live_request_vector_granule(&cycles, ARCHITECTURE_X86_64);
	assert_int_equal(cycles.sample_type | cycles.sample_regs_user, 0);
	live_request_link_register(&clock, ARCHITECTURE_AARCH64);
	live_request_vector_granule(&clock, ARCHITECTURE_AARCH64);
	assert_int_equal(clock.sample_type, WIRE_SAMPLE_REGS_USER);
	assert_int_equal(clock.sample_regs_user, BIT(30));
	live_request_vector_granule(&cycles, ARCHITECTURE_AARCH64);
	assert_int_equal(cycles.sample_regs_user, BIT(46));
}
