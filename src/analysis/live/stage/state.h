/* The inside of a live stage, for the files that take its records and samples and forget its dead.
 * Only the stage's own thread touches it. */
#pragma once

#include "analysis/live/arguments.h"
#include "analysis/live/chains.h"
#include "analysis/live/clock.h"
#include "analysis/live/queue.h"
#include "analysis/live/runtimes/runtimes.h"
#include "analysis/live/shared_memory.h"
#include "analysis/live/stage.h"
#include "analysis/live/stamps.h"
#include "analysis/live/still.h"
#include "analysis/live/sweep.h"
#include "analysis/live/titles.h"
#include "analysis/live/walks.h"

/* Returns from the caller with the first error that a consumer's `hook` gives. */
#define TELL_CONSUMERS(stage, hook, ...)               \
	vector_for_each(consumer, &(stage)->consumers) \
	TRY(consumer->hook ? consumer->hook(consumer->context, __VA_ARGS__) : NULL)

struct live_totals {
	uint64_t samples;
	uint64_t stack_ends[STACK_END_COUNT];
	/* Records that were handed on unread, or dropped if they were samples. */
	uint64_t malformed;
};

struct live_stage {
	struct live_stage_options options;
	VECTOR(struct live_consumer) consumers;
	struct model model;
	struct resolver *resolver;
	struct record_queue queue;
	struct map stills; /* by the position of the record that holds each one's place in it */
	struct argument_reader arguments;
	struct title_reader titles;
	struct chain_maker chains;
	struct early_walks walks;
	struct runtimes runtimes;
	struct stamper stamper;
	struct sweeper sweeper;
	struct memory_sharers sharers;
	struct live_totals totals;
	struct live_hook hook;
	int64_t clock_offset; /* for record_clock_now(stage->clock_offset) */
	uint64_t dropped;
	uint64_t first_exec;
	bool saw_clock;
	uint64_t watermark; /* no record up to this time is still in a ring, once the round ends */
	uint64_t model_time;
	uint64_t retired_at;
	size_t changes; /* of the model, since it was last retired */
	size_t unsettled; /* the changes before that, of which the last may have left their dead */
	uint64_t quiet_time; /* the model's time, since the clock's `quiet_since` */
	uint64_t quiet_since;
	uint32_t copy_size;
	bool dates_maps;
};

/* Does what cannot wait for the record's turn, since its process may be gone by then. */
MUST_USE struct error *stage_note_arrival(void *context, const struct raw_record *raw);
MUST_USE struct error *stage_take_record(struct live_stage *stage, const struct raw_record *raw);
/* Takes a change of the model that the kernel has not told of. */
MUST_USE struct error *stage_make_up_record(struct live_stage *stage, struct record *record);

MUST_USE struct error *stage_take_sample(struct live_stage *stage, const struct raw_record *raw);
MUST_USE struct error *stage_take_still(struct live_stage *stage, const struct still *still);

/* Closes the files that no process maps any more. No record up to `safe` is still to come. */
MUST_USE struct error *stage_let_go(struct live_stage *stage, uint64_t safe);
/* Forgets the dead, if enough has changed. */
MUST_USE struct error *stage_retire(struct live_stage *stage);
