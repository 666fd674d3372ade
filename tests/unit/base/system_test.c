#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/file.h"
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
	CLEANUP(output_deinit) struct output content = OUTPUT_TO_MEMORY;

	assert_fails(file_replace(path, write_then_maybe_fail, &content), ERROR_FORMAT, "midway");
	assert_ok(file_read_path(AT_FDCWD, path, 100, &content));
	assert_string_equal(output_text(&content), "old");
	assert_ok(file_replace(path, write_then_maybe_fail, NULL));
	assert_fails(file_read_path(AT_FDCWD, path, 199999, &content), ERROR_LIMIT, "199999");
	assert_fails(file_replace("/dev/full", write_then_maybe_fail, NULL), ERROR_SYSTEM,
		     "Free some space");
}
