#include "format/parts/recorder.h"
#include "format/parts/wakeups.h"
#include "public.h"
#include "support/elf_builder.h"
#include "support/recipe.h"

enum {
	MAIN = 0x10000 + BUILT_TEXT + 2,
	SLEEP = 0x20000 + BUILT_TEXT + 2,
};

static void leave_cpu(struct recipe *recipe, uint64_t time, int32_t tid, const uint64_t *stack,
		      size_t depth)
{
	recipe->event = recipe->schema.events.items[1];
	recipe_sample(recipe, time - 1, PID(7), tid, stack, depth);
	recipe->event = recipe->schema.events.items[0];
	recipe_switch_out(recipe, time, PID(7), tid, false);
}

/* From 100 to 10,000. The worker sleeps, wakes the main thread, and at last loses its CPU. */
static struct perfline_recording *open_story(const char *since)
{
	struct perfline_recording_options options = { sizeof(options), .symfs = test_path(""),
						      .since = since };
	AUTO(recipe) struct recipe *recipe = recipe_create();
	CLEANUP(output_deinit) struct output times = OUTPUT_TO_MEMORY;
	CLEANUP(output_deinit) struct output wakeups = OUTPUT_TO_MEMORY;
	struct event_attr attr = recipe_default_attr();
	struct perfline_recording *recording;

	attr_set(&attr, ATTR_CONTEXT_SWITCH, true);
	recipe_event(recipe, NULL, &attr);
	attr.config = WIRE_SOFTWARE_CONTEXT_SWITCHES;
	recipe_event(recipe, NULL, &attr);
	built_program("app", NULL, "main");
	built_program("libc.so.6", NULL, "nanosleep");
	recipe_exec(recipe, AT(100), PID(7), "app");
	recipe_map(recipe, AT(101), PID(7), 0x10000, 0x11000, "/app");
	recipe_map(recipe, AT(102), PID(7), 0x20000, 0x21000, "/libc.so.6");
	recipe_thread(recipe, AT(110), PID(7), TID(8));
	recipe_switch_in(recipe, AT(110), PID(7), TID(8));
	recipe_rename(recipe, AT(120), PID(7), TID(8), "worker");
	leave_cpu(recipe, AT(1000), TID(7), STACK(MAIN));
	leave_cpu(recipe, AT(2000), TID(8), STACK(SLEEP, MAIN));
	recipe_switch_in(recipe, AT(4500), PID(7), TID(8));
	recipe_switch_in(recipe, AT(5000), PID(7), TID(7));
	recipe_switch_out(recipe, AT(9000), PID(7), TID(8), true);

	wakeups_part_encode(WAKEUPS_STACK, STACK(STACK_END_ROOT, WIRE_CONTEXT_USER, MAIN, MAIN + 4),
			    &wakeups);
	wakeups_part_encode(WAKEUPS_WAKEUP, STACK(8, 4500, 10, WAKEUP_BY_TIMEOUT, 0, 0, 0),
			    &wakeups);
	wakeups_part_encode(WAKEUPS_WAKEUP, STACK(7, 5000, 100, WAKEUP_BY_THREAD, 7, 8, 1),
			    &wakeups);
	recorder_part_encode(&(struct recorder_part){ RECORDER_OFF_CPU, 0, 100, 10000 }, &times);
	recipe_part(recipe, &(struct part){ PART_RECORDER, RECORDER_PART_VERSION,
					    (uint8_t *)times.bytes, times.size });
	recipe_part(recipe, &(struct part){ PART_WAKEUPS, WAKEUPS_PART_VERSION,
					    (uint8_t *)wakeups.bytes, wakeups.size });
	assert_done(perfline_recording_open(recipe_write(recipe), &options, &recording));
	return recording;
}

static const struct perfline_wait *next_wait(struct perfline_waits *waits)
{
	const struct perfline_wait *wait;

	assert_done(perfline_waits_next(waits, &wait));
	return wait;
}

