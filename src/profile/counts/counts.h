/* What counters counted: once, in an interval, or on average over several runs. */
#pragma once

#include "base/containers/vector.h"
#include "base/error.h"
#include "base/statistics.h"

/* The counts that others are set against, or that are set against those. */
enum count_kind {
	COUNT_OTHER,
	COUNT_CLOCK,
	COUNT_CYCLES,
	COUNT_INSTRUCTIONS,
	COUNT_FRONTEND_STALLS,
	COUNT_BACKEND_STALLS,
	/* Each is followed by its misses. */
	COUNT_BRANCHES,
	COUNT_CACHE = COUNT_BRANCHES + 2,
	COUNT_L1_DATA = COUNT_CACHE + 2,
	COUNT_L1_INSTRUCTIONS = COUNT_L1_DATA + 2,
	COUNT_LAST_LEVEL = COUNT_L1_INSTRUCTIONS + 2,
	COUNT_DATA_TLB = COUNT_LAST_LEVEL + 2,
	COUNT_INSTRUCTION_TLB = COUNT_DATA_TLB + 2,
	COUNT_KIND_COUNT = COUNT_INSTRUCTION_TLB + 2,
};

/* One event at one target, or at all together. Its texts belong to whoever counted. */
struct count {
	const char *event;
	const char *unit; /* "" for a plain number */
	double scale; /* from the counter's own numbers to that unit */
	enum count_kind kind;
	unsigned levels; /* equal for events that count in the same of user space and kernel */
	const char *cgroup; /* or NULL */
	int cpu; /* or -1 */
	int32_t tid; /* or 0 */
	const char *comm; /* with `tid` */
	bool supported;

	/* Each run's count, scaled up where the counter was shared. None if it never counted. */
	struct spread value;
	uint64_t enabled; /* nanoseconds, over all runs */
	uint64_t running;
};

struct counts {
	VECTOR(struct count) rows;
	struct spread elapsed; /* nanoseconds; its count is that of the runs */
	/* Of a command that was counted to its end; else they have no values. */
	struct spread user_time;
	struct spread system_time;
	struct spread peak_memory; /* bytes, of its largest process */
};

void counts_deinit(struct counts *counts);
/* Adds one run, with the same rows, to a sum that starts as all zeros. */
MUST_USE struct error *counts_add_run(struct counts *sum, const struct counts *run);

/* What perf shows after the # of a row. */
struct derived_figure {
	const char *unit; /* NULL if there is none */
	double value;
	int decimals;
	bool is_percent;
};

struct derived_figure counts_derive(const struct counts *counts, const struct count *row);
