#include <fcntl.h>
#include <stdio.h>

#include "base/file.h"
#include "base/workers.h"
#include "public.h"
#include "support/dwarf_builder.h"
#include "support/recipe.h"

enum {
	MAIN = 0x10000 + BUILT_TEXT,
	OUTER = 0x20000 + BUILT_TEXT,
	HELPER = OUTER + 0x10,
	NOWHERE = 0x90000,
};

static struct perfline_recording *open_recipe(struct recipe *recipe)
{
	struct perfline_recording_options options = { sizeof(options), .symfs = test_path("") };
	struct perfline_recording *recording;

	assert_done(perfline_recording_open(recipe_write(recipe), &options, &recording));
	return recording;
}

/* A shell forks, the child runs "app", and its pid is later used again. */
static struct perfline_recording *open_story(void)
{
	AUTO(recipe) struct recipe *recipe = recipe_create();

	built_program("app", NULL, "_ZN3app4mainEv");
	built_with_dwarf((struct elf_builder){ 0 }, "lib.so", 5, 0);
	recipe_exec(recipe, AT(10), PID(6), "sh");
	recipe_fork(recipe, AT(20), PID(6), PID(7));
	recipe_exec(recipe, AT(30), PID(7), "app");
	recipe_map(recipe, AT(31), PID(7), 0x10000, 0x11000, "/app");
	recipe_map(recipe, AT(32), PID(7), 0x20000, 0x21000, "/lib.so");
	recipe_thread(recipe, AT(35), PID(7), TID(8));
	recipe_rename(recipe, AT(45), PID(7), TID(8), "worker");
	recipe->cpu = 3;
	recipe->period = 100;
	recipe_sample(recipe, AT(50), PID(7), TID(8), STACK(HELPER + 2, MAIN + 16));
	recipe->period = 20;
	recipe_sample(recipe, AT(40), PID(7), TID(8), STACK(MAIN + 1, MAIN + 8, MAIN + 8));
	recipe_lost(recipe, AT(55), 9);
	recipe_exit(recipe, AT(60), PID(7), TID(8));
	recipe_exit(recipe, AT(61), PID(7), TID(7));
	recipe_fork(recipe, AT(70), PID(6), PID(7));
	recipe->period = 3;
	recipe_sample(recipe, AT(80), PID(7), TID(7), STACK(NOWHERE));
	struct event_attr faults = recipe_default_attr();

	faults.config = 2;
	recipe_event(recipe, "page-faults", &faults);
	recipe->period = 7000;
	recipe_sample(recipe, AT(90), PID(6), TID(6), STACK(RECIPE_KERNEL_START + 16));
	return open_recipe(recipe);
}

static const struct perfline_sample *next_sample(struct perfline_samples *samples)
{
	const struct perfline_sample *sample;

	assert_done(perfline_samples_next(samples, &sample));
	return sample;
}

static struct perfline_profile *profile_of_story(struct perfline_profile_options options)
{
	struct perfline_recording *recording = open_story();
	struct perfline_profile *profile;

	options.size = sizeof(options);
	assert_done(perfline_profile_create(recording, &options, &profile));
	perfline_recording_destroy(recording);
	return profile;
}

static uint64_t weight_of_story(struct perfline_profile_options options)
{
	struct perfline_profile *profile = profile_of_story(options);
	uint64_t weight = perfline_profile_weight(profile);

	perfline_profile_destroy(profile);
	return weight;
}

TEST(the_headers_have_the_version_of_the_build)
{
	char text[32];

	snprintf(text, sizeof(text), "%d.%d.%d", PERFLINE_VERSION_MAJOR, PERFLINE_VERSION_MINOR,
		 PERFLINE_VERSION_PATCH);
	assert_string_equal(perfline_version_text(), text);
	assert_int_equal(perfline_version(), PERFLINE_VERSION);
	assert_true(PERFLINE_MAKE_VERSION(1, 0, 0) > PERFLINE_MAKE_VERSION(0, 999, 999));
}

