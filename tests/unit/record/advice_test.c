#include "record/doctor/advice.h"

#include <errno.h>
#include <stdio.h>

#include "format/wire.h"
#include "support/test.h"

static const struct permissions ordinary = {
	.paranoid = 2,
	.max_sample_rate = 25000,
	.max_stack = 127,
	.mlock_kb = 516,
	.user = 1000,
	.knows_perfmon = true,
	.descriptors = { 1024, 4096 },
	.locked_memory = { 65536, 65536 },
	.online_cpus = 4,
	.program = "/opt/perfline",
};
static const struct event_attr user_clock = { WIRE_TYPE_SOFTWARE,
					      .flags = 1 << ATTR_EXCLUDE_KERNEL };
static const struct task_owner www = { true, 33, "www" }, myself = { true, 1000, "me" };

static struct error *advise(const struct permissions *permissions, int errno_value,
			    const struct event_attr *attr, pid_t pid,
			    const struct task_owner *owner)
{
	struct refused_open refused = { errno_value, attr, "it", pid, 0, .descriptors = 7800 };

	return advise_on_open(permissions, owner ?: &(struct task_owner){ 0 }, &refused);
}

TEST(the_level_named_is_the_highest_that_allows_it)
{
	struct event_attr clock = { WIRE_TYPE_SOFTWARE };
	struct event_attr tracepoint = { WIRE_TYPE_TRACEPOINT, .sample_type = WIRE_SAMPLE_RAW };
	struct permissions debian = ordinary;

	debian.paranoid = 3;
	assert_fails(advise(&debian, EACCES, &user_clock, 0, NULL), ERROR_PERMISSION,
		     "sudo sysctl kernel.perf_event_paranoid=2\nOr run with sudo.");
	assert_fails(advise(&ordinary, EACCES, &clock, 0, NULL), ERROR_PERMISSION, "paranoid=1");
	assert_fails(advise(&ordinary, EACCES, &clock, -1, NULL), ERROR_PERMISSION, "paranoid=0");
	assert_fails(advise(&ordinary, EPERM, &tracepoint, 0, NULL), ERROR_PERMISSION,
		     "paranoid=-1");
	assert_fails(advise(&ordinary, EACCES, &user_clock, 0, NULL), ERROR_PERMISSION, "SELinux");
}

TEST(a_process_that_is_not_ours_is_the_cause)
{
	assert_fails(advise(&ordinary, EACCES, &user_clock, 812, &www), ERROR_PERMISSION,
		     "cannot sample process 812: it belongs to user \"www\"");
	assert_fails(advise(&ordinary, EACCES, &user_clock, 812, &www), ERROR_PERMISSION,
		     "cap_syslog=ep /opt/perfline");
	assert_fails(advise(&ordinary, EACCES, &user_clock, 812, &myself), ERROR_PERMISSION,
		     "not dumpable");
	assert_fails(advise(&ordinary, ESRCH, &user_clock, 812, NULL), ERROR_NOT_FOUND, "812");
}

TEST(containers_get_advice_that_works_in_them)
{
	struct permissions inside = ordinary;

	inside.user = 0;
	inside.in_container = true;
	assert_fails(advise(&inside, EACCES, &user_clock, -1, NULL), ERROR_PERMISSION,
		     "on the host");
	assert_fails(advise(&inside, EACCES, &user_clock, -1, NULL), ERROR_PERMISSION,
		     "--cap-add PERFMON");
	inside.in_user_namespace = true;
	assert_fails(advise(&inside, EACCES, &user_clock, -1, NULL), ERROR_PERMISSION,
		     "outside this user namespace");
	inside.sandbox = SANDBOX_BLOCKS;
	assert_fails(advise(&inside, ENOSYS, &user_clock, 0, NULL), ERROR_PERMISSION, "seccomp");
}

TEST(limits_come_with_their_numbers)
{
	struct event_attr fast = { WIRE_TYPE_SOFTWARE, .sample_period = 50000,
				   .flags = 1 << ATTR_FREQ, .sample_max_stack = 500 };
	size_t page = (size_t)getpagesize();
	char needed[64];

	assert_fails(advise(&ordinary, EINVAL, &fast, 0, NULL), ERROR_LIMIT,
		     "-F 25000, or raise it: sudo sysctl kernel.perf_event_max_sample_rate=50000");
	assert_fails(advise(&ordinary, EOVERFLOW, &fast, 0, NULL), ERROR_LIMIT, "max_stack=500");
	assert_fails(advise(&ordinary, EMFILE, &fast, 5, NULL), ERROR_LIMIT,
		     "7800 file descriptors");
	assert_fails(advise_on_descriptors(&ordinary, 2000000), ERROR_LIMIT, "fs.nr_open=");
	snprintf(needed, sizeof(needed), "perf_event_mlock_kb=%zu", (4 * MIB + page) / KIB);
	assert_fails(advise_on_ring(&ordinary, EPERM, 4 * MIB, 4), ERROR_LIMIT, needed);
	assert_fails(advise_on_ring(&ordinary, EPERM, 4 * MIB, 4), ERROR_LIMIT, "lock 2128 KiB");
	if (page == 4 * KIB)
		assert_fails(advise_on_ring(&ordinary, EPERM, 4 * MIB, 4), ERROR_LIMIT, "-m 128\n");
}

TEST(every_errno_has_a_remedy)
{
	struct event_attr cycles = { WIRE_TYPE_HARDWARE };

	assert_fails(advise(&ordinary, ENOENT, &cycles, 0, NULL), ERROR_UNSUPPORTED,
		     "-e cpu-clock");
	for (int number = 1; number < 134; number++) {
		struct error *error = advise(&ordinary, number, &cycles, 0, NULL);

		assert_int_equal(error->errno_value, number);
		assert_non_null(error->remedy);
		error_destroy(error);
	}
}
