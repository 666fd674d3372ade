/* The live stage's consumer that pairs each wake-up with the switch in that follows, and writes
 * PART_WAKEUPS. The samples of the tracepoints never reach the file, so no reader counts them. */
#pragma once

#include "record/events/plan.h"
#include "record/output/encoder.h"
#include "record/source/gaps.h"

struct recent_exit {
	uint64_t time;
	int32_t pid;
	int32_t tid;
	int32_t parent_pid;
};

/* Set the first four members, and leave the rest zero. It must not move once it is attached. */
struct wakeup_writer {
	const struct plan *plan;
	const struct gaps *gaps;
	struct record_encoder *encoder; /* is attached later, so that it sends a round's part on */
	struct live_stage *stage;
	struct map threads; /* by tid */
	struct map own_tids; /* in a pid namespace: by the tid in the first one */
	struct recent_exit exits[2]; /* the last, and the one before */
	struct interner stacks; /* of the part */
	struct output part;
	size_t gaps_written;
	struct gap last_gap; /* as it was written */
};

MUST_USE struct error *wakeup_writer_attach(struct wakeup_writer *writer);
void wakeup_writer_deinit(struct wakeup_writer *writer);
