/* Preloaded into perfline by tests/system/stand_ins.py. It shows the PMUs in $STAND_IN_DEVICES,
 * refuses hardware events as the kernel of $STAND_IN does, and opens cpu-clock for the others. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define DEVICES "/sys/bus/event_source/devices"
#define NEXT(function) ((typeof(&function))dlsym(RTLD_NEXT, #function))

enum {
	BIG_PMU = 4,
	SMALL_PMU = 10
};

static bool is(const char *machine)
{
	return !strcmp(getenv("STAND_IN"), machine);
}

static int cpu_of(unsigned pmu)
{
	return atoi(getenv(pmu == SMALL_PMU ? "STAND_IN_SMALL_CPU" : "STAND_IN_BIG_CPU"));
}

static const char *redirect(const char *path, char buffer[PATH_MAX])
{
	if (strncmp(path, DEVICES, strlen(DEVICES)) != 0)
		return path;
	snprintf(buffer, PATH_MAX, "%s%s", getenv("STAND_IN_DEVICES"), path + strlen(DEVICES));
	return buffer;
}

int openat64(int folder, const char *path, int flags, ...)
{
	char buffer[PATH_MAX];
	va_list rest;

	va_start(rest, flags);
	int mode = va_arg(rest, int);
	va_end(rest);
	return NEXT(openat64)(folder, redirect(path, buffer), flags, mode);
}

int access(const char *path, int mode)
{
	char buffer[PATH_MAX];

	return NEXT(access)(redirect(path, buffer), mode);
}

static int refusal(const struct perf_event_attr *attr, int cpu)
{
	unsigned pmu = attr->config >> 32;
	bool filters = attr->exclude_user || attr->exclude_kernel || attr->exclude_hv ||
		       attr->exclude_host || attr->exclude_guest;

	if (is("hybrid") && cpu >= 0 && (pmu == SMALL_PMU) != (cpu == cpu_of(SMALL_PMU)))
		return ENOENT;
	if ((is("e_cores_off") && pmu == SMALL_PMU) || (is("big_little") && pmu))
		return ENOENT;
	if (is("virtual") && attr->sample_period)
		return EOPNOTSUPP;
	/* A precise event goes to IBS, which has no filters. */
	if (is("amd") && attr->precise_ip)
		return attr->precise_ip > 2 ? EOPNOTSUPP : filters ? EINVAL : 0;
	return 0;
}

static void note(const struct perf_event_attr *attr, int cpu)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s.opened", getenv("STAND_IN_DEVICES"));
	int fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);

	dprintf(fd, "%llu %llu %d %d %u\n", attr->config, attr->sample_period, cpu,
		attr->precise_ip, attr->size >= PERF_ATTR_SIZE_VER3 ? attr->sample_stack_user : 0);
	close(fd);
}

long syscall(long number, ...)
{
	struct perf_event_attr clock[2] = { 0 };
	long words[6];
	va_list rest;

	va_start(rest, number);
	for (int i = 0; i < 6; i++)
		words[i] = va_arg(rest, long);
	va_end(rest);
	const struct perf_event_attr *attr = (void *)words[0];

	if (number == SYS_perf_event_open && attr && attr->type == PERF_TYPE_HARDWARE) {
		if ((errno = refusal(attr, (int)words[2])))
			return -1;
		note(attr, (int)words[2]);
		/* On any CPU, it counts only while the task is on one of its own kind. */
		if (is("hybrid") && (int)words[2] < 0)
			words[2] = cpu_of(attr->config >> 32);
		memcpy(clock, attr, attr->size);
		clock->type = PERF_TYPE_SOFTWARE;
		clock->config = PERF_COUNT_SW_CPU_CLOCK;
		clock->precise_ip = 0;
		words[0] = (long)clock;
	}
	return NEXT(syscall)(number, words[0], words[1], words[2], words[3], words[4], words[5]);
}
