/* Makes the records of one piece fit a recording of many. Each piece begins with a preamble, of
 * time 0, that tells of the tasks that were running. The clock starts anew with each boot, and the
 * ids of events with each recorder. For format/ only. */
#pragma once

#include "format/read/opening.h"

/* All zeros changes nothing. */
struct rebasing {
	uint64_t time_shift;
	bool drops_preamble; /* the piece before has told all of it */
	uint64_t preamble_time;
	struct map ids; /* those of the piece that another has for a different event: the new one */
	const char *name; /* to open it by, if its extents have no descriptor */
};

static inline uint64_t rebased_time(const struct rebasing *rebasing, uint64_t time)
{
	return time ? saturating_add(time, rebasing->time_shift) : rebasing->preamble_time;
}

/* Changes whole, aligned records in place, and gives the size that is left. `schema` is the joined
 * recording's. */
size_t rebase_records(const struct rebasing *rebasing, const struct schema *schema,
		      uint8_t *records, size_t size);
