/* A recording's PART_MISSED, checked. Each event is one of the schema's, and is there once. */
#pragma once

#include "format/parts/missed.h"
#include "format/recording.h"

/* All zeros: nothing is known to be missed. */
struct missed {
	VECTOR(struct missed_event) events;
	VECTOR(struct missed_task) tasks;
	/* By `first`. Each is settled no earlier than it ends, or than the one before it. */
	VECTOR(struct gap) gaps;
};

MUST_USE struct error *missed_load(struct missed *missed, const struct recording *recording,
				   struct notices *notices);
void missed_deinit(struct missed *missed);

/* Whether a record was lost before `time`, and the tasks had not yet been read again. */
bool missed_is_in_doubt(const struct missed *missed, uint64_t time);
