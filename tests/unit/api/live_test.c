/* The public recorder on the real kernel. Work is counted in its thread's own CPU time. */
#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>

#include "analysis/live/clock.h"
#include "base/workers.h"
#include "live.h"
#include "public.h"

enum {
	BURN_MS = 40,
	/* A Poisson count with a mean of 40 is below this less than once in a million runs. */
	FEWEST_SAMPLES = 13,
};

__attribute__((noinline)) static void burn_for_the_api(void)
{
	struct timespec start, now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);
	do {
		for (int turn = 0; turn < 400000; turn++)
			__asm__ volatile("");
		clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	} while ((now.tv_sec - start.tv_sec) * 1000 + (now.tv_nsec - start.tv_nsec) / 1000000 <
		 BURN_MS);
}

static struct perfline_recorder *start(struct perfline_recorder_options options)
{
	struct perfline_recorder *recorder;

	options.size = sizeof(options);
	options.path = test_path("perf.data");
	options.events = "cpu-clock";
	options.flags |= PERFLINE_RECORDER_USER_ONLY;
	assert_done(perfline_recorder_start(&options, &recorder));
	return recorder;
}

static struct perfline_recording *finish(struct perfline_recorder *recorder, int exit_status)
{
	struct perfline_recording *recording;

	assert_done(perfline_recorder_wait(recorder));
	assert_int_equal(perfline_recorder_exit_status(recorder), exit_status);
	assert_refused(perfline_recorder_wait(recorder), PERFLINE_ERROR_ARGUMENT, "not running");
	perfline_recorder_destroy(recorder);
	assert_done(perfline_recording_open(test_path("perf.data"), NULL, &recording));
	return recording;
}

/* Fails if any thread of the recorder's was sampled. */
static uint64_t count_burning(const struct perfline_recording *recording, const char *task_name)
{
	struct perfline_profile *profile;
	const struct perfline_stack *stack;
	uint64_t count = 0;

	assert_done(perfline_profile_create(recording, NULL, &profile));
	for (size_t i = 0; (stack = perfline_profile_stack_at(profile, i)); i++) {
		const char *leaf = perfline_frame_function(perfline_stack_frame_at(stack, 0));

		assert_null(strstr(perfline_stack_task_name(stack), "perfline-"));
		if (leaf && strstr(leaf, "burn_for_the_api") &&
		    !strcmp(perfline_stack_task_name(stack), task_name))
			count += perfline_stack_sample_count(stack);
	}
	perfline_profile_destroy(profile);
	return count;
}

struct burner {
	const char *name;
	pthread_barrier_t *barrier; /* may be NULL */
	pthread_t thread;
};

static void *run_burner(void *context)
{
	struct burner *burner = context;

	prctl(PR_SET_NAME, burner->name);
	if (burner->barrier)
		pthread_barrier_wait(burner->barrier);
	burn_for_the_api();
	return NULL;
}

TEST(a_process_records_its_own_threads_old_and_new)
{
	pthread_barrier_t barrier;
	struct burner old = { "old", &barrier }, young = { "young" };

	skip_unless_sampling();
	pthread_barrier_init(&barrier, NULL, 2);
	assert_ok(thread_start(&old.thread, run_burner, &old));
	uint64_t before = record_clock_now(clock_namespace_offset(0));
	struct perfline_recorder *recorder =
		start((struct perfline_recorder_options){ .flags = PERFLINE_RECORDER_SELF });

	pthread_barrier_wait(&barrier);
	assert_ok(thread_start(&young.thread, run_burner, &young));
	pthread_join(old.thread, NULL);
	pthread_join(young.thread, NULL);
	pthread_barrier_destroy(&barrier);
	perfline_recorder_stop(recorder);
	struct perfline_recording *recording = finish(recorder, 0);

	assert_true(count_burning(recording, "old") >= FEWEST_SAMPLES);
	assert_true(count_burning(recording, "young") >= FEWEST_SAMPLES);
	assert_in_range(perfline_recording_first_sample_time(recording), before,
			record_clock_now(clock_namespace_offset(0)));
	perfline_recording_destroy(recording);
}

