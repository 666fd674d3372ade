/* The live stage's consumer for a file. It encodes the records, and makes the build ids, PART_NAMES
 * and PART_TASKS. It saves what those need before the stage forgets it, so they come out the same
 * whenever the stage retires. */
#pragma once

#include "analysis/live/stage.h"
#include "base/output.h"

/* All but `append` and `context` starts as zeros. It must not move once it is attached. */
struct record_encoder {
	/* Gets whole raw records that lie back to back, in time order. */
	struct error *(*append)(void *context, const void *records, size_t size);
	void *context;
	struct name_gatherer *names;
	struct output batch; /* on its way to `append` */
	struct output task_part;
	struct output gaps_part;
	uint64_t started;
	uint64_t oversized; /* samples that no record could hold once they were unwound */
};

MUST_USE struct error *record_encoder_attach(struct record_encoder *encoder,
					     struct live_stage *stage);
/* After live_stage_finish(). What it adds to `header` lives as long as the encoder. */
MUST_USE struct error *record_encoder_finish(struct record_encoder *encoder,
					     const struct live_stage *stage,
					     struct recording_header *header,
					     struct notices *notices);
/* Call it before the stage is destroyed: a thread of the encoder's uses the stage's objects. */
void record_encoder_deinit(struct record_encoder *encoder);
