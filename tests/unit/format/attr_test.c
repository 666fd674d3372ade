#include "format/attr.h"

#include <linux/perf_event.h>

#include "format/wire.h"
#include "support/test.h"

TEST(an_attr_is_laid_out_as_the_kernels_header_has_it)
{
	struct perf_event_attr kernel = {
		.type = 4,
		.size = 112,
		.config = 0x1122334455,
		.sample_freq = 999,
		.freq = 1,
		.precise_ip = 2,
		.comm_exec = 1,
		.sample_stack_user = 8192,
		.sample_max_stack = 200,
	};
	struct event_attr attr = {
		.type = 4,
		.config = 0x1122334455,
		.sample_period = 999,
		.precise_ip = 2,
		.sample_stack_user = 8192,
		.sample_max_stack = 200,
	};
	uint8_t wire[112];

	attr_set(&attr, ATTR_FREQ, true);
	attr_set(&attr, ATTR_COMM_EXEC, true);
	assert_int_equal(attr_wire_size(&attr), sizeof(wire));
	attr_encode(&attr, wire, sizeof(wire));
	assert_memory_equal(wire, &kernel, sizeof(wire));

	struct event_attr decoded;

	attr_decode(&decoded, &kernel, 96, false);
	assert_int_equal(decoded.flags, attr.flags);
	assert_int_equal(decoded.precise_ip, 2);
	assert_int_equal(decoded.sample_stack_user, 8192);
	assert_int_equal(decoded.sample_max_stack, 0);
}

TEST(an_attr_takes_the_smallest_size_that_holds_it)
{
	assert_int_equal(attr_wire_size(&(struct event_attr){ .config1 = 1 }), 64);
	assert_int_equal(attr_wire_size(&(struct event_attr){ .branch_sample_type = 1 }), 80);
	assert_int_equal(attr_wire_size(&(struct event_attr){ .flags = 1 << ATTR_USE_CLOCKID }),
			 96);
	assert_int_equal(attr_wire_size(&(struct event_attr){ .config3 = 1 }), 136);
}

TEST(a_nameless_event_is_named_as_by_perf)
{
	const uint64_t host = 1 << ATTR_EXCLUDE_GUEST;
	const uint64_t user = 1 << ATTR_EXCLUDE_KERNEL | 1 << ATTR_EXCLUDE_HV;
	const struct {
		struct event_attr attr;
		const char *name;
	} cases[] = {
		{ { WIRE_TYPE_HARDWARE, 0, .flags = host }, "cycles" },
		{ { WIRE_TYPE_HARDWARE, 1 }, "instructions:HG" },
		{ { WIRE_TYPE_HARDWARE, 0, .flags = user, .precise_ip = 2 }, "cycles:upp" },
		{ { WIRE_TYPE_SOFTWARE, 1, .flags = user }, "task-clock:u" },
		{ { WIRE_TYPE_HW_CACHE, 0x10002, .flags = host }, "LLC-load-misses" },
		{ { WIRE_TYPE_RAW, 0x1a8, .flags = host }, "raw 0x1a8" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct event_name name = attr_name(&cases[i].attr);

		assert_string_equal(name.text, cases[i].name);
	}
}
