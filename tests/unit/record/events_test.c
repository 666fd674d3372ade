#include "record/events/events.h"

#include "format/wire.h"
#include "record/events/generic.h"
#include "support/seeds.h"
#include "support/test.h"
#include "support/tree.h"

#define CHOICES CLEANUP(event_choices_deinit) struct event_choices
#define DEVICES "sys/bus/event_source/devices/"
#define BIT(flag) (UINT64_C(1) << ATTR_##flag)

static struct error *try_parsing(struct event_choices *choices, const char *text)
{
	CLEANUP(event_sources_deinit)
	struct event_sources sources = EVENT_SOURCES(test_path("sys"));

	if (text)
		test_seed("events", text, strlen(text));
	return text ? events_parse(choices, &sources, text) : events_add_default(choices, &sources);
}

static struct event_choices parse(const char *text, size_t count)
{
	struct event_choices choices = { 0 };

	assert_ok(try_parsing(&choices, text));
	assert_int_equal(choices.list.count, count);
	return choices;
}

static void assert_refused(const char *text, enum error_kind kind, const char *words)
{
	CHOICES choices = parse("dummy", 1);

	assert_fails(try_parsing(&choices, text), kind, words);
	assert_int_equal(choices.list.count, 1);
}

static void assert_event(const struct event_choice *event, const char *name, uint32_t type,
			 uint64_t config)
{
	assert_string_equal(event->name, name);
	assert_int_equal(event->attr.type, type);
	assert_int_equal(event->attr.config, config);
}

static void assert_one(const char *text, uint32_t type, uint64_t config)
{
	CHOICES choices = parse(text, 1);

	assert_event(choices.list.items, text, type, config);
}

static void make_core(const char *name, const char *type, const char *cpus)
{
	tree_file(type, DEVICES "%s/type", name);
	if (cpus)
		tree_file(cpus, DEVICES "%s/cpus", name);
	tree_file("config:0-7,32-35\n", DEVICES "%s/format/event", name);
	tree_file("config:8-15\n", DEVICES "%s/format/umask", name);
	tree_file("config:18\n", DEVICES "%s/format/edge", name);
	tree_file("config1:0-15\n", DEVICES "%s/format/ldlat", name);
	tree_file("event=0xcd,umask=0x1,ldlat=3\n", DEVICES "%s/events/mem-loads", name);
	tree_file("1e-3\n", DEVICES "%s/events/mem-loads.scale", name);
	tree_file("event=0x10,umask=?\n", DEVICES "%s/events/per-unit", name);
}

static void make_tracepoint(const char *path, const char *id)
{
	tree_file(id, "sys/kernel/tracing/events/%s/id", path);
	tree_file(path, "sys/kernel/tracing/events/%s/format", path);
}

TEST(generic_events_have_the_numbers_of_the_manual)
{
	char name[CACHE_EVENT_NAME_SIZE];
	size_t cache_events = 0;

	assert_one("cpu-cycles", WIRE_TYPE_HARDWARE, 0);
	assert_one("branch-misses", WIRE_TYPE_HARDWARE, 5);
	assert_one("cs", WIRE_TYPE_SOFTWARE, 3);
	assert_one("r1A8", WIRE_TYPE_RAW, 0x1a8);
	assert_one("l1d-miss", WIRE_TYPE_HW_CACHE, 0x10000);
	assert_one("LLC-store-misses", WIRE_TYPE_HW_CACHE, 0x10102);
	assert_one("branch-loads", WIRE_TYPE_HW_CACHE, 5);
	for (unsigned i = 0; i < CACHE_EVENT_COUNT; i++) {
		if (cache_event_name(i, name) && ++cache_events)
			assert_one(name, WIRE_TYPE_HW_CACHE, i / 6 | i / 2 % 3 << 8 | i % 2 << 16);
	}
	assert_int_equal(cache_events, 32);
}

TEST(modifiers_set_the_bits_that_perf_sets)
{
	static const struct {
		const char *text;
		uint64_t flags;
		unsigned precise;
	} cases[] = {
		{ "cycles", BIT(EXCLUDE_GUEST) },
		{ "cycles:u", BIT(EXCLUDE_KERNEL) | BIT(EXCLUDE_HV) | BIT(EXCLUDE_GUEST) },
		{ "cycles:k", BIT(EXCLUDE_USER) | BIT(EXCLUDE_HV) },
		{ "cycles:uG", BIT(EXCLUDE_KERNEL) | BIT(EXCLUDE_HV) | BIT(EXCLUDE_HOST) },
		{ "cycles:pp", BIT(EXCLUDE_GUEST), 2 },
		{ "cycles:P", 0, 3 },
		{ "cycles:DeI", BIT(PINNED) | BIT(EXCLUSIVE) | BIT(EXCLUDE_IDLE) },
		{ "{cycles:k}:u", BIT(EXCLUDE_HV) | BIT(EXCLUDE_GUEST) },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		CHOICES choices = parse(cases[i].text, 1);

		assert_int_equal(choices.list.items[0].attr.flags, cases[i].flags);
		assert_int_equal(choices.list.items[0].attr.precise_ip, cases[i].precise);
	}
}

