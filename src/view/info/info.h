/* What a recording is and holds, without a look at any code. */
#pragma once

#include "analysis/file/analysis.h"
#include "base/output.h"

struct event_sum {
	uint64_t samples;
	uint64_t period;
};

struct info {
	const struct analysis *analysis;
	uint64_t samples; /* in the chosen span, as are the events' */
	VECTOR(struct event_sum) events; /* by index */
	VECTOR(const struct image *) execs; /* in time order */
};

MUST_USE struct error *info_init(struct info *info, const struct analysis *analysis);
void info_deinit(struct info *info);

void info_print(const struct info *info, struct output *output);
void info_print_stats(const struct info *info, struct output *output);
void info_print_json(const struct info *info, struct output *output);

/* For the printers. */
const char *info_form_name(enum recording_kind kind);
/* Of a bit of sample_type. NULL if it is unknown. */
const char *info_field_name(unsigned bit);
