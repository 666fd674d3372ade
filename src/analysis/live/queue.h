/* Holds records from several rings until it is safe to hand them on in time order. A block lives
 * until its last record has gone. All zeros is an empty queue. */
#pragma once

#include "analysis/live/stage.h"

struct held_block;

struct queued_record {
	uint64_t time;
	struct raw_record raw;
	struct held_block *block;
};

struct record_queue {
	VECTOR(struct queued_record) records;
	uint64_t position; /* the bytes taken so far */
	uint64_t latest; /* the time of the latest record taken */
};

typedef struct error *record_visitor(void *context, const struct raw_record *raw);

/* Takes over `block`, also on failure, and shows `arrived` each record that is no sample. */
MUST_USE struct error *record_queue_push(struct record_queue *queue, const struct schema *schema,
					 const struct live_block *block, record_visitor *arrived,
					 void *context);
/* Hands on the records up to `time`, those of equal time in the order of their arrival. */
MUST_USE struct error *record_queue_release(struct record_queue *queue, uint64_t time,
					    record_visitor *visit, void *context);
void record_queue_deinit(struct record_queue *queue);