/* No signature names these enums, so the baseline of the ABI does not hold them. */
TEST(public_flags_keep_their_numbers)
{
	assert_int_equal(PERFLINE_FRAME_INLINES, 1);
	assert_int_equal(PERFLINE_FRAME_LINES, 2);
	assert_int_equal(PERFLINE_FRAME_LEAF_ONLY, 4);
	assert_int_equal(PERFLINE_RECORDER_SELF, 1);
	assert_int_equal(PERFLINE_RECORDER_NO_INHERIT, 2);
	assert_int_equal(PERFLINE_RECORDER_USER_ONLY, 4);
	assert_int_equal(PERFLINE_RECORDER_OFF_CPU, 8);
	assert_int_equal(PERFLINE_RECORDER_NO_ARGUMENTS, 16);
	assert_int_equal(PERFLINE_CALL_GRAPH_UNWOUND, 0);
	assert_int_equal(PERFLINE_CALL_GRAPH_FRAME_POINTERS, 1);
	assert_int_equal(PERFLINE_CALL_GRAPH_NONE, 2);
	assert_int_equal(PERFLINE_SNAPSHOT_DATA_MAPPINGS, 1);
	assert_int_equal(PERFLINE_SNAPSHOT_BUILD_IDS, 2);
	assert_int_equal(PERFLINE_COUNTING_NO_INHERIT, 1);
	assert_int_equal(PERFLINE_COUNTING_USER_ONLY, 2);
}

TEST(a_public_recording_tells_its_totals_and_events)
{
	struct perfline_recording *recording = open_story();

	assert_int_equal(perfline_recording_sample_count(recording), 4);
	assert_int_equal(perfline_recording_lost_count(recording), 9);
	assert_true(perfline_recording_has_timestamps(recording));
	assert_int_equal(perfline_recording_first_sample_time(recording), 40);
	assert_int_equal(perfline_recording_last_sample_time(recording), 90);
	assert_int_equal(perfline_recording_event_count(recording), 2);
	assert_string_equal(perfline_recording_event_name(recording, 1), "page-faults");
	assert_null(perfline_recording_event_name(recording, 2));
	perfline_recording_destroy(recording);
}

TEST(a_foreign_file_is_a_public_error_and_a_cut_one_a_notice)
{
	AUTO(recipe) struct recipe *recipe = recipe_create();
	struct perfline_recording *recording = (void *)recipe;
	const char *foreign = test_file("foreign", "This is no recording at all.", 28);

	assert_refused(perfline_recording_open(foreign, NULL, &recording), PERFLINE_ERROR_FORMAT,
		       "foreign");
	assert_null(recording);
	perfline_recording_destroy(NULL);

	recipe->pipe = true;
	recipe_sample(recipe, AT(1), PID(7), TID(7), STACK(MAIN));
	recipe_sample(recipe, AT(2), PID(7), TID(7), STACK(MAIN));
	const char *path = recipe_write(recipe);
	AUTO_CLOSE int fd = open(path, O_RDWR | O_CLOEXEC);

	assert_int_equal(ftruncate(fd, lseek(fd, 0, SEEK_END) - 12), 0);
	assert_done(perfline_recording_open(path, NULL, &recording));
	assert_non_null(perfline_recording_notice_at(recording, 0));
	assert_true(strlen(perfline_notice_message(perfline_recording_notice_at(recording, 0))));
	assert_null(perfline_recording_notice_at(recording, 100));
	perfline_recording_destroy(recording);
}

