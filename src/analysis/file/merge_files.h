/* Adds many files to a merge, several at a time, and holds only those in memory. */
#pragma once

#include "analysis/file/analysis.h"
#include "profile/filter.h"
#include "profile/merge/merge.h"

struct merge_files_options {
	const char *const *paths; /* files, and folders to search */
	size_t path_count;
	const char *output; /* left out where a search finds it; may be NULL */
	struct analysis_options analysis; /* but for its path */
	struct filter filter;
	/* Hears of each file that is skipped: from any thread, but never from two at once. */
	void (*skipped)(void *context, const char *path, const struct error *cause);
	void *context;
};

struct merge_files_result {
	size_t merged;
	size_t skipped;
	size_t outside_span; /* told of as skipped, and no fault */
	bool skipped_output; /* the output is among the inputs, and could not be read */
};

/* A file that is foreign, damaged or unreadable is skipped whole, and is no error. */
MUST_USE struct error *merge_files(struct merge *merge, const struct merge_files_options *options,
				   struct merge_files_result *result);
