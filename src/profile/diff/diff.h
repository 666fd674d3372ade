/* How much each function grew or shrank between two profiles, and whether sampling explains it. */
#pragma once

#include "profile/filter.h"
#include "profile/sort_keys.h"

enum diff_side {
	DIFF_BEFORE,
	DIFF_AFTER,
	DIFF_SIDES,
};

/* A change is noise unless it is larger than this many standard deviations. A table has hundreds of
 * rows, and at two deviations every twentieth would stand out by chance. */
enum {
	DIFF_NOISE_DEVIATIONS = 3
};

/* With several runs, how often in a hundred comparisons a program may seem slower than itself. */
#define DIFF_CHANCE_PERCENT 1.0

/* Of several runs, the weights are means and the samples are sums. */
struct diff_amounts {
	uint64_t weight[DIFF_SIDES];
	uint64_t samples[DIFF_SIDES];
	double variance; /* of the difference */
	/* Where that is the spread of several runs: its degrees of freedom, and how many standard
	 * deviations are then noise. Else 0. */
	double degrees;
	double deviations;
	uint64_t runnable[DIFF_SIDES]; /* the part of the weight spent waiting for a CPU */
};

struct diff_row {
	const char *group; /* NULL without groups */
	const char *name;
	const char *object; /* the newest that was seen to hold it */
	struct diff_amounts amounts;
	bool is_named; /* by the options */
	const char *short_name; /* for people to read; `name` if the options ask for whole names */
};

struct diff_options {
	enum sort_key group_by;
	bool children; /* count a function's callees too */
	/* With `children`: only these functions have rows, and only their stacks count. A filter on
	 * the profiles would go by the function that runs, and lose the callees. */
	const char *only;
	const char *named; /* marks the rows of these functions; may be NULL */
	bool skips_runnable;
	bool whole_names;
	/* 0 for one. A label's `slice` then tells its run: see runs.h. */
	uint32_t runs[DIFF_SIDES];
};

/* It points into both profiles. */
struct diff {
	const struct profile *profiles[DIFF_SIDES];
	uint32_t events[DIFF_SIDES];
	struct diff_options options;
	struct diff_amounts total;
	uint64_t outliers[DIFF_SIDES]; /* the total of a run that the means leave out, or 0 */
	/* Real changes first, and in both parts the largest first. */
	VECTOR(struct diff_row) rows;
	VECTOR(struct diff_row) groups; /* their totals, without `name` or `object` */
	/* By function: the name under which it is matched, from `names`. */
	const char **function_names[DIFF_SIDES];
	struct interner names;
};

/* Refuses profiles that have no event in common. Call diff_deinit() after a failure too. */
MUST_USE struct error *diff_init(struct diff *diff, const struct profile *before,
				 const struct profile *after, const struct diff_options *options);
void diff_deinit(struct diff *diff);

static inline bool diff_has_runs(const struct diff *diff)
{
	return diff->options.runs[DIFF_BEFORE] > 1 || diff->options.runs[DIFF_AFTER] > 1;
}

static inline const struct profile_event *diff_event(const struct diff *diff)
{
	return &diff->profiles[DIFF_AFTER]->events.items[diff->events[DIFF_AFTER]];
}

/* Whether `options.only` lets the function, of either profile, have a row. */
bool diff_has_row(const struct diff *diff, const struct profile *profile,
		  const struct profile_function *function);

void diff_amounts_add(struct diff_amounts *amounts, enum diff_side side,
		      const struct profile_row *row, enum activity activity, double sample_weight);
/* The mean weight of the event's samples, by which rows without any are judged. Infinite if there
 * are none at all, unless the time was counted. */
double diff_sample_weight(const struct profile *profile, uint32_t event);
double diff_change(const struct diff_amounts *amounts);
/* Of the weight before: infinite for what is new. */
double diff_change_percent(const struct diff_amounts *amounts);
/* The largest change that sampling alone would explain. */
double diff_noise(const struct diff_amounts *amounts);
bool diff_is_noise(const struct diff_amounts *amounts);

/* Sets `function_names`. A function's is the same after a rebuild, whatever clones the compiler
 * made of it and wherever its lines moved. Namesakes within one profile get different ones. */
MUST_USE struct error *diff_name_functions(struct diff *diff);
/* Sets each row's `short_name`. */
MUST_USE struct error *diff_shorten_names(struct diff *diff);
/* How much of a name or a symbol stays the same after a rebuild. */
size_t diff_stable_length(const char *name);
