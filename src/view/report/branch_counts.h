/* How often each branch was taken, from the branch stacks of a recording's samples. */
#pragma once

#include "analysis/file/analysis.h"
#include "profile/filter.h"
#include "profile/sort_keys.h"

/* A branch's value in one column. Only the keys of that column are set. */
struct branch_value {
	int64_t rank; /* orders before the text */
	const char *text; /* NULL for a symbol without a name */
	uint64_t offset; /* of a symbol */
	char level;
	const struct object *object; /* of a symbol */
};

struct branch_count {
	uint32_t event; /* in the schema */
	uint64_t count;
	const struct branch_value *values; /* one for each of the keys */
};

struct branch_counts {
	struct sort_keys keys;
	VECTOR(struct branch_count) rows; /* by event, the most frequent first */
	uint64_t *unfiltered; /* by event */
	struct interner texts;
	struct interner values;
};

/* Takes the keys among `columns`. Call branch_counts_deinit() after a failure too. */
MUST_USE struct error *branch_counts_init(struct branch_counts *counts,
					  const struct analysis *analysis,
					  const struct filter *filter,
					  const struct sort_keys *columns);
void branch_counts_deinit(struct branch_counts *counts);
