#include <errno.h>
#include <fcntl.h>

#include "format/events/branch_filter.h"
#include "record/events/negotiate.h"
#include "support/test.h"

#define BIT(number) (UINT64_C(1) << (number))
#define CAPABILITY(name) (1U << CAPABILITY_##name)

/* Refuses as a kernel of that version did, by perf_event_open(2). */
struct stand_in {
	unsigned version; /* 316 for 3.16 */
	int paranoid; /* -1 for a privileged user */
	bool has_pmu;
	uint8_t highest_precise;
	bool pmu_refuses_guest_filter;
	bool refuses_groups;
	bool is_real; /* what it accepts goes on to the real kernel */
};

static int refusal_of(const struct stand_in *kernel, const struct event_attr *attr,
		      const struct event_target *place)
{
	unsigned version = kernel->version;
	enum attr_flag newest = version >= 512	 ? ATTR_SIGTRAP
				: version >= 504 ? ATTR_AUX_OUTPUT
				: version >= 403 ? ATTR_CONTEXT_SWITCH
				: version >= 316 ? ATTR_COMM_EXEC
						 : ATTR_EXCLUDE_CALLCHAIN_USER;
	bool is_hardware = attr->type == WIRE_TYPE_HARDWARE;

	if (attr->flags >> newest > 1 || (version < 600 && attr->read_format & READ_FIELD_LOST) ||
	    (version < 314 && place->flags & OPEN_CLOSE_ON_EXEC) ||
	    (version < 312 && attr->sample_type & WIRE_SAMPLE_IDENTIFIER))
		return EINVAL;
	if (kernel->paranoid > 2 || (kernel->paranoid == 2 && !attr_has(attr, ATTR_EXCLUDE_KERNEL)))
		return EACCES;
	if (is_hardware ? !kernel->has_pmu : version < 312 && attr->config == WIRE_SOFTWARE_DUMMY)
		return ENOENT;
	if (attr->precise_ip > kernel->highest_precise)
		return EOPNOTSUPP;
	if (is_hardware && kernel->pmu_refuses_guest_filter && attr_has(attr, ATTR_EXCLUDE_GUEST))
		return EINVAL;
	return kernel->refuses_groups && place->group_fd >= 0 ? EINVAL : 0;
}

static int open_event(void *context, const struct event_attr *attr,
		      const struct event_target *place)
{
	const struct stand_in *kernel = context;
	int refusal = refusal_of(kernel, attr, place);

	if (refusal) {
		errno = refusal;
		return -1;
	}
	return kernel->is_real ? kernel_open_event(NULL, attr, place) : open("/dev/null", O_RDONLY);
}

struct lab {
	struct stand_in stand_in;
	struct kernel kernel;
	struct recorder_options options;
	const char *event;
	struct scope scope;
	struct plan plan;
	struct notices notices;
};

static void set_up(struct lab *lab)
{
	static char *command[] = { (char *)"sh", (char *)"-c",
				   (char *)"i=0; while [ $i -lt 20000 ]; do i=$((i+1)); done",
				   NULL };

	lab->kernel = (struct kernel){ open_event, &lab->stand_in };
	lab->options.kernel = &lab->kernel;
	lab->options.command = command;
	lab->options.events = &lab->event;
	lab->options.event_count = lab->event != NULL;
}

static struct error *negotiate(struct lab *lab)
{
	CLEANUP(trials_deinit) struct trials trials = { 0 };

	set_up(lab);
	TRY(scope_init(&lab->scope, &lab->options));
	TRY(plan_init(&lab->plan, &lab->options, &lab->scope, &lab->notices));
	return plan_negotiate(&lab->plan, &trials, &lab->notices);
}

static void lab_deinit(struct lab *lab)
{
	notices_deinit(&lab->notices);
	plan_deinit(&lab->plan);
	scope_deinit(&lab->scope);
}

#define LAB(...) CLEANUP(lab_deinit) struct lab lab = { __VA_ARGS__ }

static const struct event_attr *attr_of(const struct lab *lab, size_t index)
{
	assert_true(index < lab->plan.events.count);
	return &lab->plan.events.items[index].attr;
}

