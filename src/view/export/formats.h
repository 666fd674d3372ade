/* The writers of the formats, and what they share. */
#pragma once

#include "view/export/export.h"

struct export_job {
	const struct profile *profile; /* its samples are in time order */
	const struct analysis *analysis; /* NULL for an imported profile */
	enum export_weight weight;
	struct output *output;
	struct notices *notices;
};

MUST_USE struct error *export_folded(const struct export_job *job);
MUST_USE struct error *export_firefox(const struct export_job *job);
MUST_USE struct error *export_csv(const struct export_job *job);

static inline bool export_has_times(const struct export_job *job)
{
	return job->analysis && job->analysis->recording->has_timestamps;
}

/* How many samples this one stands for: those of an imported profile are its rows. */
static inline uint64_t export_sample_count(const struct export_job *job,
					   const struct profile_sample *sample)
{
	return job->analysis ? !sample->is_only_time
			     : job->profile->rows.items[sample->row].samples;
}

/* Whether the event's samples are to count by their periods, or else as one each. */
bool export_weighs_periods(const struct export_job *job, uint32_t event);

/* A function's name for a format that does not show its object: a nameless one is given with it.
 * It holds until `scratch` is used again, and is NULL when short of memory. */
const char *export_function_name(const struct profile *profile, uint32_t id,
				 struct output *scratch);

/* Writes a name as one frame of a folded stack. */
void export_folded_name(struct output *output, const char *name);
