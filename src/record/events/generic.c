#include "record/events/generic.h"

#include <stdio.h>

#include "format/wire.h"
#include "proc/reading.h"

#define HARDWARE WIRE_TYPE_HARDWARE
#define SOFTWARE WIRE_TYPE_SOFTWARE

const struct generic_event generic_events[] = {
	{ "cycles", "cpu-cycles", HARDWARE, 0, "processor cycles" },
	{ "instructions", NULL, HARDWARE, 1, "retired instructions" },
	{ "cache-references", NULL, HARDWARE, 2, "accesses to the last cache" },
	{ "cache-misses", NULL, HARDWARE, 3, "misses in the last cache" },
	{ "branches", "branch-instructions", HARDWARE, 4, "retired branches" },
	{ "branch-misses", NULL, HARDWARE, 5, "mispredicted branches" },
	{ "bus-cycles", NULL, HARDWARE, 6, "bus cycles" },
	{ "stalled-cycles-frontend", "idle-cycles-frontend", HARDWARE, 7,
	  "cycles spent waiting for instructions" },
	{ "stalled-cycles-backend", "idle-cycles-backend", HARDWARE, 8,
	  "cycles spent waiting for results" },
	{ "ref-cycles", NULL, HARDWARE, 9, "cycles at a fixed clock rate" },
	{ "cpu-clock", NULL, SOFTWARE, 0, "time on a CPU, by a timer" },
	{ "task-clock", NULL, SOFTWARE, 1, "time on a CPU, by the task's own clock" },
	{ "page-faults", "faults", SOFTWARE, 2, "page faults" },
	{ "context-switches", "cs", SOFTWARE, 3, "times that a task left its CPU" },
	{ "cpu-migrations", "migrations", SOFTWARE, 4, "moves to another CPU" },
	{ "minor-faults", NULL, SOFTWARE, 5, "page faults served from memory" },
	{ "major-faults", NULL, SOFTWARE, 6, "page faults that waited for storage" },
	{ "alignment-faults", NULL, SOFTWARE, 7, "unaligned accesses that the kernel mended" },
	{ "emulation-faults", NULL, SOFTWARE, 8, "instructions that the kernel emulated" },
	{ "dummy", NULL, SOFTWARE, 9, "no samples, only tasks and mappings" },
	{ "bpf-output", NULL, SOFTWARE, 10, "what BPF programs write" },
	{ "cgroup-switches", NULL, SOFTWARE, 11, "switches to a task of another cgroup" },
	{ 0 },
};

enum {
	SPELLINGS = 6,
	LOAD = 1 << 0,
	STORE = 1 << 1,
	PREFETCH = 1 << 2,
};

/* Each table is in the order of the kernel's numbers. */
static const char *const caches[][SPELLINGS] = {
	{ "L1-dcache", "l1-d", "l1d", "L1-data" },
	{ "L1-icache", "l1-i", "l1i", "L1-instruction" },
	{ "LLC", "L2" },
	{ "dTLB", "d-tlb", "Data-TLB" },
	{ "iTLB", "i-tlb", "Instruction-TLB" },
	{ "branch", "branches", "bpu", "btb", "bpc" },
	{ "node" },
};
static const unsigned operations_of[] = {
	LOAD | STORE | PREFETCH,
	LOAD | PREFETCH,
	LOAD | STORE | PREFETCH,
	LOAD | STORE | PREFETCH,
	LOAD,
	LOAD,
	LOAD | STORE | PREFETCH,
};
static const char *const operations[][SPELLINGS] = {
	{ "load", "loads", "read" },
	{ "store", "stores", "write" },
	{ "prefetch", "prefetches", "speculative-read", "speculative-load" },
};
static const char *const results[][SPELLINGS] = {
	{ "refs", "Reference", "ops", "access" },
	{ "misses", "miss" },
};

/* Steps over a word of the table and the dash after it, and gives its row. Else gives -1. */
static int scan_word(const char **at, const char *const table[][SPELLINGS], size_t rows)
{
	for (size_t row = 0; row < rows; row++) {
		for (const char *const *word = table[row]; *word; word++) {
			size_t length = strlen(*word);

			if (strncasecmp(*at, *word, length) != 0)
				continue;
			const char *after = *at + length;

			if (!*after || (scan_character(&after, '-') && *after)) {
				*at = after;
				return (int)row;
			}
		}
	}
	return -1;
}

static bool cache_event_config(const char *name, uint64_t *config)
{
	int cache = scan_word(&name, caches, ARRAY_SIZE(caches));

	if (cache < 0)
		return false;
	int result = scan_word(&name, results, ARRAY_SIZE(results));
	int operation = scan_word(&name, operations, ARRAY_SIZE(operations));

	if (result < 0)
		result = scan_word(&name, results, ARRAY_SIZE(results));
	operation = MAX(operation, 0);
	*config = (uint64_t)(cache | operation << 8 | MAX(result, 0) << 16);
	return !*name && operations_of[cache] >> operation & 1;
}

bool cache_event_name(unsigned index, char name[CACHE_EVENT_NAME_SIZE])
{
	unsigned cache = index / 6, operation = index / 2 % 3;
	bool misses = index % 2;

	snprintf(name, CACHE_EVENT_NAME_SIZE, "%s-%s%s", caches[cache][0],
		 operations[operation][!misses], misses ? "-misses" : "");
	return operations_of[cache] >> operation & 1;
}

bool raw_event_config(const char *name, uint64_t *config)
{
	if (!scan_character(&name, 'r'))
		return false;
	if (name[0] == '0' && name[1] == 'x')
		name += 2;
	return scan_number(&name, 16, config) && !*name;
}

bool generic_event_find(const char *name, struct event_attr *attr)
{
	uint64_t config;

	for (const struct generic_event *event = generic_events; event->name; event++) {
		if (!strcmp(name, event->name) || (event->alias && !strcmp(name, event->alias))) {
			attr->type = event->type;
			attr->config = event->config;
			return true;
		}
	}
	if (cache_event_config(name, &config))
		attr->type = WIRE_TYPE_HW_CACHE;
	else if (raw_event_config(name, &config))
		attr->type = WIRE_TYPE_RAW;
	else
		return false;
	attr->config = config;
	return true;
}
