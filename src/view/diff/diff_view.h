/* A diff as text or JSON. */
#pragma once

#include "base/output.h"
#include "base/percent.h"
#include "profile/diff/runs.h"

struct diff_view {
	const struct diff *diff;
	const char *names[DIFF_SIDES]; /* of the two files, or their patterns */
	const struct runs *runs; /* by side */
	size_t limit; /* the most rows in a table; 0 for all */
	bool colour;
};

MUST_USE struct error *diff_write_text(const struct diff_view *view, struct output *output);
MUST_USE struct error *diff_write_json(const struct diff_view *view, struct output *output);

static inline double diff_share(const struct diff *diff, const struct diff_amounts *amounts,
				enum diff_side side)
{
	return percent_of(amounts->weight[side], diff->total.weight[side]);
}

static inline const char *diff_noise_name(const struct diff *diff)
{
	return diff_has_runs(diff) ? "the spread of the runs" : "sampling noise";
}

static inline size_t diff_view_rows(const struct diff_view *view, size_t count)
{
	return view->limit ? MIN(view->limit, count) : count;
}