TEST(public_samples_come_in_time_order_with_their_tasks_and_frames)
{
	struct perfline_recording *recording = open_story();
	struct perfline_samples *samples;

	assert_done(perfline_samples_create(recording, NULL, &samples));
	const struct perfline_sample *sample = next_sample(samples);
	const struct perfline_task *thread = perfline_sample_task(sample);
	const struct perfline_frame *frame = perfline_sample_frame_at(sample, 0);

	assert_int_equal(perfline_sample_time(sample), 40);
	assert_int_equal(perfline_sample_period(sample), 20);
	assert_int_equal(perfline_sample_cpu(sample), 3);
	assert_int_equal(perfline_sample_pid(sample), 7);
	assert_int_equal(perfline_sample_tid(sample), 8);
	assert_int_equal(perfline_sample_ip(sample), MAIN + 1);
	assert_string_equal(perfline_sample_task_name(sample), "app");
	assert_string_equal(perfline_image_path(perfline_sample_image(sample)), "/app");
	assert_int_equal(perfline_sample_frame_count(sample), 3);
	assert_null(perfline_sample_frame_at(sample, 3));
	assert_string_equal(perfline_frame_function(frame), "app::main");
	assert_string_equal(perfline_frame_linkage_name(frame), "_ZN3app4mainEv");
	assert_string_equal(perfline_frame_object(frame), "/app");
	assert_int_equal(perfline_frame_offset(frame), BUILT_TEXT + 1);

	sample = next_sample(samples);
	assert_string_equal(perfline_sample_task_name(sample), "worker");
	assert_ptr_equal(perfline_sample_task(sample), thread);
	assert_int_equal(perfline_sample_frame_count(sample), 2);
	assert_null(perfline_frame_file(perfline_sample_frame_at(sample, 0)));
	/* It returns to just past the end of its caller. */
	frame = perfline_sample_frame_at(sample, 1);
	assert_string_equal(perfline_frame_function(frame), "app::main");
	assert_int_equal(perfline_frame_offset(frame), BUILT_TEXT + 15);

	frame = perfline_sample_frame_at(next_sample(samples), 0);
	assert_null(perfline_frame_function(frame));
	assert_string_equal(perfline_frame_object(frame), "[unknown]");
	assert_int_equal(perfline_frame_offset(frame), NOWHERE);
	assert_false(perfline_frame_in_kernel(frame));

	sample = next_sample(samples);
	assert_int_equal(perfline_sample_event(sample), 1);
	assert_true(perfline_frame_in_kernel(perfline_sample_frame_at(sample, 0)));
	assert_null(next_sample(samples));
	assert_null(next_sample(samples));
	perfline_samples_destroy(samples);
	perfline_recording_destroy(recording);
}

TEST(public_samples_give_inline_frames_and_lines_on_request)
{
	struct perfline_recording *recording = open_story();
	struct perfline_samples_options options = { sizeof(options), 1 << 20 };
	struct perfline_samples *samples;

	assert_refused(perfline_samples_create(recording, &options, &samples),
		       PERFLINE_ERROR_UNSUPPORTED, "0x100000");
	assert_null(samples);
	options.frame_flags =
		PERFLINE_FRAME_INLINES | PERFLINE_FRAME_LINES | PERFLINE_FRAME_LEAF_ONLY;
	assert_done(perfline_samples_create(recording, &options, &samples));
	assert_int_equal(perfline_sample_frame_count(next_sample(samples)), 1);
	const struct perfline_sample *sample = next_sample(samples);
	const struct perfline_frame *inlined = perfline_sample_frame_at(sample, 0);
	const struct perfline_frame *real = perfline_sample_frame_at(sample, 1);

	assert_int_equal(perfline_sample_frame_count(sample), 2);
	assert_contains(perfline_frame_function(inlined), "helper");
	assert_true(perfline_frame_is_inlined(inlined));
	assert_string_equal(perfline_frame_file(inlined), "/demo/lib/helper.h");
	assert_int_equal(perfline_frame_line(inlined), 3);
	assert_contains(perfline_frame_function(real), "outer");
	assert_false(perfline_frame_is_inlined(real));
	assert_int_equal(perfline_frame_line(real), 12);
	perfline_samples_destroy(samples);
	perfline_recording_destroy(recording);
}

