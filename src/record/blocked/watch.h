/* A consumer of the live stage that looks after threads which stay blocked. When the sampling
 * begins it has the sleepers read. Of each long wait for a mutex it finds the owner, and writes
 * that among the records at once, since a program that hangs is often killed. */
#pragma once

#include "record/blocked/mutex.h"
#include "record/blocked/sleepers.h"
#include "record/output/encoder.h"

/* Start with all zeros but the first three fields. It must not move once it is attached. */
struct blocked_watch {
	const struct plan *plan;
	struct sleepers *sleepers; /* may be NULL */
	struct record_encoder *encoder; /* takes the owners, if it has a file to write to */
	_Atomic uint64_t sampling_since; /* set by any thread; 0 until the sampling begins */
	bool has_begun;
	uint64_t last_look;
	struct map blocked; /* from a pid and tid to the start of a wait not yet looked at */
	struct mutex_finder finder;
	struct map told; /* the deadlocks, by pid and lowest tid */
	struct notices notices; /* of those */
};

/* Call it before the encoder is attached. */
MUST_USE struct error *blocked_watch_attach(struct blocked_watch *watch, struct live_stage *stage);
void blocked_watch_deinit(struct blocked_watch *watch);
