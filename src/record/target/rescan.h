/* After a loss, reads the live tasks again from /proc, and makes a record of each thing in which
 * they differ from the model. That is done as the model reaches the end of the gap. /proc is ahead
 * of it by then, so where anything differed, the time up to the reading stays in doubt.
 *
 * A task whose birth was lost is read when it first turns up, so none is read that is no target. */
#pragma once

#include "analysis/live/stage.h"
#include "record/events/plan.h"
#include "record/source/gaps.h"

/* Start with all zeros but the first four fields. It must not move. */
struct rescan {
	const struct plan *plan;
	const struct schema *schema;
	struct live_stage *stage;
	struct queue *queue;
	struct gaps gaps;
	bool has_begun;
	VECTOR(uint64_t) due; /* ends of gaps that the model has not reached */
	uint64_t next_due; /* the earliest of them */
	uint64_t not_before; /* by the clock */
	VECTOR(struct rescan_pass) passes;
	VECTOR(struct when) departed; /* tasks that /proc no longer had, by time */
	struct map tried; /* tids that have turned up unannounced since the last pass */
	struct map execs; /* from a pid to the time of its latest exec */
};

/* Call it with each batch from a ring, before the stage gets it. */
MUST_USE struct error *rescan_note(struct rescan *rescan, const struct batch *batch);
/* Appends the gaps as entries of PART_MISSED. */
void rescan_encode_gaps(const struct rescan *rescan, struct output *part);
void rescan_deinit(struct rescan *rescan);