static const uint64_t tracking_flags = BIT(ATTR_MMAP) | BIT(ATTR_COMM) | BIT(ATTR_TASK) |
				       BIT(ATTR_MMAP2) | BIT(ATTR_COMM_EXEC) | BIT(ATTR_KSYMBOL) |
				       BIT(ATTR_BUILD_ID) | BIT(ATTR_USE_CLOCKID);

TEST(each_kernel_keeps_all_that_it_has)
{
	const uint64_t oldest = BIT(ATTR_MMAP) | BIT(ATTR_COMM) | BIT(ATTR_TASK);
	const struct {
		unsigned version;
		uint64_t flags;
	} cases[] = {
		{ 308, oldest },
		{ 316, oldest | BIT(ATTR_MMAP2) | BIT(ATTR_COMM_EXEC) },
		{ 504, tracking_flags & ~BIT(ATTR_BUILD_ID) },
		{ 601, tracking_flags },
	};

	for (size_t index = 0; index < ARRAY_SIZE(cases); index++) {
		unsigned version = cases[index].version;
		LAB({ version }, .event = "cpu-clock");

		assert_ok(negotiate(&lab));
		assert_int_equal(attr_of(&lab, 0)->flags & tracking_flags, cases[index].flags);
		assert_true(attr_has(attr_of(&lab, 0), ATTR_EXCLUDE_GUEST));
		assert_true(plan_has(&lab.plan, CAPABILITY_STACK_COPY));
		assert_int_equal(plan_has(&lab.plan, CAPABILITY_CLOSE_ON_EXEC), version > 314);
		assert_int_equal(plan_has(&lab.plan, CAPABILITY_READ_LOST), version > 600);
	}
}

TEST(linux_3_8_tells_events_apart_by_the_plain_id)
{
	LAB({ 308 }, .event = "cpu-clock,page-faults", .options.delay = NS_PER_MS);

	assert_ok(negotiate(&lab));
	for (size_t index = 0; index < 3; index++)
		assert_int_equal(attr_of(&lab, index)->sample_type &
					 (WIRE_SAMPLE_ID | WIRE_SAMPLE_IDENTIFIER),
				 WIRE_SAMPLE_ID);
	assert_int_equal(attr_of(&lab, 2)->sample_period, 0);
	assert_true(attr_has(attr_of(&lab, 2), ATTR_COMM));
}

TEST(a_delay_holds_back_the_samples_and_not_the_tracking)
{
	LAB({ 601 }, .event = "cpu-clock", .options.delay = NS_PER_MS);

	assert_ok(negotiate(&lab));
	assert_true(attr_has(attr_of(&lab, 0), ATTR_DISABLED));
	assert_false(attr_has(attr_of(&lab, 0), ATTR_ENABLE_ON_EXEC));
	assert_int_equal(attr_of(&lab, 1)->config, WIRE_SOFTWARE_DUMMY);
	assert_true(attr_has(attr_of(&lab, 1), ATTR_ENABLE_ON_EXEC));
	assert_int_equal(attr_of(&lab, 1)->flags & tracking_flags, tracking_flags);
}

TEST(a_pmu_that_lacks_an_old_capability_keeps_the_new_ones)
{
	LAB({ 601, .has_pmu = true, .pmu_refuses_guest_filter = true }, .event = "cycles");

	assert_ok(negotiate(&lab));
	assert_int_equal(lab.plan.lacking, CAPABILITY(EXCLUDE_GUEST));
}

TEST(the_highest_precision_is_found_by_trying)
{
	LAB({ 504, .has_pmu = true, .highest_precise = 2 }, .event = "cycles:P");

	assert_ok(negotiate(&lab));
	assert_int_equal(attr_of(&lab, 0)->precise_ip, 2);
}

TEST(an_event_that_was_named_is_never_replaced)
{
	LAB({ 601 }, .event = "cycles");
	struct error *error = negotiate(&lab);

	assert_non_null(error);
	assert_contains(error->message, "cycles");
	error_destroy(error);
}

