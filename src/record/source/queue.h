/* Carries drained records from the threads that must never wait to the one that may be slow.
 * Batches leave in the order of their arrival, and none is dropped. */
#pragma once

#include <pthread.h>

#include "base/error.h"

/* Whole records from one ring, back to back. Release it with free(). */
struct batch {
	struct batch *next;
	int cpu;
	bool has_exec;
	bool has_exit;
	bool has_sideband; /* a name or a mapping, whose process must be looked at while it lives */
	int more_tasks; /* its forks, less its exits */
	bool has_loss;
	uint32_t thinned; /* samples that were left out, and whose weight others carry */
	uint32_t thinning_factor; /* the highest that any of its samples got; 0 for none */
	bool was_full; /* its ring, so nearly that what came next may have been lost */
	uint64_t taken_at; /* from then on the ring had room */
	bool ends_round; /* with it, every ring has been drained once more */
	uint64_t round_start; /* if so: when that round began */
	size_t size;
	size_t still_size; /* if not 0, the bytes are one struct still, and `size` is 0 */
	_Alignas(uint64_t) uint8_t bytes[];
};

MUST_USE struct batch *batch_create(size_t size);

struct queue {
	pthread_mutex_t mutex;
	pthread_cond_t changed;
	struct batch *first;
	struct batch *last;
	size_t bytes;
	size_t limit;
	bool was_full;
	bool is_flowing; /* until then, batches only gather */
	bool is_closed;
	_Atomic bool wants_each_round; /* set by the reader */
};

void queue_init(struct queue *queue, size_t limit);
void queue_deinit(struct queue *queue);

size_t queue_bytes(struct queue *queue);
/* Without room, leave the records in the ring, where the kernel counts what is lost. */
bool queue_has_room(struct queue *queue);
/* Takes over `batch`. Neither wakes the reader: call queue_announce() after a few. */
void queue_push(struct queue *queue, struct batch *batch);
void queue_end_round(struct queue *queue, uint64_t round_start);
void queue_announce(struct queue *queue);
/* Whether the reader should hear of what has come at once, whatever it is. */
bool queue_is_urgent(struct queue *queue);

/* For the reader, or before the flow starts: the batch after `batch`, or the first after NULL,
 * without taking it. */
const struct batch *queue_peek(struct queue *queue, const struct batch *batch);
void queue_start_flow(struct queue *queue);
/* Nothing more will come. */
void queue_close(struct queue *queue);
/* Waits for batches, and gives them as a list, up to the end of a round at most. NULL once the
 * queue is closed and either empty or never started. */
struct batch *queue_take_round(struct queue *queue);
