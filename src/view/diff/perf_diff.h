/* The table of `perf diff`: each row's share of a baseline, and its change in the other files. */
#pragma once

#include "analysis/aggregate/aggregate.h"
#include "base/output.h"
#include "profile/sort_keys.h"

enum {
	PERF_DIFF_FILES_MAX = 16
};

enum perf_diff_compute {
	PERF_DIFF_DELTA_ABS, /* the change of the share, with the largest first whatever its sign */
	PERF_DIFF_DELTA,
	PERF_DIFF_RATIO, /* of the weights */
	PERF_DIFF_WEIGHTED, /* the difference of the weights, each times its factor */
};

struct perf_diff_options {
	struct sort_keys keys; /* of labels and frames */
	enum perf_diff_compute compute;
	uint64_t baseline_factor;
	uint64_t other_factor;
	uint64_t order; /* the index of the file whose column orders the rows */
	const char *separator; /* may be NULL */
	bool baseline_only;
	bool periods;
	bool quiet;
};

struct perf_diff_file {
	const char *name;
	const struct profile *profile;
};

struct aggregate_options perf_diff_needs(const struct perf_diff_options *options,
					 const struct filter *filter);

/* The first file is the baseline. Rows are matched by their text. */
MUST_USE struct error *perf_diff_print(const struct perf_diff_file *files, size_t count,
				       const struct perf_diff_options *options,
				       struct output *output);
