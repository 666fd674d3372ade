#include "analysis/weights/waits/sums.h"

#include "format/parts/recorder.h"
#include "format/parts/tasks.h"
#include "format/parts/wakeups.h"
#include "support/elf_builder.h"
#include "support/story.h"
#include "support/test.h"
#include "view/waits/waits.h"

/* Threads 7, 8 and 9 of one process, recorded from 100 to 10,000. */
struct waking_scene {
	struct recipe *recipe;
	const struct event *clock;
	const struct event *switches;
	struct recorder_part how;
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
	scene.how = (struct recorder_part){ RECORDER_OFF_CPU, 0, 100, 10000 };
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
	recorder_part_encode(&scene->how, &scene->recorder);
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

static bool has_notice(const struct waking_scene *scene, const char *words)
{
	vector_for_each(notice, &scene->list.notices.list)
		if (strstr(notice->message, words))
			return true;
	return false;
}

TEST(wakers_are_missed_only_where_they_were_not_traced)
{
	for (int traced = 0; traced <= 1; traced++) {
		SCENE(scene);

		scene.how.traits |= traced ? RECORDER_WAKERS : 0;
		block(&scene, TID(7), AT(1000), 0);
		list_waits(&scene, (struct wait_options){ 0 });
		assert_int_equal(has_notice(&scene, "names no wakers"), !traced);
	}
}

static const struct wait *wait_at(const struct waking_scene *scene, int32_t tid, uint64_t start)
{
	vector_for_each(wait, &scene->list.waits)
		if (wait->start == start &&
		    profile_label_of(scene->list.profile, wait->row)->tid == tid)
			return wait;
	fail_msg("thread %d has no wait at %ju", tid, (uintmax_t)start);
	abort();
}

TEST(sleeping_kernel_threads_and_the_recorder_are_set_apart)
{
	SCENE(scene);
	CLEANUP(output_deinit) struct output tasks = OUTPUT_TO_MEMORY;

	scene.how.traits |= RECORDER_ATTACHED;
	scene.how.pid = 30;
	recipe_fork(scene.recipe, AT(0), PID(2), PID(20));
	recipe_fork(scene.recipe, AT(0), PID(1), PID(21));
	recipe_fork(scene.recipe, AT(0), PID(1), PID(30));
	recipe_thread(scene.recipe, AT(0), PID(30), TID(31));
	recipe_rename(scene.recipe, AT(0), PID(20), TID(20), "kcompactd0");
	recipe_rename(scene.recipe, AT(0), PID(21), TID(21), "perfline");
	recipe_rename(scene.recipe, AT(0), PID(30), TID(30), "perfline");
	recipe_rename(scene.recipe, AT(0), PID(30), TID(31), "perfline-write");
	recipe_switch_in(scene.recipe, AT(2000), PID(20), TID(20));
	recipe_switch_out(scene.recipe, AT(3000), PID(20), TID(20), false);
	task_part_encode(&(struct part_entry){ PART_ENTRY_KERNEL_THREAD, PID(20), 0, "" }, &tasks);
	recipe_part(scene.recipe, &(struct part){ PART_TASKS, TASK_PART_VERSION,
						  (uint8_t *)tasks.bytes, tasks.size });
	list_waits(&scene, (struct wait_options){ 0 });
	assert_true(wait_at(&scene, TID(20), AT(100))->is_idle);
	assert_false(wait_at(&scene, TID(20), AT(3000))->is_idle);
	assert_false(wait_at(&scene, TID(21), AT(100))->is_idle);
	assert_true(wait_at(&scene, TID(30), AT(100))->is_idle);
	assert_true(wait_at(&scene, TID(31), AT(100))->is_idle);
}

enum {
	IN_MAIN = 0x10000 + BUILT_TEXT + 2,
	IN_SELECT = 0x20000 + BUILT_TEXT + 2,
};

static void map_select(struct waking_scene *scene)
{
	built_program("app", NULL, "main");
	built_program("libc.so.6", NULL, "select");
	recipe_map(scene->recipe, AT(120), PID(7), 0x10000, 0x11000, "/app");
	recipe_map(scene->recipe, AT(120), PID(7), 0x20000, 0x21000, "/libc.so.6");
}

/* For 500 ns, below so many frames of the program. `like` has the stack's end and the marks. */
static void block_in_select(struct waking_scene *scene, int32_t tid, uint64_t from,
			    uint32_t callers, struct sample like)
{
	const uint64_t chain[] = { WIRE_CONTEXT_USER, IN_SELECT, IN_MAIN, IN_MAIN, IN_MAIN };

	recipe_switch_out(scene->recipe, from, PID(7), tid, false);
	scene->recipe->event = scene->switches;
	like.origin = recipe_origin(scene->recipe, from + 100, PID(7), tid);
	like.misc |= WIRE_MISC_USER | WIRE_MISC_STILL;
	like.ip = IN_SELECT;
	like.callchain = chain;
	like.callchain_length = 2 + callers;
	recipe_add_sample(scene->recipe, &like);
	scene->recipe->event = scene->clock;
	recipe_switch_in(scene->recipe, from + 500, PID(7), tid);
}

TEST(a_stack_that_is_cut_short_is_not_further_out)
{
	const struct sample whole = { .stack_end = STACK_END_ROOT };
	const struct sample cut = { .stack_end = STACK_END_COPY_EXHAUSTED };
	SCENE(scene);

	map_select(&scene);
	block_in_select(&scene, TID(7), AT(1000), 1, cut);
	block_in_select(&scene, TID(7), AT(2000), 2, whole);
	block_in_select(&scene, TID(7), AT(3000), 3, whole);
	block_in_select(&scene, TID(7), AT(4000), 3, cut);
	block_in_select(&scene, TID(8), AT(5000), 1, cut);
	list_waits(&scene, (struct wait_options){ 0 });
	assert_true(wait_at(&scene, TID(7), AT(1000))->is_idle);
	assert_true(wait_at(&scene, TID(7), AT(2000))->is_idle);
	assert_false(wait_at(&scene, TID(7), AT(3000))->is_idle);
	assert_false(wait_at(&scene, TID(7), AT(4000))->is_idle);
	assert_true(wait_at(&scene, TID(8), AT(5000))->is_idle);
}

TEST(a_stopped_thread_is_not_idle_wherever_it_was)
{
	SCENE(scene);

	map_select(&scene);
	block_in_select(&scene, TID(7), AT(1000), 1, (struct sample){ 0 });
	block_in_select(&scene, TID(7), AT(2000), 1, (struct sample){ .misc = WIRE_MISC_STOPPED });
	list_waits(&scene, (struct wait_options){ 0 });
	assert_int_equal(wait_at(&scene, TID(7), AT(1000))->kind, WAIT_PIPE_OR_SOCKET);
	assert_int_equal(wait_at(&scene, TID(7), AT(2000))->kind, WAIT_STOPPED);
	assert_false(wait_at(&scene, TID(7), AT(2000))->is_idle);
	assert_false(has_notice(&scene, "still stopped"));
}

/* The names are leaf first. A kernel's function begins with "k:", and a source file may follow a
 * bar. The verdict's depth counts the call site and its callers. */
static struct wait_verdict judge(const char *const *names)
{
	CLEANUP(arena_deinit) struct arena texts = { 0 };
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
		char *name = arena_string(&texts, *names + 2 * in_kernel);
		struct profile_function function = { .name = strsep(&name, "|"), .named = true };
		struct profile_frame frame = { 0 };

