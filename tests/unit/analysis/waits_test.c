#include "analysis/weights/waits/sums.h"

#include "format/parts/recorder.h"
#include "format/parts/wakeups.h"
#include "support/story.h"
#include "support/test.h"
#include "view/waits/waits.h"

/* Threads 7, 8 and 9 of one process, recorded from 100 to 10,000. */
struct waking_scene {
	struct recipe *recipe;
	const struct event *clock;
	const struct event *switches;
	struct output recorder;
	struct output wakeups;
	struct analysis *analysis;
	struct wait_list list;
};

static void scene_deinit(struct waking_scene *scene)
{
	wait_list_deinit(&scene->list);
	analysis_destroy(scene->analysis);
	recipe_destroy(scene->recipe);
	output_deinit(&scene->recorder);
	output_deinit(&scene->wakeups);
}

#define SCENE(name) CLEANUP(scene_deinit) struct waking_scene name = start_scene()

static struct waking_scene start_scene(void)
{
	struct waking_scene scene = { recipe_create(), .recorder = OUTPUT_TO_MEMORY,
				      .wakeups = OUTPUT_TO_MEMORY };
	struct event_attr attr = recipe_default_attr();

	attr_set(&attr, ATTR_CONTEXT_SWITCH, true);
	scene.clock = recipe_event(scene.recipe, NULL, &attr);
	attr.config = WIRE_SOFTWARE_CONTEXT_SWITCHES;
	scene.switches = recipe_event(scene.recipe, NULL, &attr);
	scene.recipe->event = scene.clock;
	recorder_part_encode(&(struct recorder_part){ RECORDER_OFF_CPU, 0, 100, 10000 },
			     &scene.recorder);
	recipe_exec(scene.recipe, AT(100), PID(7), "p");
	recipe_map(scene.recipe, AT(101), PID(7), 0x1000, 0x2000, "/p");
	for (int32_t tid = 8; tid <= 9; tid++) {
		recipe_thread(scene.recipe, AT(110), PID(7), tid);
		recipe_switch_in(scene.recipe, AT(110), PID(7), tid);
	}
	return scene;
}

/* It never ends if `until` is 0. */
static void block(struct waking_scene *scene, int32_t tid, uint64_t from, uint64_t until)
{
	scene->recipe->event = scene->switches;
	recipe_sample(scene->recipe, from - 1, PID(7), tid, STACK(0x1000 + (uint64_t)tid));
	scene->recipe->event = scene->clock;
	recipe_switch_out(scene->recipe, from, PID(7), tid, false);
	if (until)
		recipe_switch_in(scene->recipe, until, PID(7), tid);
}

#define ADD_ENTRY(scene, kind, ...) wakeups_part_encode(kind, STACK(__VA_ARGS__), &(scene)->wakeups)

static const struct wait *const *list_waits(struct waking_scene *scene, struct wait_options options)
{
	recipe_part(scene->recipe,
		    &(struct part){ PART_RECORDER, RECORDER_PART_VERSION,
				    (uint8_t *)scene->recorder.bytes, scene->recorder.size });
	if (scene->wakeups.size)
		recipe_part(scene->recipe,
			    &(struct part){ PART_WAKEUPS, WAKEUPS_PART_VERSION,
					    (uint8_t *)scene->wakeups.bytes, scene->wakeups.size });
	scene->analysis = story_analysis(scene->recipe, 1);
	assert_ok(wait_list_init(&scene->list, scene->analysis, &options));
	return scene->list.chosen.items;
}

