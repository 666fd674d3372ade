/* A public recording is an analysis, with the totals of the span that was asked for. */
#pragma once

#include "analysis/file/selection.h"
#include "perfline/recording.h"

/* Both times are 0 if there are no samples. */
struct sample_totals {
	uint64_t count;
	uint64_t first_time;
	uint64_t last_time;
};

struct perfline_recording {
	struct analysis *analysis;
	struct selection span; /* has no filter but that of the options' since and until */
	struct sample_totals samples;
};

static inline const struct analysis *analysis_of(const struct perfline_recording *recording)
{
	return recording->analysis;
}