TEST(the_public_timeline_tells_two_lives_of_one_pid_apart)
{
	struct perfline_recording *recording = open_story();
	const struct perfline_timeline *timeline = perfline_recording_timeline(recording);
	const struct perfline_image *image;
	const char *name;
	const struct perfline_task *first =
		perfline_timeline_find_task(timeline, 7, 25, &name, &image);
	const struct perfline_process *process = perfline_task_process(first);

	assert_string_equal(name, "sh");
	assert_int_equal(perfline_image_get_origin(image), PERFLINE_IMAGE_FORKED);
	assert_int_equal(perfline_image_end(image), 30);
	assert_ptr_equal(perfline_timeline_find_task(timeline, 7, 30, &name, &image), first);
	assert_string_equal(name, "app");
	assert_int_equal(perfline_image_get_origin(image), PERFLINE_IMAGE_EXEC);
	assert_int_equal(perfline_process_image_count(process), 2);
	assert_ptr_equal(perfline_process_image_at(process, 1), image);
	assert_null(perfline_process_image_at(process, 2));
	assert_int_equal(perfline_process_pid(perfline_process_parent(process)), 6);
	assert_int_equal(perfline_process_start(process), 20);
	assert_int_equal(perfline_process_end(process), 61);

	const struct perfline_task *second =
		perfline_timeline_find_task(timeline, 7, 70, NULL, NULL);

	assert_ptr_not_equal(second, first);
	assert_int_equal(perfline_task_start(second), 70);
	assert_int_equal(perfline_task_end(second), PERFLINE_TIME_NEVER);
	assert_int_equal(perfline_timeline_process_count(timeline), 3);
	assert_ptr_equal(perfline_timeline_process_at(timeline, 2), perfline_task_process(second));
	assert_null(perfline_timeline_process_at(timeline, 3));
	assert_null(perfline_timeline_find_task(timeline, 99, 50, NULL, NULL));
	assert_null(perfline_timeline_find_task(timeline, 7, 19, &name, &image));
	assert_null(name);
	assert_null(image);
	perfline_recording_destroy(recording);
}

TEST(the_public_timeline_tells_a_rename_from_an_exec)
{
	struct perfline_recording *recording = open_story();
	const struct perfline_process *process =
		perfline_timeline_process_at(perfline_recording_timeline(recording), 1);
	const struct perfline_task *leader = perfline_process_next_task(process, NULL);
	const struct perfline_task *thread = perfline_process_next_task(process, leader);
	const struct perfline_name *renamed = perfline_task_name_at(thread, 1);

	assert_true(perfline_name_is_from_exec(perfline_task_name_at(leader, 1)));
	assert_int_equal(perfline_task_tid(thread), 8);
	assert_null(perfline_process_next_task(process, thread));
	assert_int_equal(perfline_task_name_count(thread), 2);
	assert_null(perfline_task_name_at(thread, 2));
	assert_string_equal(perfline_name_text(renamed), "worker");
	assert_int_equal(perfline_name_start(renamed), 45);
	assert_false(perfline_name_is_from_exec(renamed));
	assert_false(perfline_name_is_doubtful(renamed));
	perfline_recording_destroy(recording);
}

TEST(a_public_profile_outlives_its_recording_and_weighs_functions)
{
	struct perfline_profile *profile = profile_of_story(
		(struct perfline_profile_options){ .frame_flags = PERFLINE_FRAME_INLINES });
	const struct perfline_function *hottest = perfline_profile_function_at(profile, 0);
	const struct perfline_function *caller = perfline_profile_function_at(profile, 1);

	assert_string_equal(perfline_profile_event_name(profile), "cpu-clock");
	assert_true(perfline_profile_weighs_time(profile));
	assert_int_equal(perfline_profile_sample_count(profile), 3);
	assert_int_equal(perfline_profile_weight(profile), 123);
	assert_int_equal(perfline_profile_function_count(profile), 4);
	assert_null(perfline_profile_function_at(profile, 4));
	assert_contains(perfline_frame_function(perfline_function_frame(hottest)), "helper");
	assert_int_equal(perfline_function_own_weight(hottest), 100);
	assert_string_equal(perfline_frame_function(perfline_function_frame(caller)), "app::main");
	assert_int_equal(perfline_function_own_weight(caller), 20);
	assert_int_equal(perfline_function_total_weight(caller), 120);
	assert_null(perfline_frame_function(
		perfline_function_frame(perfline_profile_function_at(profile, 2))));
	assert_contains(perfline_notice_message(perfline_profile_notice_at(profile, 0)),
			"no known mapping");
	perfline_profile_destroy(profile);
}