TEST(a_chain_follows_each_waker_to_its_own_wait)
{
	SCENE(scene);
	CLEANUP(wait_chain_deinit) struct wait_chain chain = { 0 };

	block(&scene, TID(7), AT(1000), AT(5000));
	block(&scene, TID(8), AT(2000), AT(4500));
	block(&scene, TID(9), AT(9000), 0);
	ADD_ENTRY(&scene, WAKEUPS_STACK, STACK_END_ROOT, WIRE_CONTEXT_USER, 0x1100, 0x1200);
	ADD_ENTRY(&scene, WAKEUPS_WAKEUP, TID(8), AT(4500), 10, WAKEUP_BY_TIMEOUT, 0, 0, 0);
	ADD_ENTRY(&scene, WAKEUPS_WAKEUP, TID(7), AT(5000), 100, WAKEUP_BY_THREAD, 7, 8, 1);
	const struct wait *const *waits = list_waits(&scene, (struct wait_options){ 0 });

	assert_int_equal(scene.list.chosen.count, 3);
	assert_int_equal(waits[0]->duration, 4000);
	assert_int_equal(waits[0]->waker.tid, 8);
	assert_int_equal(waits[0]->waker.stack->depth, 2);
	assert_string_equal(waits[1]->waker.name, "[timer]");
	assert_true(waits[2]->is_open && !waits[1]->is_open);
	assert_int_equal(waits[2]->duration, 1000);

	assert_ok(wait_chain_init(&chain, &scene.list, waits[0]));
	assert_int_equal(chain.count, 2);
	assert_ptr_equal(chain.links[1].wait, waits[1]);
	assert_int_equal(chain.links[0].meanwhile.items[0].duration, 2500);
	assert_int_equal(chain.links[0].meanwhile.items[1].duration, 4900 - 1000 - 2500);
}

static void assert_view_has(const struct waking_scene *scene, const char *words)
{
	CLEANUP(output_deinit) struct output output = OUTPUT_TO_MEMORY;

	assert_ok(waits_print(&(struct waits_view){ &scene->list }, &output));
	output_char(&output, '\0');
	if (!strstr(output.bytes, words))
		fail_msg("no \"%s\" in:\n%s", words, output.bytes);
}

TEST(a_chain_says_how_much_of_a_longer_wait_held_up_the_one_before)
{
	SCENE(scene);

	block(&scene, TID(7), AT(1000), AT(1600));
	block(&scene, TID(8), AT(500), AT(1300));
	recipe_switch_out(scene.recipe, AT(1350), PID(7), TID(8), true);
	recipe_switch_in(scene.recipe, AT(1400), PID(7), TID(8));
	ADD_ENTRY(&scene, WAKEUPS_WAKEUP, TID(8), AT(1300), 0, WAKEUP_FROM_OUTSIDE, 0, 0, 0);
	ADD_ENTRY(&scene, WAKEUPS_WAKEUP, TID(7), AT(1600), 100, WAKEUP_BY_THREAD, 7, 8, 0);
	list_waits(&scene, (struct wait_options){ 0 });
	assert_view_has(&scene, "outside the recording. Record the other process too");
	/* As a filter for thread 7 would. */
	scene.list.chosen.items[0] = scene.list.chosen.items[1];
	scene.list.chosen.count = 1;
	assert_view_has(&scene, "Of that time, 300 ns lay in a longer wait: p (8) waited 800 ns");
	assert_view_has(&scene, "50 ns  10%  runnable");
}

TEST(when_no_wait_is_long_enough_the_longest_is_told)
{
	SCENE(scene);

	block(&scene, TID(7), AT(1000), AT(1500));
	block(&scene, TID(7), AT(2000), AT(2700));
	list_waits(&scene, (struct wait_options){ .least_duration = 701 });
	assert_view_has(&scene, "The recording has 2, and the longest took 700 ns.");
}

TEST(a_wait_across_a_gap_is_left_out_and_counted)
{
	SCENE(scene);

	block(&scene, TID(7), AT(1000), AT(5000));
	block(&scene, TID(7), AT(6000), AT(7000));
	ADD_ENTRY(&scene, WAKEUPS_WAKEUP, TID(7), AT(5000), 100, WAKEUP_BY_THREAD, 7, 8, 0);
	ADD_ENTRY(&scene, WAKEUPS_GAP, AT(2000), AT(3000));
	const struct wait *const *waits = list_waits(&scene, (struct wait_options){ 0 });

	assert_int_equal(scene.list.chosen.count, 1);
	assert_int_equal(scene.list.doubtful, 1);
	assert_int_equal(waits[0]->start, 6000);
	assert_int_equal(waits[0]->waker.kind, WAKER_UNKNOWN);
}

