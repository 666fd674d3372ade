/* Pairs the calls and returns in a recording of probes, or of every branch. */
#pragma once

#include "analysis/file/analysis.h"
#include "analysis/weights/calls/summary.h"
#include "profile/filter.h"

struct calls_options {
	/* Of a call's start; symbols and objects are of the function called. */
	struct filter filter;
	bool tree;
	size_t slowest;
};

/* Call summary_deinit() after a failure too. */
MUST_USE struct error *analysis_calls(const struct analysis *analysis,
				      const struct calls_options *options,
				      struct call_summary *summary);