TEST(a_public_profile_gives_its_stacks)
{
	struct perfline_profile *profile =
		profile_of_story((struct perfline_profile_options){ .end_time = 50 });
	const struct perfline_stack *stack = perfline_profile_stack_at(profile, 0);

	assert_int_equal(perfline_profile_stack_count(profile), 1);
	assert_null(perfline_profile_stack_at(profile, 1));
	assert_int_equal(perfline_stack_sample_count(stack), 1);
	assert_int_equal(perfline_stack_weight(stack), 20);
	assert_int_equal(perfline_stack_pid(stack), 7);
	assert_int_equal(perfline_stack_tid(stack), 8);
	assert_string_equal(perfline_stack_task_name(stack), "app");
	assert_false(perfline_stack_is_waiting(stack) || perfline_stack_is_cut(stack));
	assert_int_equal(perfline_stack_frame_count(stack), 3);
	assert_int_equal(perfline_frame_offset(perfline_stack_frame_at(stack, 2)), BUILT_TEXT);
	assert_null(perfline_stack_frame_at(stack, 3));
	perfline_profile_destroy(profile);
}

TEST(a_public_profile_is_of_one_event_and_of_what_was_asked_for)
{
	typedef struct perfline_profile_options choice;
	const pid_t pids[] = { 99, 6 };

	assert_int_equal(weight_of_story((choice){ .event = "page-faults" }), 7000);
	assert_int_equal(weight_of_story((choice){ .start_time = 50 }), 103);
	assert_int_equal(weight_of_story((choice){ .start_time = 41, .end_time = 51 }), 100);
	assert_int_equal(weight_of_story((choice){ .pids = pids, .pid_count = 2 }), 7000);
	assert_int_equal(weight_of_story((choice){ .pids = pids, .pid_count = 1 }), 0);

	struct perfline_recording *recording = open_story();
	struct perfline_profile *profile;

	assert_refused(
		perfline_profile_create(recording, &(choice){ sizeof(choice), "cycles" }, &profile),
		PERFLINE_ERROR_ARGUMENT, "cycles");
	assert_refused(
		perfline_profile_create(recording,
					&(choice){ sizeof(choice), .start_time = 5, .end_time = 5 },
					&profile),
		PERFLINE_ERROR_ARGUMENT, "end_time");
	assert_null(profile);
	perfline_recording_destroy(recording);
}

static void assert_exports(const struct perfline_profile *profile, enum perfline_format format,
			   const char *words)
{
	CLEANUP(output_deinit) struct output text = OUTPUT_TO_MEMORY;
	const char *path = test_file("export", "", 0);
	AUTO_CLOSE int fd = open(path, O_WRONLY | O_CLOEXEC);

	assert_done(perfline_profile_export(profile, format, fd));
	assert_ok(file_read_path(AT_FDCWD, path, MIB, &text));
	assert_contains(output_text(&text), words);
}