TEST(groups_lists_and_terms)
{
	CHOICES choices = parse("cs/period=5,no-inherit/, io{faults/name='a,b/c',freq=10/ ,"
				"r1/call-graph=dwarf,stack-size=1001,max-stack=9/k}:SD,dummy",
				4);
	const struct event_choice *events = choices.list.items;

	assert_int_equal(events[0].attr.sample_period, 5);
	assert_int_equal(events[0].fixed, EVENT_FIXED_RATE | EVENT_FIXED_INHERIT);
	assert_null(events[0].group_name);
	assert_event(&events[1], "a,b/c", WIRE_TYPE_SOFTWARE, 2);
	assert_string_equal(events[1].group_name, "io");
	assert_true(attr_has(&events[1].attr, ATTR_FREQ) && attr_has(&events[1].attr, ATTR_PINNED));
	assert_true(events[1].reads_group && events[2].reads_group && !events[3].reads_group);
	assert_false(attr_has(&events[2].attr, ATTR_PINNED));
	assert_int_equal(events[2].call_graph, EVENT_CALL_GRAPH_DWARF);
	assert_int_equal(events[2].stack_size, 1008);
	assert_int_equal(events[2].attr.sample_max_stack, 9);
	assert_true(events[1].leader == 1 && events[2].leader == 1 && events[3].leader == 3);
}

TEST(breakpoints)
{
	CHOICES choices = parse("mem:0x1000,mem:4096/2:w:u,mem:0x10:x,mem:8/8/period=3/k", 4);
	const struct event_choice *events = choices.list.items;

	assert_true(events[0].attr.bp_type == 3 && events[0].attr.config2 == 4);
	assert_true(events[1].attr.bp_type == 2 && events[1].attr.config2 == 2);
	assert_true(events[1].attr.config1 == 0x1000 && events[1].attr.sample_period == 1);
	assert_true(attr_has(&events[1].attr, ATTR_EXCLUDE_KERNEL));
	assert_true(events[2].attr.bp_type == 4 && events[2].attr.config2 == sizeof(long));
	assert_true(events[3].attr.config2 == 8 && events[3].attr.sample_period == 3);
}

TEST(a_pmu_spreads_terms_by_its_formats)
{
	make_core("cpu", "4\n", NULL);
	assert_one("cpu/event=0x1a8,umask=2,edge/u", 4, 0x1000402a8);
	assert_one("cpu/umask=2,config=0xffff/", 4, 0x2ff);
	assert_one("cpu/r1a8/", 4, 0x1a8);
	assert_one("cpu/MEM-loads/", 4, 0x1cd);
	assert_one("cpu/event=mem-loads/", 4, 0x1cd);
	assert_one("mem-loads:p", 4, 0x1cd);
	assert_one("cpu/per-unit,umask=3/", 4, 0x310);
	assert_one("cpu/instructions/", WIRE_TYPE_HARDWARE, 1);
	CHOICES choices = parse("cpu/ldlat=28,mem-loads/,mem-loads/ldlat=4/", 2);

	assert_int_equal(choices.list.items[0].attr.config1, 28);
	assert_int_equal(choices.list.items[1].attr.config1, 4);
	assert_refused("cpu/umask=256/", ERROR_ARGUMENT, "umask is at most 0xff");
	assert_refused("cpu/per-unit/", ERROR_ARGUMENT, "umask=NUMBER");
	assert_refused("cpu/unmask=1/", ERROR_ARGUMENT, "edge, event, ldlat, umask");
	assert_refused("mem-loads.scale", ERROR_ARGUMENT, "unknown event");
	tree_file("config:9-64\n", DEVICES "cpu/format/edge");
	assert_refused("cpu/edge/", ERROR_FORMAT, "format/edge");
}

TEST(one_name_covers_each_unit_outside_the_cores)
{
	for (int i = 0; i < 2; i++) {
		tree_file(i ? "21" : "20", DEVICES "uncore_imc_%d/type", i);
		tree_file("0,18\n", DEVICES "uncore_imc_%d/cpumask", i);
		tree_file("config=4\n", DEVICES "uncore_imc_%d/events/reads", i);
	}
	tree_file("22", DEVICES "uncore_imc_free_0/type");
	CHOICES choices = parse("imc/reads/,reads,uncore_imc_1/reads/,*free*/config=1/", 6);
	const struct event_choice *events = choices.list.items;

	assert_event(&events[1], "uncore_imc_1/reads/", 21, 4);
	assert_event(&events[2], "uncore_imc_0/reads/", 20, 4);
	assert_true(events[4].cpu_wide_only && events[4].cpus.count == 2);
	assert_int_equal(events[4].cpus.items[1], 18);
	assert_int_equal(events[5].attr.type, 22);
}

