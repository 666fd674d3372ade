/* Names each distinct location once, and puts its frames into a profile. */
#pragma once

#include "analysis/aggregate/tally.h"
#include "base/progress.h"

/* A location's frames, innermost first, lie at `first` in the vector of frames. */
struct named_location {
	struct stack_location where;
	uint32_t first;
	uint32_t count;
};

struct naming {
	VECTOR(struct named_location)
	locations; /* each once, by object and then by offset */
	VECTOR(uint32_t) frames;
};

enum code_kind kind_of_code(const struct object *object);

/* Sets `first` and `count` of each location. */
MUST_USE struct error *naming_run(struct naming *naming, const struct aggregate_options *options,
				  unsigned threads, const struct progress *progress,
				  struct profile *profile);