TEST(a_public_profile_exports_in_each_format)
{
	struct perfline_profile *profile = profile_of_story((struct perfline_profile_options){ 0 });
	AUTO_CLOSE int read_only = open("/dev/null", O_RDONLY | O_CLOEXEC);

	assert_exports(profile, PERFLINE_FORMAT_FOLDED, "app;app::main;app::main;app::main 1\n");
	assert_exports(profile, PERFLINE_FORMAT_PPROF, "\x1f\x8b");
	assert_exports(profile, PERFLINE_FORMAT_HTML, "</html>");
	assert_exports(profile, PERFLINE_FORMAT_SVG, "app::main");
	assert_refused(perfline_profile_export(profile, 0, read_only), PERFLINE_ERROR_UNSUPPORTED,
		       "format");
	assert_refused(perfline_profile_export(profile, PERFLINE_FORMAT_FOLDED, -1),
		       PERFLINE_ERROR_SYSTEM, "-1");
	assert_refused(perfline_profile_export(profile, PERFLINE_FORMAT_FOLDED, read_only),
		       PERFLINE_ERROR_SYSTEM, "descriptor");
	perfline_profile_destroy(profile);
}

struct shared {
	struct perfline_recording *recording;
	struct perfline_profile *profile;
	uint64_t sums[4];
};

static struct error *read_shared(void *context, size_t job, UNUSED unsigned worker)
{
	struct shared *shared = context;
	AUTO_CLOSE int null = open("/dev/null", O_WRONLY | O_CLOEXEC);
	const struct perfline_sample *sample;
	struct perfline_samples *samples;
	struct perfline_profile *own;

	TRY((struct error *)perfline_samples_create(shared->recording, NULL, &samples));
	do {
		TRY((struct error *)perfline_samples_next(samples, &sample));
		shared->sums[job] += sample ? perfline_sample_period(sample) : 0;
	} while (sample);
	perfline_samples_destroy(samples);
	TRY((struct error *)perfline_profile_create(shared->recording, NULL, &own));
	shared->sums[job] += perfline_profile_weight(own);
	perfline_profile_destroy(own);
	for (int format = PERFLINE_FORMAT_FOLDED; format <= PERFLINE_FORMAT_SVG; format++)
		TRY((struct error *)perfline_profile_export(shared->profile, format, null));
	return NULL;
}

TEST(threads_share_a_public_recording_and_a_profile)
{
	struct shared shared = { open_story(),
				 profile_of_story((struct perfline_profile_options){ 0 }) };

	assert_ok(workers_for_each(4, 4, read_shared, &shared));
	for (size_t job = 0; job < 4; job++)
		assert_int_equal(shared.sums[job], 7123 + 123);
	perfline_profile_destroy(shared.profile);
	perfline_recording_destroy(shared.recording);
}

TEST(both_kinds_of_core_make_one_public_profile)
{
	AUTO(recipe) struct recipe *recipe = recipe_create();
	struct perfline_profile_options options = { sizeof(options), .event = "cycles" };
	const struct perfline_sample *sample;
	struct perfline_samples *samples;
	struct perfline_profile *profile;

	recipe_event(recipe, "cpu_atom/cycles/P", NULL);
	recipe_sample(recipe, AT(10), PID(7), TID(7), STACK(NOWHERE));
	recipe_event(recipe, "cpu_core/cycles/P", NULL);
	recipe_sample(recipe, AT(20), PID(7), TID(7), STACK(NOWHERE));
	struct perfline_recording *recording = open_recipe(recipe);

	assert_string_equal(perfline_recording_event_name(recording, 1), "cpu_core/cycles/P");
	assert_string_equal(perfline_recording_logical_event_name(recording, 1), "cycles:P");
	assert_null(perfline_recording_logical_event_name(recording, 2));
	assert_done(perfline_profile_create(recording, &options, &profile));
	assert_string_equal(perfline_profile_event_name(profile), "cycles:P");
	assert_int_equal(perfline_profile_sample_count(profile), 2);
	assert_done(perfline_samples_create(recording, NULL, &samples));
	assert_done(perfline_samples_next(samples, &sample));
	assert_string_equal(perfline_sample_core_type(sample), "cpu_atom");
	perfline_samples_destroy(samples);
	perfline_profile_destroy(profile);
	perfline_recording_destroy(recording);
}
