/* Makes one list of the rows of several tallies, in which equal rows are added up. */
#pragma once

#include "analysis/aggregate/tally.h"

struct row_source {
	struct tally *tally; /* its rows are used up */
	uint32_t *numbers; /* by row: given its row_hash(), and set to its index in the result */
};

/* The rows come in the order of their first samples, whatever the number of sources or threads. */
MUST_USE struct error *rows_merge(const struct row_source *sources, unsigned count,
				  unsigned threads, struct profile_rows *rows);
