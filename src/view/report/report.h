/* Where the weight of a profile lies: a summary, perf's tables and call graphs, or JSON. */
#pragma once

#include "analysis/aggregate/aggregate.h"
#include "profile/doubt.h"
#include "profile/table/table.h"
#include "view/report/graph_options.h"

enum report_choice {
	REPORT_DEFAULT,
	REPORT_YES,
	REPORT_NO,
};

/* Start from REPORT_DEFAULTS. */
struct report_options {
	struct filter filter;
	enum report_choice inlines;
	uint32_t max_stack; /* 0 for all */
	bool full_source_path;
	bool json;
	const char *callers; /* answer only who calls this function */
	const char *callees; /* or only what it calls */
	bool whole_names;
	unsigned line_width; /* of the summary; 0 for any */
	unsigned threads;
	bool counts_cut_stacks; /* read stacks for the notes on doubt, even if none is shown */

	/* For the summary alone, as text or as JSON. */
	enum sort_key group_by;
	bool by_line;
	uint64_t limit; /* of rows; 0 for all */

	/* Any of the rest asks for perf's text in place of the summary. */
	bool perf_table; /* asks for nothing else */
	struct sort_keys sort;
	struct sort_keys fields;
	enum report_choice children;
	struct graph_options graph;
	bool has_percent_limit;
	double percent_limit;
	const char *separator;
	bool show_samples;
	bool show_period;
	bool relative; /* shares are of what the filter lets through */
	bool hide_unresolved;
	bool quiet;
	bool branches;
};

#define REPORT_ONE_SCREEN UINT64_MAX
#define REPORT_DEFAULTS \
	((struct report_options){ .limit = REPORT_ONE_SCREEN, .graph = GRAPH_DEFAULTS })

struct report {
	const struct report_options *options;
	const struct profile *profile;
	const struct analysis *analysis; /* NULL if the profile is not from a recording */
	const struct doubts *doubts;
};

/* The one function that the report is about, or NULL. */
static inline const char *report_subject(const struct report_options *options)
{
	return options->callers ?: options->callees;
}

/* Refuses options that do not go together. */
MUST_USE struct error *report_check(const struct report_options *options);
/* Chooses as perf does what the options leave open. `recording` may be NULL. */
void report_take_perf_defaults(struct report_options *options, const struct recording *recording,
			       bool may_count_branches);
bool report_is_summary(const struct report_options *options);
/* Whether its profile should go through profile_shorten_names(). */
bool report_shortens_names(const struct report_options *options);
/* Whether any option for the summary alone was given. */
bool report_shapes_summary(const struct report_options *options);
/* The least that the profile must hold. */
struct aggregate_options report_needs(const struct report_options *options);

MUST_USE struct error *report_print(const struct report *report, struct output *output);
