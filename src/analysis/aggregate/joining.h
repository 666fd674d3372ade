/* Joins tallies into a profile whose ids and order do not depend on how the work was shared. */
#pragma once

#include "analysis/aggregate/tally.h"
#include "base/progress.h"

/* Takes the tallies' stacks. `profile` has its events, with the ids of the schema, and no more. */
MUST_USE struct error *tallies_join(struct tally *tallies, unsigned count, unsigned threads,
				    const struct progress *progress, struct profile *profile);
