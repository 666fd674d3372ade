/* The public counting on the real kernel. */
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "live.h"
#include "public.h"

enum {
	PAGES = 300,
	STRAY_FAULTS = 50, /* on its code or its stack, if the kernel takes a page of those */
};

static struct perfline_counting *create(struct perfline_counting_options options)
{
	struct perfline_counting *counting;

	options.size = sizeof(options);
	options.flags |= PERFLINE_COUNTING_USER_ONLY;
	assert_done(perfline_counting_create(&options, &counting));
	return counting;
}

static double value_at(const struct perfline_counting *counting, size_t index, const char *event,
		       const char *unit)
{
	const struct perfline_count *count = perfline_counting_count_at(counting, index);
	double value;

	assert_contains(perfline_count_event_name(count), event);
	assert_string_equal(perfline_count_unit(count), unit);
	assert_true(perfline_count_is_supported(count));
	assert_true(perfline_count_running_share(count) > 0.99);
	assert_true(perfline_count_value(count, &value));
	return value;
}

static struct perfline_error *try_to_create(struct perfline_counting_options options)
{
	struct perfline_counting *counting = (void *)&options;

	options.size = sizeof(options);
	struct perfline_error *error = perfline_counting_create(&options, &counting);

	assert_null(counting);
	return error;
}

TEST(the_public_counting_refuses_senseless_options)
{
	typedef struct perfline_counting_options options;
	const char *const command[] = { "true", NULL };

	assert_refused(try_to_create((options){ 0 }), PERFLINE_ERROR_ARGUMENT, "exactly one");
	assert_refused(try_to_create((options){ 0, command, (pid_t[]){ 7 }, 1 }),
		       PERFLINE_ERROR_ARGUMENT, "exactly one");
	assert_refused(try_to_create((options){ 0, command + 1 }), PERFLINE_ERROR_ARGUMENT,
		       "command");
	assert_refused(try_to_create((options){ 0, command, .flags = 1 << 2 }),
		       PERFLINE_ERROR_UNSUPPORTED, "0x4");
	perfline_counting_destroy(NULL);
}

TEST(a_public_counting_runs_its_command_once)
{
	skip_unless_sampling();
	struct perfline_counting *counting = create((struct perfline_counting_options){
		.command = (const char *const[]){ "sh", "-c", "exit 3", NULL },
		.events = "task-clock,duration_time" });

	assert_null(perfline_counting_count_at(counting, 0));
	assert_done(perfline_counting_run(counting));
	assert_int_equal(perfline_counting_exit_status(counting), 3);
	/* No shell starts in 10 microseconds, so this is in nanoseconds. */
	assert_true(value_at(counting, 0, "task-clock", "ns") > 10000);
	assert_int_equal((uint64_t)value_at(counting, 1, "duration_time", "ns"),
			 perfline_counting_duration(counting));
	assert_null(perfline_counting_count_at(counting, 2));
	assert_refused(perfline_counting_run(counting), PERFLINE_ERROR_ARGUMENT, "already run");
	perfline_counting_destroy(counting);
}

TEST(a_timeout_or_a_stop_ends_a_public_counting_and_its_command)
{
	struct perfline_counting_options options = {
		.command = (const char *const[]){ "sleep", "60", NULL },
		.events = "page-faults",
	};

	skip_unless_sampling();
	struct perfline_counting *counting = create(options);

	perfline_counting_stop(counting);
	assert_done(perfline_counting_run(counting));
	assert_int_equal(perfline_counting_exit_status(counting), 128 + SIGTERM);
	perfline_counting_destroy(counting);

	options.timeout = 20 * NS_PER_MS;
	counting = create(options);
	assert_done(perfline_counting_run(counting));
	assert_int_equal(perfline_counting_exit_status(counting), 0);
	assert_in_range(perfline_counting_duration(counting), options.timeout, 59 * NS_PER_SECOND);
	perfline_counting_destroy(counting);
}

/* Faults on one page without end, and counts each fault in `touched`. */
static _Noreturn void touch_pages(volatile uint32_t *touched)
{
	volatile char *page =
		mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	alarm(60);
	for (;; ++*touched) {
		*page = 1;
		madvise((void *)page, 1, MADV_DONTNEED);
	}
}

/* Nothing tells when the counting has begun, so it runs for longer until it has seen enough. */
TEST(a_public_counting_sees_the_page_faults_of_a_running_process)
{
	skip_unless_sampling();
	volatile uint32_t *touched = mmap(NULL, sizeof(*touched), PROT_READ | PROT_WRITE,
					  MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	pid_t child = fork();
	double faults = 0;
	uint32_t pages = 0;

	if (!child)
		touch_pages(touched);
	assert_true(child > 0);
	while (*touched < PAGES)
		usleep(1000);
	for (uint64_t timeout = 10 * NS_PER_MS; faults < PAGES && timeout < 10 * NS_PER_SECOND;
	     timeout *= 2) {
		struct perfline_counting *counting = create((struct perfline_counting_options){
			0, NULL, &child, 1, "page-faults", timeout });

		pages = *touched;
		assert_done(perfline_counting_run(counting));
		pages = *touched - pages;
		if (!perfline_count_value(perfline_counting_count_at(counting, 0), &faults))
			assert_true(faults == 0);
		perfline_counting_destroy(counting);
	}
	kill(child, SIGKILL);
	waitpid(child, NULL, 0);
	munmap((void *)touched, sizeof(*touched));
	assert_in_range((uint64_t)faults, PAGES, (uint64_t)pages + STRAY_FAULTS);
}
