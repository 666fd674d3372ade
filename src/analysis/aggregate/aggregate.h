/* Turns samples into a profile, working once for each distinct stack and location.
 * The result is the same for any number of threads. */
#pragma once

#include "analysis/file/analysis.h"
#include "analysis/resolve/frames.h"
#include "analysis/resolve/resolver.h"
#include "profile/formats/import.h"

/* Ask only for what the view needs. */
struct aggregate_options {
	struct filter filter;
	bool stacks; /* else the owner alone */
	bool inlines;
	bool lines;
	/* Offsets within named functions do not matter, unless `inlines`, `lines` or the filter
	 * needs them: each such frame is at its function's start. Far fewer rows then differ. */
	bool by_function;
	bool by_cpu;
	bool by_trace; /* only in a recording */
	bool by_waker; /* likewise */
	bool no_names; /* only labels matter: every row gets the same nameless frame */
	bool perf_names; /* for perf's text: its choice of alias, and nothing added to namesakes */
	bool declarations; /* of all functions, if the recording stores them: else of namesakes */
	bool only_samples; /* leaves out what was counted, and not sampled */
	bool keep_samples; /* fill `profile.samples` */
	uint32_t slices; /* split the time into this many; 0 for none */
	uint32_t max_depth; /* 0 for all */
	enum count_column column; /* only in folded stacks */
};

/* What location_frames() is asked for. */
static inline unsigned aggregate_frames_flags(const struct aggregate_options *options)
{
	return (options->inlines ? FRAMES_INLINES : 0) | (options->lines ? FRAMES_LINES : 0) |
	       (options->perf_names ? FRAMES_PERF_NAMES : 0) | FRAMES_BOUNDS;
}

MUST_USE struct error *analysis_profile(const struct analysis *analysis,
					const struct aggregate_options *options,
					struct profile **profile);

/* The same for samples that come one by one, as from live rings. For one thread. */
struct aggregator;

MUST_USE struct error *aggregator_create(const struct schema *schema,
					 const struct aggregate_options *options,
					 struct aggregator **aggregator);
void aggregator_destroy(struct aggregator *aggregator);
DEFINE_AUTO(aggregator);

/* `resolved` has been through resolver_stack(), if stacks were asked for. */
MUST_USE struct error *aggregator_add(struct aggregator *aggregator,
				      const struct resolved_sample *resolved);
/* The same for a span of a thread's time, which weighs other than its sample's period. */
struct tally_weight;
MUST_USE struct error *aggregator_add_weight(struct aggregator *aggregator,
					     const struct resolved_sample *resolved,
					     const struct tally_weight *weight);
/* Names what was added, and can then only be destroyed. Call it before the model retires. */
MUST_USE struct error *aggregator_finish(struct aggregator *aggregator, struct profile **profile);
