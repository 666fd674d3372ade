/* Sets what each task of the command used beside what was sampled of it, for PART_MISSED. An
 * account is kept only while its task lives, and for a second after. */
#pragma once

#include "analysis/live/stage.h"
#include "format/parts/missed.h"
#include "record/source/counters.h"

/* All zeros is one that counts nothing. */
struct accounts {
	VECTOR(struct event_accounts) events;
	pid_t command;
	uint64_t cpu_time; /* the command's by its rusage, or 0; only the finish reads it */
	uint64_t now; /* of the latest record */
	uint64_t last_closing;
};

/* Makes it a consumer of the stage. `counters` must outlive it, and it must not move. */
MUST_USE struct error *accounts_attach(struct accounts *accounts, struct counters *counters,
				       pid_t command, struct live_stage *stage);
/* After the stage has finished: appends the entries of each event that missed a share worth
 * telling, and tells of it. */
MUST_USE struct error *accounts_finish(struct accounts *accounts, enum missed_cause cause,
				       struct output *part, struct notices *notices);
void accounts_deinit(struct accounts *accounts);