static bool has_unwinding_thread(void)
{
	glob_t files;
	bool is_found = false;

	assert_int_equal(glob("/proc/self/task/*/comm", 0, NULL, &files), 0);
	for (size_t i = 0; i < files.gl_pathc; i++) {
		AUTO_CLOSE int fd = open(files.gl_pathv[i], O_RDONLY);
		char name[32] = "";

		is_found |= read(fd, name, sizeof(name) - 1) > 0 && strstr(name, "perfline-unwind");
	}
	globfree(&files);
	return is_found;
}

TEST(threads_that_unwind_stay_out_of_a_recording_of_their_own_process)
{
	struct burner burner = { "busy" };
	bool has_pool = false;

	skip_unless_sampling();
	struct perfline_recorder *recorder = start((struct perfline_recorder_options){
		.frequency = 40000, .flags = PERFLINE_RECORDER_SELF });

	/* The last turn gives the pool work after it has been seen. */
	for (int turn = 0; turn < 4 && !has_pool; turn++) {
		has_pool = has_unwinding_thread();
		assert_ok(thread_start(&burner.thread, run_burner, &burner));
		pthread_join(burner.thread, NULL);
	}
	perfline_recorder_stop(recorder);
	struct perfline_recording *recording = finish(recorder, 0);

	assert_true(count_burning(recording, "busy") >= FEWEST_SAMPLES);
	perfline_recording_destroy(recording);
	/* It takes two CPUs, and a kernel that allows such a rate. */
	if (!has_pool)
		skip();
}

TEST(the_public_recorder_follows_a_running_process_to_its_end)
{
	int gate[2];
	char go = 0;

	skip_unless_sampling();
	assert_int_equal(pipe(gate), 0);
	pid_t child = fork();

	if (!child) {
		alarm(60);
		close(gate[1]);
		prctl(PR_SET_NAME, "child");
		if (read(gate[0], &go, 1) == 1)
			burn_for_the_api();
		_exit(0);
	}
	assert_true(child > 0);
	struct perfline_recorder *recorder = start((struct perfline_recorder_options){
		.pids = &child, .pid_count = 1, .call_graph = PERFLINE_CALL_GRAPH_NONE });

	assert_int_equal(write(gate[1], &go, 1), 1);
	close(gate[0]);
	close(gate[1]);
	assert_int_equal(waitpid(child, NULL, 0), child);
	struct perfline_recording *recording = finish(recorder, 0);

	assert_true(count_burning(recording, "child") >= FEWEST_SAMPLES);
	perfline_recording_destroy(recording);
}

TEST(the_public_recorder_runs_a_command_and_tells_how_it_ended)
{
	struct perfline_recorder_options options = { .command = (const char *const[]){
							     "sh", "-c", "exit 3", NULL } };
	size_t size;

	skip_unless_sampling();
	struct perfline_recording *recording = finish(start(options), 3);
	const struct perfline_process *process =
		perfline_timeline_process_at(perfline_recording_timeline(recording), 0);
	const struct perfline_image *image =
		perfline_process_image_at(process, perfline_process_image_count(process) - 1);
	const char *arguments = perfline_image_arguments(image, &size);

	assert_string_equal(perfline_image_name(image), "sh");
	/* So short a program may be gone before they are read. */
	assert_true(arguments ? !strcmp(arguments, "sh") : !size);
	perfline_recording_destroy(recording);

	options.command = (const char *const[]){ "sleep", "60", NULL };
	struct perfline_recorder *recorder = start(options);

	perfline_recorder_stop(recorder);
	perfline_recording_destroy(finish(recorder, 0));

	options = (struct perfline_recorder_options){ sizeof(options), test_path("perf.data"),
						      (const char *const[]){ test_path("missing"),
									     NULL } };
	assert_refused(perfline_recorder_start(&options, &recorder), PERFLINE_ERROR_NOT_FOUND,
		       "cannot run");
}