TEST(the_default_follows_the_machine)
{
	CHOICES virtual = parse(NULL, 1);

	assert_event(virtual.list.items, "cpu-clock", WIRE_TYPE_SOFTWARE, 0);
	make_core("cpu_core", "4", "0-7");
	CHOICES plain = parse(NULL, 1);

	assert_event(plain.list.items, "cycles", WIRE_TYPE_HARDWARE, 0);
	assert_true(plain.list.items[0].is_default && plain.list.items[0].most_precise);
	make_core("cpu_atom", "10", "8-11");
	CHOICES hybrid = parse(NULL, 2);

	assert_event(&hybrid.list.items[0], "cpu_atom/cycles/", 0, UINT64_C(10) << 32);
	assert_event(&hybrid.list.items[1], "cpu_core/cycles/", 0, UINT64_C(4) << 32);
	assert_int_equal(hybrid.list.items[0].cpus.count, 4);
	assert_ok(events_replace_by_clock(&hybrid, 0));
	assert_event(&hybrid.list.items[0], "cpu_atom/cpu-clock/", WIRE_TYPE_SOFTWARE, 0);
	assert_ok(events_use_cpu_clock(&hybrid));
	assert_int_equal(hybrid.list.count, 1);
	assert_event(hybrid.list.items, "cpu-clock", WIRE_TYPE_SOFTWARE, 0);
}

TEST(a_group_is_split_among_kinds_of_core)
{
	static const char *const names[] = { "cpu_atom/cycles/", "cs", "cpu_atom/r3c/u",
					     "cpu_core/cycles/", "cpu_core/r3c/u" };

	make_core("cpu_core", "4", "0-7");
	make_core("cpu_atom", "10", "8-11");
	CHOICES choices = parse("{cycles,cs,r3c:u}", 5);

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		assert_string_equal(choices.list.items[i].name, names[i]);
		assert_int_equal(choices.list.items[i].leader, i < 3 ? 0 : 3);
	}
	assert_int_equal(choices.list.items[2].attr.type, 10);
}

TEST(tracepoints_match_wildcards)
{
	make_tracepoint("sched/sched_switch", "300\n");
	make_tracepoint("sched/sched_wakeup", "301\n");
	make_tracepoint("r8169/rx", "7\n");
	tree_file("0\n", "sys/kernel/tracing/events/sched/enable");
	CHOICES choices = parse("sch*:*:k,r8169:rx/period=10/", 3);
	const struct event_choice *events = choices.list.items;

	assert_event(&events[1], "sched:sched_wakeup", WIRE_TYPE_TRACEPOINT, 301);
	assert_string_equal(events[1].format, "sched/sched_wakeup");
	assert_true(events[1].attr.sample_period == 1 &&
		    events[1].attr.sample_type & WIRE_SAMPLE_RAW);
	assert_true(attr_has(&events[1].attr, ATTR_EXCLUDE_USER));
	assert_event(&events[2], "r8169:rx", WIRE_TYPE_TRACEPOINT, 7);
	assert_int_equal(events[2].attr.sample_period, 10);
	assert_refused("sched:sched_swich", ERROR_ARGUMENT, "Did you mean sched:sched_switch?");
	assert_refused("sched_wakeup", ERROR_ARGUMENT, "Did you mean sched:sched_wakeup?");
	assert_refused("..:..", ERROR_ARGUMENT, "unknown event");
}

TEST(mistakes_are_named)
{
	static const char *const cases[][2] = {
		{ "", "expected an event" },
		{ "cycles,", "expected an event at the end" },
		{ "cycels:u", "Did you mean cycles?" },
		{ "nothing-like-it", "perfline list" },
		{ "iTLB-stores", "unknown event" },
		{ "cycles:", "nothing follows" },
		{ "cycles:z", "unknown modifier" },
		{ "cycles:uu", "twice" },
		{ "cycles:pppp", "three times" },
		{ "cs faults", "expected a comma" },
		{ "{cs,faults", "closing brace" },
		{ "{cs,{faults}}", "expected an event" },
		{ "{cs,faults:D}", "leader" },
		{ "cs/period=1", "closing slash" },
		{ "cs/period=0/", "goes from 1" },
		{ "cs/period=ten/", "takes a number" },
		{ "cs/period/", "needs a value" },
		{ "cs/,/", "empty" },
		{ "cs/call-graph=deep/", "fp, dwarf, lbr or no" },
		{ "cs/branch_type=sideways/", "no kind of branch" },
		{ "mem:here", "mem:ADDRESS" },
		{ "mem:8:ww", "r, w, rw or x" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_refused(cases[i][0], ERROR_ARGUMENT, cases[i][1]);
	assert_refused("cs/overwrite/", ERROR_UNSUPPORTED, "overwrite");
	assert_refused("cs:b", ERROR_UNSUPPORTED, "modifier b");
	assert_refused("a:zzz", geteuid() ? ERROR_PERMISSION : ERROR_UNSUPPORTED,
		       "mount -t tracefs");
}

TEST(restricting_to_user_code_shows_in_the_name)
{
	static const char *const names[] = { "cs:u", "cycles:pu", "cs/period=2/u", "cs:u" };
	CHOICES choices = parse("cs,cycles:p,cs/period=2/,cs:u", 4);

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		assert_ok(events_restrict_to_user(&choices, i));
		assert_string_equal(choices.list.items[i].name, names[i]);
		assert_true(attr_has(&choices.list.items[i].attr, ATTR_EXCLUDE_KERNEL));
	}
}
