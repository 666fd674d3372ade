/* The live stage's consumer for a file. It encodes the records, and makes the build ids, PART_NAMES
 * and PART_TASKS. What the stage is about to forget, it writes among the records, so that its own
 * memory stays flat. Checkpoints of the rest go there too, in case the file is never finished. */
#pragma once

#include "analysis/live/stage.h"
#include "base/output.h"

/* All but the first three members starts as zeros. It must not move once it is attached. */
struct record_encoder {
	/* Gets whole raw records that lie back to back, in time order. */
	struct error *(*append)(void *context, const void *records, size_t size);
	void *context;
	/* Gets the checkpoints. With NULL there are none, and all parts wait for the end. */
	struct error *(*append_provisional)(void *context, const void *records, size_t size);
	struct name_gatherer *names;
	struct output batch; /* on its way to `append` */
	struct output task_part;
	struct output gaps_part;
	int64_t clock_offset; /* for record_clock_now() */
	uint64_t started;
	uint64_t file_start; /* on the records' clock, for a piece after the first */
	uint64_t last_time; /* of any record so far */
	uint64_t last_checkpoint;
	uint64_t images_saved_until; /* by checkpoints */
	struct clock_anchor anchor; /* the last that the file has */
	uint64_t oversized; /* samples that no record could hold once they were unwound */
	uint64_t thinned; /* add the samples that were left out; the next round stores the count */
};

MUST_USE struct error *record_encoder_attach(struct record_encoder *encoder,
					     struct live_stage *stage);
/* After live_stage_finish(). What it adds to `header` lives as long as the encoder. */
MUST_USE struct error *record_encoder_finish(struct record_encoder *encoder,
					     const struct live_stage *stage,
					     struct recording_header *header,
					     struct notices *notices);
/* Between two rounds: starts anew for a file that begins at `time`. `ended` gets what was gathered
 * for the one before. Hold the symbols for as long as it lives. */
MUST_USE struct error *record_encoder_cut(struct record_encoder *encoder,
					  const struct live_stage *stage, uint64_t time,
					  struct record_encoder *ended);
/* For such an `ended`, on any thread: adds to `header` as record_encoder_finish() does. */
MUST_USE struct error *record_encoder_add_parts(struct record_encoder *ended,
						struct recording_header *header);
/* Call it before the stage is destroyed: a thread of the encoder's uses the stage's objects. */
void record_encoder_deinit(struct record_encoder *encoder);