TEST(a_site_sums_the_waits_that_are_long_enough)
{
	SCENE(scene);
	AUTO_VECTOR struct wait_sites sites = { 0 };

	for (uint64_t turn = 1; turn <= 6; turn++)
		block(&scene, TID(7), 1000 * turn, 1100 * turn);
	list_waits(&scene, (struct wait_options){ .least_duration = 200 });
	assert_ok(wait_sites_find(&scene.list, &sites));
	assert_int_equal(sites.count, 1);
	assert_int_equal(sites.items[0].count, 5);
	assert_int_equal(sites.items[0].total, 2000);
	assert_int_equal(sites.items[0].median, 400);
	assert_int_equal(sites.items[0].p99, 600);
}

TEST(a_wake_up_with_a_stack_that_the_part_lacks_is_damage)
{
	SCENE(scene);

	block(&scene, TID(7), AT(1000), AT(5000));
	ADD_ENTRY(&scene, WAKEUPS_WAKEUP, TID(7), AT(5000), 100, WAKEUP_BY_THREAD, 7, 8, 1);
	assert_int_equal(list_waits(&scene, (struct wait_options){ 0 })[0]->waker.kind,
			 WAKER_UNKNOWN);
	assert_non_null(strstr(vector_last(&scene.list.notices.list)->message, "damaged"));
}

/* The names are leaf first, and a kernel's function begins with "k:". */
static struct wait_verdict judge(const char *const *names)
{
	AUTO(profile) struct profile *profile = NULL;
	CLEANUP(wait_rules_deinit) struct wait_rules rules = { 0 };
	struct profile_label label = profile_blank_label(0);
	uint32_t frames[8];
	struct profile_row row = { frames };

	label.activity = ACTIVITY_BLOCKED;
	assert_ok(profile_create(&profile));
	assert_ok(profile_add_label(profile, label, &row.label));
	for (; *names; names++) {
		bool in_kernel = !strncmp(*names, "k:", 2);
		const char *file = in_kernel ? "[kernel]" : "p";
		struct profile_function function = { .name = *names + 2 * in_kernel,
						     .named = true };
		struct profile_frame frame = { 0 };

		assert_ok(profile_add_object(
			profile,
			(struct profile_object){ file, file,
						 .kind = in_kernel ? CODE_KERNEL : CODE_USER },
			&function.object));
		assert_ok(profile_add_function(profile, function, &frame.function));
		assert_ok(profile_add_frame(profile, frame, &frames[row.depth++]));
	}
	assert_ok(wait_rules_init(&rules, profile));
	return wait_rules_judge(&rules, &row);
}

#define JUDGE(...) judge((const char *[]){ __VA_ARGS__, NULL })

TEST(the_kind_of_a_wait_follows_from_any_of_its_frames)
{
	assert_int_equal(JUDGE("k:io_schedule", "k:handle_mm_fault", "main").kind, WAIT_PAGE_FAULT);
	assert_int_equal(JUDGE("k:io_schedule", "__GI___libc_read", "main").kind, WAIT_DISK);
	assert_int_equal(JUDGE("k:pipe_read", "read", "main").kind, WAIT_PIPE_OR_SOCKET);
	assert_int_equal(JUDGE("__GI___libc_read", "main").kind, WAIT_READ_OR_WRITE);
	assert_int_equal(JUDGE("clock_nanosleep@GLIBC_2.2.5", "main").kind, WAIT_SLEEP);
	assert_int_equal(JUDGE("k:futex_wait", "__pthread_clockjoin_ex", "main").kind, WAIT_CHILD);
	assert_int_equal(JUDGE("k:schedule", "main").kind, WAIT_OTHER);
	assert_int_equal(JUDGE("epoll_wait", "main").idleness, IDLE_IF_OUTERMOST);
	assert_int_equal(JUDGE("epoll_wait", "ProcSleep", "main").idleness, IDLE_NEVER);
	assert_int_equal(JUDGE("epoll_wait", "ProcSleep", "main").kind, WAIT_LOCK);
}
