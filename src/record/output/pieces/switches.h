/* Remembers what each thread is doing, from the records of its context switches. A new piece gets
 * that, so that a wait which began in an earlier one has its stack and its kind. All zeros is
 * ready.
 */
#pragma once

#include "record/output/names.h"

struct last_switches {
	struct map threads; /* by tid */
};

/* Takes whole raw records in time order, as the file has them. */
MUST_USE struct error *last_switches_note(struct last_switches *switches,
					  const struct schema *schema, const void *records,
					  size_t size);
/* Appends the records for a piece's `carried`, dated `time`, and gives their stacks to `names`. */
MUST_USE struct error *last_switches_carry(struct last_switches *switches,
					   const struct schema *schema, const struct model *model,
					   uint64_t time, struct name_gatherer *names,
					   struct output *output);
void last_switches_deinit(struct last_switches *switches);
