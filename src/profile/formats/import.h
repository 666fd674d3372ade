/* Reads other tools' profiles: pprof, folded stacks and the text of perf script, gzipped or not,
 * known by their content. */
#pragma once

#include "profile/filter.h"

/* Of folded stacks with two counts on each line, as difffolded.pl writes them. */
enum count_column {
	COLUMN_UNCHOSEN, /* the second, with a notice */
	COLUMN_BEFORE,
	COLUMN_AFTER,
};

/* The switches mean what they do for a recording: what is not wanted is left out. */
struct import_options {
	struct filter filter;
	bool stacks;
	bool inlines;
	bool lines;
	uint32_t max_depth; /* 0 for all */
	enum count_column column;
};

struct import_input {
	const char *name; /* for messages */
	const void *head; /* what was read of it already */
	size_t head_size;
	int fd; /* the rest, or -1 if there is none */
};

MUST_USE struct error *import_profile(const struct import_input *input,
				      const struct import_options *options,
				      struct profile **profile);
/* Whether it is folded stacks with two counts. Reads only its start. */
MUST_USE struct error *import_has_two_counts(const struct import_input *input, bool *has);
/* Fractions give each file of folded stacks a unit of its own. This brings both to the finer one,
 * and leaves any other profiles alone. */
MUST_USE struct error *import_share_unit(struct profile *a, struct profile *b);
