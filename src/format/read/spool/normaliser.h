/* Takes records from the kernel in any form, and writes regular ones to a scratch file. Private to
 * src/format. */
#pragma once

#include "format/read/framing.h"
#include "format/read/opening.h"
#include "format/read/spool/stages.h"

struct normaliser {
	struct opening *opening;
	struct segment scratch; /* its fd is -1 until there is something to write */
	struct output batch;
	struct output next_batch;
	bool after_damage;
	struct deferred deferred;
	struct map counter_values;
	struct stamping stamping;
};

/* Whether the events are such that no record may be taken as it stands. */
bool schema_needs_normalising(const struct schema *schema);

void normaliser_init(struct normaliser *normaliser, struct opening *opening);
void normaliser_deinit(struct normaliser *normaliser);

/* Takes FINISHED_ROUND too. */
MUST_USE struct error *normaliser_add(struct normaliser *normaliser, const struct framed *frame);
/* Writes the rest, and changes the events to describe what was written. */
MUST_USE struct error *normaliser_finish(struct normaliser *normaliser);
