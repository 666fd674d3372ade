/* Names each distinct place once, and puts its frames into a profile. */
#pragma once

#include "analysis/aggregate/tally.h"
#include "base/progress.h"

/* A place's frames, innermost first, lie at `first` in the vector of frames. */
struct named_place {
	struct place place;
	uint32_t first;
	uint32_t count;
};

struct naming {
	VECTOR(struct named_place) places; /* each once, in the order of compare_places() */
	VECTOR(uint32_t) frames;
};

/* An order that does not depend on which thread met what first. */
int compare_places(const struct place *a, const struct place *b);

/* Sets `first` and `count` of each place. */
MUST_USE struct error *naming_run(struct naming *naming, const struct aggregate_options *options,
				  unsigned threads, const struct progress *progress,
				  struct profile *profile);
