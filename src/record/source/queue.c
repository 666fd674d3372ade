#include "record/source/queue.h"

#include <stdlib.h>

#include "base/workers.h"

/* More than this would leave the processor's cache before it is read. */
#define URGENT_BYTES (2 * MIB)

struct batch *batch_create(size_t size)
{
	struct batch *batch = malloc(sizeof(*batch) + size);

	if (batch)
		*batch = (struct batch){ .size = size };
	return batch;
}

void queue_init(struct queue *queue, size_t limit)
{
	*queue = (struct queue){
		.mutex = PTHREAD_MUTEX_INITIALIZER,
		.changed = PTHREAD_COND_INITIALIZER,
		.limit = limit,
	};
}

void queue_deinit(struct queue *queue)
{
	while (queue->first) {
		struct batch *batch = queue->first;

		queue->first = batch->next;
		free(batch);
	}
	pthread_cond_destroy(&queue->changed);
	pthread_mutex_destroy(&queue->mutex);
}

size_t queue_bytes(struct queue *queue)
{
	LOCKED(&queue->mutex);
	return queue->bytes;
}

bool queue_has_room(struct queue *queue)
{
	LOCKED(&queue->mutex);
	queue->was_full |= queue->bytes >= queue->limit;
	return queue->bytes < queue->limit;
}

static void append(struct queue *queue, struct batch *batch)
{
	*(queue->last ? &queue->last->next : &queue->first) = batch;
	queue->last = batch;
	queue->bytes += sizeof(*batch) + batch->size + batch->still_size;
}

void queue_push(struct queue *queue, struct batch *batch)
{
	LOCKED(&queue->mutex);
	append(queue, batch);
}

void queue_end_round(struct queue *queue, uint64_t round_start)
{
	LOCKED(&queue->mutex);

	struct batch *empty = queue->last ? NULL : batch_create(0);

	if (empty)
		append(queue, empty);
	if (!queue->last)
		return;
	queue->last->ends_round = true;
	queue->last->round_start = round_start;
}

void queue_announce(struct queue *queue)
{
	pthread_cond_signal(&queue->changed);
}

bool queue_is_urgent(struct queue *queue)
{
	LOCKED(&queue->mutex);
	return queue->wants_each_round || queue->bytes >= URGENT_BYTES;
}

const struct batch *queue_peek(struct queue *queue, const struct batch *batch)
{
	LOCKED(&queue->mutex);
	return batch ? batch->next : queue->first;
}

void queue_start_flow(struct queue *queue)
{
	LOCKED(&queue->mutex);
	queue->is_flowing = true;
	pthread_cond_signal(&queue->changed);
}

void queue_close(struct queue *queue)
{
	LOCKED(&queue->mutex);
	queue->is_closed = true;
	pthread_cond_signal(&queue->changed);
}

struct batch *queue_take_round(struct queue *queue)
{
	LOCKED(&queue->mutex);
	while (!queue->is_closed && !(queue->is_flowing && queue->first))
		pthread_cond_wait(&queue->changed, &queue->mutex);

	struct batch *first = queue->is_flowing ? queue->first : NULL;

	for (struct batch *batch = first; batch; batch = batch->next) {
		queue->first = batch->next;
		queue->bytes -= sizeof(*batch) + batch->size + batch->still_size;
		if (batch->ends_round)
			batch->next = NULL;
	}
	if (!queue->first)
		queue->last = NULL;
	return first;
}
