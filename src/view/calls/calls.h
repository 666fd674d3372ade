/* Shows paired calls: a table of functions, and on request histograms, the tree and the slowest. */
#pragma once

#include "analysis/weights/calls/summary.h"
#include "base/output.h"

enum calls_order {
	CALLS_BY_TOTAL,
	CALLS_BY_OWN,
	CALLS_BY_COUNT,
	CALLS_BY_MEDIAN,
	CALLS_BY_P99,
	CALLS_BY_MAX,
};

struct calls_view {
	const struct call_summary *summary;
	enum calls_order order;
	bool histograms;
};

MUST_USE struct error *calls_print(const struct calls_view *view, struct output *output);
MUST_USE struct error *calls_print_json(const struct calls_view *view, struct output *output);
