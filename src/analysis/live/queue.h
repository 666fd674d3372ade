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
/* Sorts the records, those of equal time in the order of their arrival, and tells how many of them
 * are no later than `time`. */
MUST_USE struct error *record_queue_sort(struct record_queue *queue, uint64_t time, size_t *due);
/* Lets go of the first `count`. */
void record_queue_pop(struct record_queue *queue, size_t count);
void record_queue_deinit(struct record_queue *queue);

/* A sample is read from its end, and then hop by hop up its copy of the stack. Another thread wrote
 * it, so each hop would wait for memory. Without `with_stack` it fetches only what lies before. */
void queued_record_prefetch(const struct queued_record *record, bool with_stack);
