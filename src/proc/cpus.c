#include "proc/cpus.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>

#include "base/text.h"
#include "proc/reading.h"

static bool scan_range(const char **at, uint64_t *first, uint64_t *last)
{
	if (!scan_number(at, 10, first))
		return false;
	*last = *first;
	if (scan_character(at, '-') && (!scan_number(at, 10, last) || *last < *first))
		return false;
	return !**at || !strcmp(*at, "\n") || (scan_character(at, ',') && **at);
}

struct error *cpu_list_parse(const char *text, struct cpu_list *cpus)
{
	uint8_t present[CPUS_MAX] = { 0 };
	uint64_t end = 0;

	cpus->count = 0;
	for (const char *at = text; *at && strcmp(at, "\n") != 0;) {
		uint64_t first, last;

		if (!scan_range(&at, &first, &last))
			return error_with_remedy(
				error_new(ERROR_ARGUMENT, "\"%s\" is not a list of CPUs", text),
				"Give numbers and ranges, such as 0,2-3.");
		if (last >= CPUS_MAX)
			return error_new(ERROR_LIMIT, "\"%s\" names a CPU past the limit of %d",
					 text, CPUS_MAX - 1);
		memset(present + first, 1, (size_t)(last - first + 1));
		end = MAX(end, last + 1);
	}
	for (int cpu = 0; cpu < (int)end; cpu++) {
		if (present[cpu])
			TRY_ALLOC(vector_push(cpus, cpu));
	}
	return NULL;
}

/* A child may widen its affinity, so ours is widened for a moment to see how far that goes. */
static struct error *list_from_affinity(struct cpu_list *cpus)
{
	cpu_set_t own[CPUS_MAX / CPU_SETSIZE], widest[CPUS_MAX / CPU_SETSIZE];

	if (sched_getaffinity(0, sizeof(own), own))
		return error_with_remedy(error_from_errno(errno, "cannot list the CPUs"),
					 "Mount /proc or /sys.");
	memset(widest, 0xff, sizeof(widest));
	if (sched_setaffinity(0, sizeof(widest), widest) ||
	    sched_getaffinity(0, sizeof(widest), widest))
		memcpy(widest, own, sizeof(widest));
	if (!CPU_EQUAL_S(sizeof(own), own, widest) && sched_setaffinity(0, sizeof(own), own))
		return error_from_errno(errno, "cannot restore the affinity to CPUs");
	cpus->count = 0;
	for (int cpu = 0; cpu < CPUS_MAX; cpu++) {
		if (CPU_ISSET_S(cpu, sizeof(widest), widest))
			TRY_ALLOC(vector_push(cpus, cpu));
	}
	return NULL;
}

static struct error *list_from_statistics(struct cpu_list *cpus)
{
	CLEANUP(output_deinit) struct output text = OUTPUT_TO_MEMORY;

	TRY(read_whole(AT_FDCWD, "/proc/stat", &text));
	char *rest = text.bytes;

	cpus->count = 0;
	for (const char *line; (line = next_line(&rest)) && text_starts_with(line, "cpu");) {
		uint64_t cpu;

		line += strlen("cpu");
		if (scan_number(&line, 10, &cpu) && cpu < CPUS_MAX)
			TRY_ALLOC(vector_push(cpus, (int)cpu));
	}
	return NULL;
}

struct error *cpu_list_online(const char *sysfs, struct cpu_list *cpus)
{
	CLEANUP(output_deinit) struct output text = OUTPUT_TO_MEMORY;
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/devices/system/cpu/online", sysfs ?: "/sys");
	struct error *error = read_whole(AT_FDCWD, path, &text);

	if (error && error->kind != ERROR_NOT_FOUND && error->kind != ERROR_PERMISSION)
		return error;
	if (error) {
		error_destroy(error);
		TRY(access("/proc/stat", R_OK) ? list_from_affinity(cpus)
					       : list_from_statistics(cpus));
	} else {
		TRY(cpu_list_parse(text.bytes, cpus));
	}
	return cpus->count ? NULL : error_new(ERROR_FORMAT, "%s lists no CPU", path);
}

static int compare_cpus(const void *a, const void *b)
{
	return COMPARE(*(const int *)a, *(const int *)b);
}

bool cpu_list_has(const struct cpu_list *cpus, int cpu)
{
	return cpus->count && bsearch(&cpu, cpus->items, cpus->count, sizeof(cpu), compare_cpus);
}
