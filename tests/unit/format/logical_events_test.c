#include "format/events/logical_events.h"
#include "format/wire.h"
#include "support/test.h"

struct expected {
	const char *name;
	uint32_t logical;
	const char *logical_name;
	const char *core_type;
	uint64_t extended_type;
};

static void check(const struct expected *events, size_t count)
{
	CLEANUP(schema_deinit) struct schema schema = { 0 };

	for (size_t i = 0; i < count; i++) {
		struct event_attr attr = { WIRE_TYPE_HARDWARE, events[i].extended_type << 32 };

		assert_ok(schema_add_event(&schema, &attr, events[i].name, NULL));
	}
	assert_ok(schema_find_logical_events(&schema));
	for (size_t i = 0; i < count; i++) {
		const struct event *event = schema.events.items[i];

		assert_int_equal(event->logical, events[i].logical);
		assert_string_equal(event->logical_name, events[i].logical_name ?: event->name);
		assert_string_equal(event->core_type ?: "", events[i].core_type ?: "");
	}
}

#define CHECK(...)                                                \
	do {                                                      \
		const struct expected events[] = { __VA_ARGS__ }; \
		check(events, ARRAY_SIZE(events));                \
	} while (0)

TEST(each_way_that_perf_names_a_hybrid_event_gives_one_logical_event)
{
	CHECK({ "cpu_atom/cycles/P", 0, "cycles:P", "cpu_atom" },
	      { "cpu_core/cycles:P/", 0, "cycles:P", "cpu_core" },
	      { "cpu_lowpower/cycles/:P", 0, "cycles:P", "cpu_lowpower" }, { "dummy:u", 3 });
	CHECK({ "apple_icestorm_pmu/cycles,period=9/u", 0, "cycles/period=9/u",
		"apple_icestorm_pmu" },
	      { "apple_firestorm_pmu/cycles,period=9/u", 0, "cycles/period=9/u",
		"apple_firestorm_pmu" });
	CHECK({ "cpu_atom/event=0x3c/", 0, "cpu/event=0x3c/", "cpu_atom" },
	      { "cpu_core/event=0x3c/", 0, "cpu/event=0x3c/", "cpu_core" });
}

TEST(a_file_without_names_tells_the_kinds_of_core_by_number)
{
	CHECK({ NULL, 0, NULL, "pmu_4", 4 }, { NULL, 0, NULL, "pmu_10", 10 });
}

TEST(events_that_differ_in_more_than_their_core_stay_apart)
{
	CHECK({ "cpu_atom/cycles/u", 0, NULL, "cpu_atom" },
	      { "cpu_core/cycles/k", 1, NULL, "cpu_core" },
	      { "cpu_core/instructions/u", 2, NULL, "cpu_core" }, { "cycles:u", 3 },
	      { "uncore_imc_0/reads/", 4 }, { "uncore_imc_1/reads/", 5 });
}

TEST(an_event_that_was_asked_for_twice_is_not_counted_twice)
{
	CHECK({ "cpu_atom/cycles/", 0, "cycles", "cpu_atom" },
	      { "cpu_core/cycles/", 0, "cycles", "cpu_core" },
	      { "cpu_atom/cycles/", 2, "cycles", "cpu_atom" },
	      { "cpu_core/cycles/", 2, "cycles", "cpu_core" });
}