		function.file = name;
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

TEST(the_kernels_frames_tell_of_a_stop_and_of_its_own_idle_threads)
{
	assert_int_equal(JUDGE("k:do_signal_stop", "nanosleep", "main").kind, WAIT_STOPPED);
	assert_int_equal(JUDGE("k:ptrace_stop.part.0", "accept", "main").kind, WAIT_STOPPED);
	assert_int_equal(JUDGE("k:ptrace_stop", "runtime.netpoll").idleness, IDLE_NEVER);
	assert_int_equal(JUDGE("k:schedule", "k:kcompactd", "k:kthread").idleness, IDLE_ALWAYS);
	assert_int_equal(JUDGE("k:io_schedule", "k:kcompactd", "k:kthread").idleness, IDLE_NEVER);
}

TEST(node_in_exec_sync_waits_for_a_child_at_the_scripts_own_call)
{
	struct wait_verdict verdict =
		JUDGE("epoll_pwait", "uv_run", "node::SyncProcessRunner::Spawn",
		      "v8::internal::Builtin_HandleApiCall", "Builtins_CEntry",
		      "execSync|node:child_process", "render|/srv/n.js", "handle|/srv/n.js");

	assert_int_equal(verdict.kind, WAIT_CHILD);
	assert_int_equal(verdict.idleness, IDLE_NEVER);
	assert_int_equal(verdict.depth, 2);
}

TEST(the_call_sites_of_rust_and_cxx_lie_outside_their_standard_libraries)
{
	struct wait_verdict rust =
		JUDGE("syscall", "std::sys::pal::unix::futex::futex_wait",
		      "<std::sys::sync::mutex::futex::Mutex>::lock_contended",
		      "<std::sys::sync::mutex::futex::Mutex>::lock",
		      "std::sync::poison::mutex::Mutex<T>::lock", "app::want", "app::main");
	struct wait_verdict cxx =
		JUDGE("pthread_cond_wait", "wait<lambda>|/usr/include/c++/12/condition_variable",
		      "await_result|/srv/cv.cc", "main|/srv/cv.cc");

	assert_int_equal(rust.kind, WAIT_LOCK);
	assert_int_equal(rust.depth, 2);
	assert_int_equal(cxx.kind, WAIT_LOCK);
	assert_int_equal(cxx.depth, 2);
}