TEST(without_a_pmu_the_default_is_cpu_clock_at_999_hz_with_stacks)
{
	LAB({ 601 });

	assert_ok(negotiate(&lab));
	assert_string_equal(lab.plan.events.items[0].name, "cpu-clock");
	assert_true(attr_has(attr_of(&lab, 0), ATTR_FREQ));
	assert_int_equal(attr_of(&lab, 0)->sample_period, 999);
	assert_true(attr_of(&lab, 0)->sample_type & WIRE_SAMPLE_CALLCHAIN);
}

TEST(only_a_weak_group_is_taken_apart)
{
	LAB({ 601, .refuses_groups = true }, .event = "{cpu-clock,page-faults}:W");
	CLEANUP(lab_deinit)
	struct lab strong = { lab.stand_in, .event = "{cpu-clock,page-faults}" };
	struct error *error = negotiate(&strong);

	assert_non_null(error);
	error_destroy(error);
	assert_ok(negotiate(&lab));
	assert_int_equal(lab.plan.events.items[1].leader, 1);
	assert_int_equal(lab.plan.lacking, 0);
}

TEST(an_ordinary_user_gets_user_space_and_an_event_for_the_stacks_of_sleepers)
{
	LAB({ 601, .paranoid = 2 }, .event = "cpu-clock", .options.off_cpu = true);

	assert_ok(negotiate(&lab));
	assert_int_equal(lab.plan.events.count, 2);
	assert_int_equal(lab.plan.events.items[1].role, ROLE_WAITS);
	assert_true(attr_has(attr_of(&lab, 1), ATTR_EXCLUDE_KERNEL));
	assert_string_equal(lab.plan.events.items[0].name, "cpu-clock:u");
	assert_true(attr_has(attr_of(&lab, 0), ATTR_EXCLUDE_CALLCHAIN_KERNEL));
	assert_true(attr_has(attr_of(&lab, 0), ATTR_CONTEXT_SWITCH));
	assert_int_equal(lab.notices.list.count, 2);
	assert_contains(lab.notices.list.items[1].message, "no stacks");
}

TEST(a_request_for_the_kernel_is_not_turned_into_one_for_user_space)
{
	LAB({ 601, .paranoid = 2 }, .event = "cpu-clock:k");

	assert_fails(negotiate(&lab), ERROR_PERMISSION, "");
}

TEST(waits_need_linux_4_3)
{
	LAB({ 316 }, .event = "cpu-clock", .options.off_cpu = true);

	assert_fails(negotiate(&lab), ERROR_UNSUPPORTED, "4.3");
}

TEST(a_fixed_period_is_not_written_into_each_sample)
{
	LAB({ 601 }, .event = "page-faults", .options.period = 100);

	assert_ok(negotiate(&lab));
	assert_int_equal(attr_of(&lab, 0)->sample_period, 100);
	assert_false(attr_has(attr_of(&lab, 0), ATTR_FREQ));
	assert_false(attr_of(&lab, 0)->sample_type & WIRE_SAMPLE_PERIOD);
}

TEST(an_extra_event_keeps_its_period_and_takes_no_stack)
{
	struct extra_event extra = {
		{ .type = WIRE_TYPE_TRACEPOINT, .config = 7, .sample_period = 1 }, "probe:entry"
	};
	LAB({ 601 }, .options = { .extra_events = &extra,
				  .extra_event_count = 1,
				  .no_default_event = true,
				  .frequency = 50 });

	assert_ok(negotiate(&lab));
	assert_int_equal(lab.plan.events.count, 1);
	assert_int_equal(attr_of(&lab, 0)->sample_period, 1);
	assert_int_equal(attr_of(&lab, 0)->sample_type,
			 WIRE_SAMPLE_IP | WIRE_SAMPLE_TID | WIRE_SAMPLE_TIME);
}

static void skip_unless_recording_is_allowed(void)
{
	struct event_attr attr = { .type = WIRE_TYPE_SOFTWARE,
				   .flags = BIT(ATTR_DISABLED) | BIT(ATTR_EXCLUDE_KERNEL) };
	int fd =
		kernel_open_event(NULL, &attr, &(struct event_target){ .cpu = -1, .group_fd = -1 });

	if (fd < 0)
		skip();
	close(fd);
}

