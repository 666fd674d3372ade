/* Adds pieces, oldest first, to a recording that has the events and the header of the newest. Its
 * times only rise: a later boot's are moved behind the earlier ones. For this folder only. */
#pragma once

#include "base/containers/interner.h"
#include "format/pieces/listing.h"
#include "format/read/opening.h"

/* Start it as { opening }. */
struct joining {
	struct opening *opening;
	uint64_t last_number;
	uint64_t time_shift;
	size_t kept_open;
	struct interner paths; /* of build ids, by index in the header */
};

void joining_deinit(struct joining *joining);

/* Whether one schema can read the records of both. */
bool pieces_have_same_events(const struct recording *a, const struct recording *b);
/* Takes what it needs from `piece`, which is then only fit to be destroyed. */
MUST_USE struct error *joining_add(struct joining *joining, const struct listed_piece *listed,
				   struct recording *piece);
/* After at least one piece. */
MUST_USE struct error *joining_finish(struct joining *joining);
