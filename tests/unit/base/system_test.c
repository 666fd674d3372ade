#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/directory.h"
#include "base/file.h"
#include "base/progress.h"
#include "base/workers.h"
#include "support/test.h"

static struct error *fail_from_fifty(void *context, size_t job, UNUSED unsigned worker)
{
	atomic_fetch_add((atomic_uint *)context, job < 50);
	return job < 50 ? NULL : error_new(ERROR_LIMIT, "job %zu", job);
}

TEST(workers_report_the_earliest_failure)
{
	for (unsigned workers = 1; workers <= 8; workers *= 2) {
		atomic_uint done = 0;

		assert_fails(workers_for_each(workers, 1000, fail_from_fifty, &done), ERROR_LIMIT,
			     "job 50\n");
		assert_int_equal(done, 50);
	}
}

static struct error *do_nothing(UNUSED void *context, UNUSED size_t job, UNUSED unsigned worker)
{
	return NULL;
}

TEST(workers_leave_their_callers_cpus_as_they_were)
{
	cpu_set_t before, after;

	assert_int_equal(sched_getaffinity(0, sizeof(before), &before), 0);
	for (int round = 0; round < 100; round++)
		assert_ok(workers_for_each(4, 4, do_nothing, NULL));
	assert_int_equal(sched_getaffinity(0, sizeof(after), &after), 0);
	assert_true(CPU_EQUAL(&before, &after));
}

TEST(a_fifo_or_a_device_is_never_opened)
{
	assert_int_equal(mkfifo(test_path("fifo"), 0600), 0);
	assert_int_equal(file_open_regular(AT_FDCWD, test_path("fifo")), -1);
	assert_int_equal(errno, EINVAL);
	assert_int_equal(file_open_regular(AT_FDCWD, "/dev/zero"), -1);
}

static struct error *write_then_maybe_fail(void *fails, struct output *output)
{
	output_repeat(output, 'n', 200000);
	return fails ? error_new(ERROR_FORMAT, "midway") : NULL;
}

TEST(a_file_is_replaced_whole_or_not_at_all)
{
	const char *path = test_file("file", "old", 3);
	struct stat status;
	CLEANUP(output_deinit) struct output content = OUTPUT_TO_MEMORY;

	assert_fails(file_replace(path, write_then_maybe_fail, &content), ERROR_FORMAT, "midway");
	assert_ok(file_read_path(AT_FDCWD, path, 100, &content));
	assert_string_equal(output_text(&content), "old");
	assert_int_equal(chmod(path, 0666), 0);
	assert_ok(file_replace(path, write_then_maybe_fail, NULL));
	assert_int_equal(stat(path, &status), 0);
	assert_int_equal(status.st_mode & 0777, 0666);
	assert_fails(file_read_path(AT_FDCWD, path, 199999, &content), ERROR_LIMIT, "199999");
	assert_fails(file_replace("/dev/full", write_then_maybe_fail, NULL), ERROR_SYSTEM,
		     "Free some space");
}

TEST(a_failed_read_names_its_cause)
{
	CLEANUP(output_deinit) struct output text = OUTPUT_TO_MEMORY;
	const char *path = test_file("folder/five", "12345", 5);
	AUTO_CLOSE int write_only = open(path, O_WRONLY | O_CLOEXEC);
	AUTO_CLOSE int readable = open(path, O_RDONLY | O_CLOEXEC);
	char bytes[4];

	assert_ok(file_read_path(AT_FDCWD, path, 5, &text));
	assert_fails(file_read_path(AT_FDCWD, path, 4, &text), ERROR_LIMIT, "five: larger than");
	assert_fails(file_read_path(AT_FDCWD, test_path("folder"), 5, &text), ERROR_ARGUMENT,
		     "not a regular file");
	assert_fails(file_read_all(write_only, 5, &text), ERROR_SYSTEM, "cannot read");
	assert_fails(file_read_at(write_only, bytes, 4, 1), ERROR_SYSTEM, "at offset 1");
	assert_fails(file_read_at(readable, bytes, 4, 2), ERROR_FORMAT, "early, at offset 5");
	assert_fails(file_read_at(readable, bytes, 4, UINT64_MAX - 1), ERROR_FORMAT, "early");
}

TEST(a_listing_has_no_dots_and_a_missing_directory_no_entries)
{
	const char *file = test_file("folder/only", "", 0);
	AUTO_CLOSE_DIRECTORY DIR *directory = directory_open(AT_FDCWD, test_path("folder"));
	const struct dirent *entry = directory_next(directory);

	assert_non_null(entry);
	assert_string_equal(entry->d_name, "only");
	assert_null(directory_next(directory));
	assert_null(directory_open(AT_FDCWD, file));
	assert_int_equal(errno, ENOTDIR);
	assert_null(directory_next(NULL));
}

static bool stop_at_half(UNUSED void *context, UNUSED const char *stage, uint64_t done,
			 uint64_t total)
{
	return done < total / 2;
}

TEST(the_one_who_hears_of_progress_may_cancel)
{
	struct progress progress = { stop_at_half };

	assert_ok(progress_report(&progress, "reading", 4, 10));
	assert_fails(progress_report(&progress, "reading", 5, 10), ERROR_CANCELLED, "interrupted");
}