static void record_and_check(unsigned version)
{
	struct lab lab = { { version, .is_real = true }, .event = "cpu-clock:u,page-faults:u" };
	AUTO(recorder) struct recorder *recorder = NULL;
	AUTO(recording) struct recording *recording = NULL;
	size_t mappings = 0;

	set_up(&lab);
	lab.options.path = test_path("old.data");
	lab.options.call_graph = CALL_GRAPH_FRAME_POINTERS;
	assert_ok(recorder_create(&lab.options, &recorder));
	assert_ok(recorder_start(recorder));
	assert_ok(recorder_wait(recorder));
	assert_ok(recording_open(&(struct recording_options){ lab.options.path }, &recording));
	assert_true(recording->totals.samples > 0);
	assert_int_equal(recording->totals.samples, recorder_totals(recorder).samples);
	assert_int_equal(recording->totals.malformed, 0);
	vector_for_each(record, &recording->lifecycle)
		mappings += record->type == (version < 316 ? WIRE_RECORD_MMAP : WIRE_RECORD_MMAP2);
	assert_true(mappings >= 2);
}

TEST(what_old_kernels_allow_makes_a_readable_recording)
{
	skip_unless_recording_is_allowed();
	record_and_check(308);
	record_and_check(316);
	record_and_check(504);
}

/* The numbers are those of PERF_SAMPLE_BRANCH_ in perf_event_open(2). */
TEST(branches_are_asked_for_as_the_kernel_numbers_them)
{
	LAB(.stand_in = { 600, -1, .has_pmu = true },
	    .event = "cycles,instructions/branch_type=no/");

	assert_ok(branch_filter_parse("any_call,U", &lab.options.branch_filter));
	assert_ok(negotiate(&lab));
	assert_int_equal(attr_of(&lab, 0)->branch_sample_type, 0x11);
	assert_true(attr_of(&lab, 0)->sample_type & WIRE_SAMPLE_BRANCH_STACK);
	assert_false(attr_of(&lab, 1)->sample_type & WIRE_SAMPLE_BRANCH_STACK);
	assert_ok(branch_filter_parse("u", &lab.options.branch_filter));
	assert_int_equal(lab.options.branch_filter, 0x9);
}

TEST(stacks_by_lbr_take_the_processors_calls_and_no_copy)
{
	LAB(.stand_in = { 600, -1, .has_pmu = true }, .event = "cycles",
	    .options.call_graph = CALL_GRAPH_LBR);
	const uint64_t both = WIRE_SAMPLE_BRANCH_STACK | WIRE_SAMPLE_CALLCHAIN;

	assert_ok(negotiate(&lab));
	assert_int_equal(attr_of(&lab, 0)->branch_sample_type, 0xc801);
	assert_int_equal(attr_of(&lab, 0)->sample_type & both, both);
	assert_int_equal(attr_of(&lab, 0)->sample_stack_user, 0);
}

TEST(the_clock_can_stand_in_for_cycles_beside_other_events)
{
	LAB(.stand_in = { 600, -1 }, .event = "page-faults,cycles:u",
	    .options.clock_for_cycles = true);

	assert_ok(negotiate(&lab));
	assert_string_equal(lab.plan.events.items[0].name, "page-faults");
	assert_string_equal(lab.plan.events.items[1].name, "cpu-clock:u");
	assert_int_equal(attr_of(&lab, 1)->type, WIRE_TYPE_SOFTWARE);
	assert_true(attr_has(attr_of(&lab, 1), ATTR_EXCLUDE_KERNEL));
	assert_contains(lab.notices.list.items[0].message, "cpu-clock stands in");
}

static bool keeps_wakers(unsigned version)
{
	LAB(.stand_in = { version, -1 }, .options.off_cpu = true);

	assert_ok(negotiate(&lab));
	/* A stand-in has no tracefs, and its descriptors take no filter. */
	lab.plan.waking = (struct waking_tracepoints){ .waking_id = 1 };
	assert_ok(plan_update(&lab.plan));
	return plan_stored_events(&lab.plan) < lab.plan.events.count;
}

TEST(a_kernel_whose_wake_ups_corrupt_the_rings_gets_no_wakers)
{
	assert_false(keeps_wakers(418));
	assert_true(keeps_wakers(601));
}
