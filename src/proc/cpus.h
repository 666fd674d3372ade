/* Sets of CPUs, as the kernel and perf write them: "0,2-3". */
#pragma once

#include "base/containers/vector.h"
#include "base/error.h"

enum {
	CPUS_MAX = 1 << 16
};

/* In rising order, each once. All zeros is an empty list. Release it with vector_deinit(). */
struct cpu_list {
	int *items;
	size_t count;
	size_t capacity;
};

/* Both replace what `cpus` holds. An empty text is an empty list. */
MUST_USE struct error *cpu_list_parse(const char *text, struct cpu_list *cpus);
/* `sysfs` is NULL for "/sys". Without sysfs, it gives the CPUs that /proc/stat lists, and
 * without that too, those on which this process may come to run. */
MUST_USE struct error *cpu_list_online(const char *sysfs, struct cpu_list *cpus);

bool cpu_list_has(const struct cpu_list *cpus, int cpu);