TEST(public_waits_come_longest_first_with_kind_stack_and_waker)
{
	struct perfline_recording *recording = open_story(NULL);
	struct perfline_waits *waits;

	assert_done(perfline_waits_create(recording, NULL, &waits));
	const struct perfline_wait *wait = next_wait(waits);
	const struct perfline_waker *waker = perfline_wait_waker(wait);
	const struct perfline_task *worker = perfline_waker_task(waker);

	assert_int_equal(perfline_wait_start(wait), 1000);
	assert_int_equal(perfline_wait_duration(wait), 4000);
	assert_int_equal(perfline_task_tid(perfline_wait_task(wait)), 7);
	assert_false(perfline_wait_is_open(wait) || perfline_wait_is_idle(wait));
	assert_int_equal(perfline_waker_get_kind(waker), PERFLINE_WAKER_THREAD);
	assert_int_equal(perfline_task_tid(worker), 8);
	assert_string_equal(perfline_waker_name(waker), "worker");
	assert_int_equal(perfline_waker_time(waker), 4900);
	assert_int_equal(perfline_waker_stack_age(waker), 0);
	assert_int_equal(perfline_waker_frame_count(waker), 2);
	assert_string_equal(perfline_frame_function(perfline_waker_frame_at(waker, 1)), "main");
	assert_null(perfline_waker_frame_at(waker, 2));

	wait = next_wait(waits);
	waker = perfline_wait_waker(wait);
	assert_int_equal(perfline_wait_duration(wait), 2500);
	assert_int_equal(perfline_wait_get_kind(wait), PERFLINE_WAIT_SLEEP);
	assert_ptr_equal(perfline_wait_task(wait), worker);
	assert_string_equal(perfline_wait_task_name(wait), "worker");
	assert_int_equal(perfline_wait_frame_count(wait), 2);
	assert_false(perfline_wait_is_cut(wait));
	assert_string_equal(perfline_frame_function(perfline_wait_frame_at(wait, 0)), "nanosleep");
	assert_ptr_equal(perfline_wait_site(wait), perfline_wait_frame_at(wait, 1));
	assert_int_equal(perfline_waker_get_kind(waker), PERFLINE_WAKER_TIMER);
	assert_null(perfline_waker_task(waker));
	assert_null(perfline_waker_frame_at(waker, 0));

	wait = next_wait(waits);
	assert_int_equal(perfline_wait_duration(wait), 1000);
	assert_int_equal(perfline_wait_get_kind(wait), PERFLINE_WAIT_CPU);
	assert_true(perfline_wait_is_open(wait));
	assert_int_equal(perfline_wait_frame_count(wait), 0);
	assert_null(perfline_wait_site(wait));
	assert_null(perfline_wait_waker(wait));
	assert_null(next_wait(waits));
	assert_null(next_wait(waits));
	assert_contains(perfline_notice_message(perfline_waits_notice_at(waits, 0)),
			"1 of 3 waits have no stack");
	perfline_waits_destroy(waits);
	perfline_recording_destroy(recording);
}

static uint64_t time_waited(const char *since, struct perfline_waits_options options)
{
	struct perfline_recording *recording = open_story(since);
	const struct perfline_wait *wait;
	struct perfline_waits *waits;
	uint64_t sum = 0;

	options.size = sizeof(options);
	assert_done(perfline_waits_create(recording, &options, &waits));
	while ((wait = next_wait(waits)))
		sum += perfline_wait_duration(wait);
	perfline_waits_destroy(waits);
	perfline_recording_destroy(recording);
	return sum;
}

TEST(public_waits_are_chosen_by_duration_process_and_span)
{
	typedef struct perfline_waits_options options;

	assert_int_equal(time_waited(NULL, (options){ .min_duration = 2500 }), 4000 + 2500);
	assert_int_equal(time_waited(NULL, (options){ 0, (pid_t[]){ 7 }, 1 }), 4000 + 2500 + 1000);
	assert_int_equal(time_waited(NULL, (options){ 0, (pid_t[]){ 6 }, 1 }), 0);
	assert_int_equal(time_waited("+4600ns", (options){ 0 }), 4000 + 1000);
}

TEST(a_recording_without_waits_is_a_public_error)
{
	AUTO(recipe) struct recipe *recipe = recipe_create();
	struct perfline_recording *recording;
	struct perfline_waits *waits;

	recipe_sample(recipe, AT(1), PID(7), TID(7), STACK(MAIN));
	assert_done(perfline_recording_open(recipe_write(recipe), NULL, &recording));
	assert_refused(perfline_waits_create(recording, NULL, &waits), PERFLINE_ERROR_ARGUMENT,
		       "no waiting time");
	assert_null(waits);
	assert_int_equal(perfline_recording_time_of_day(recording, 1), 0);
	perfline_recording_destroy(recording);
}
