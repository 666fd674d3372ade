/* A profile in the formats that other tools read. Equal inputs give equal bytes. */
#pragma once

#include "analysis/aggregate/aggregate.h"
#include "base/output.h"

enum export_format {
	EXPORT_NONE,
	EXPORT_FOLDED,
	EXPORT_PPROF,
	EXPORT_FIREFOX,
	EXPORT_CSV,
};

/* What a sample counts for, in the formats that have one number. */
enum export_weight {
	EXPORT_WEIGHT_AUTO, /* samples for a clock, or if all have one period */
	EXPORT_WEIGHT_SAMPLES,
	EXPORT_WEIGHT_PERIOD,
};

struct export_options {
	enum export_format format;
	enum export_weight weight;
	bool gzip; /* pprof always is */
};

/* Both end with NULL. */
extern const char *const export_format_names[];
extern const char *const export_weight_names[];

/* By its ending, not counting ".gz". EXPORT_NONE if that tells nothing. */
enum export_format export_format_of_path(const char *path);

/* What the format needs of a profile. The caller adds the filter, and may change `inlines`. */
struct aggregate_options export_needs(enum export_format format);

/* `analysis` is the profile's, or NULL for an imported one. Sorts the profile's samples, and adds
 * to `notices` what the file cannot say for itself. */
MUST_USE struct error *export_write(struct profile *profile, const struct analysis *analysis,
				    const struct export_options *options, struct output *output,
				    struct notices *notices);
