/* Every sample in time order, in the text of `perf script`. */
#pragma once

#include <time.h>

#include "analysis/file/analysis.h"
#include "base/output.h"
#include "profile/filter.h"
#include "view/script/fields.h"

enum {
	SCRIPT_DEFAULT_MAX_STACK = 127
};

enum script_inlines {
	SCRIPT_INLINES_UNWOUND, /* as perf: only in stacks that the reader unwinds */
	SCRIPT_INLINES_ALL,
	SCRIPT_INLINES_NONE,
};

struct script_options {
	struct field_choice fields;
	struct filter filter;
	enum script_inlines inlines;
	uint64_t max_stack;
	bool hide_stacks;
	bool full_source_path;
	bool nanoseconds;
	bool relative_time; /* since the first line */
	bool delta_time; /* since the previous line */
	bool task_events;
	bool mmap_events;
	bool switch_events;
	bool lost_events;
};

struct script_counts {
	uint64_t samples;
	uint64_t cut_stacks; /* deeper than `max_stack` */
};

MUST_USE struct error *script_print(const struct analysis *analysis,
				    const struct script_options *options, struct output *output,
				    struct script_counts *printed);

/* What a recording says of itself, as the comment lines of perf's --header. `captured` may
 * be 0. */
void script_print_header(const struct recording *recording, time_t captured, struct output *output);
