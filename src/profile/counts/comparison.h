/* How the counts of two commands differ. Runs come in pairs, one of each, taken one after the
 * other, so that what slows the machine for a while slows both. */
#pragma once

#include "profile/counts/counts.h"

enum {
	COMPARISON_CONFIDENCE_PERCENT = 95
};

struct compared_count {
	const char *name;
	const char *unit;
	struct spread sides[2]; /* in that unit; empty if it was not counted */
	struct spread differences; /* within each pair */
};

/* All zeros has no runs. The first two rows are the elapsed time and the peak memory. */
struct comparison {
	VECTOR(struct compared_count) rows;
	uint64_t pairs;
};

void comparison_deinit(struct comparison *comparison);
MUST_USE struct error *comparison_add(struct comparison *comparison, const struct counts pair[2]);

/* In percent of the first command's mean, and so not finite where that is 0. */
struct count_change {
	double percent;
	double margin; /* either way */
	bool is_real; /* the interval leaves out zero */
};

struct count_change comparison_change(const struct compared_count *row);
