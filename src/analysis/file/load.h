/* The profile of a recording, or of what profile/formats/import.h reads, told apart by content. */
#pragma once

#include "analysis/aggregate/aggregate.h"

/* Gives the filtered profile of `options->recording.path`. `*analysis` is NULL unless that is a
 * recording. The caller destroys both; after an error there is neither. */
MUST_USE struct error *load_profile(const struct analysis_options *options,
				    const struct aggregate_options *wanted,
				    struct analysis **analysis, struct profile **profile);

/* The first half of that, for a caller that may not need a recording's profile. It sets one of the
 * two: `*analysis` for a recording, else `*imported`, which is filtered. */
MUST_USE struct error *load_input(const struct analysis_options *options,
				  const struct aggregate_options *wanted,
				  struct analysis **analysis, struct profile **imported);
/* The second half, with the same `options`. It replaces `*analysis` if the recording's index turns
 * out not to fit. The caller destroys that, which after an error may be NULL. */
MUST_USE struct error *load_recorded(const struct analysis_options *options,
				     const struct aggregate_options *wanted,
				     struct analysis **analysis, struct profile **profile);

/* Whether these bytes, or the regular file at `path`, start as a perf.data does. */
bool load_has_magic(const void *bytes, size_t size);
bool load_is_recording(const char *path);
/* Whether it is a regular file of folded stacks with two counts, and so a diff by itself. */
MUST_USE struct error *load_has_two_counts(const char *path, bool *has);
/* For an output that is no recording: an error if it would replace one. */
MUST_USE struct error *load_refuse_overwriting(const char *path);
