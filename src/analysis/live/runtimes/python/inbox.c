#include "analysis/live/runtimes/python/inbox.h"

/* The kernel stamps a sample just before the BPF program runs from Linux 6.12, and just after it in
 * older versions. */
#define PAIRING_REACH (200 * NS_PER_US)
#define EPOCH_BYTES (8 * MIB)

struct snapshot_queue {
	VECTOR(struct python_snapshot *) list;
};

static void drop_functions(struct map *functions)
{
	map_for_each(entry, functions) {
		struct python_function *function = entry->pointer;

		python_code_deinit(&function->code);
		free(function->copy);
		free(function);
	}
	map_deinit(functions);
}

static void drop_before(struct snapshot_queue *queue, uint64_t time)
{
	size_t kept = 0;

	vector_for_each(snapshot, &queue->list) {
		if ((*snapshot)->stack->end < time)
			free(*snapshot);
		else
			queue->list.items[kept++] = *snapshot;
	}
	queue->list.count = kept;
}

static void purge(struct python_inbox *inbox, uint64_t time)
{
	AUTO_VECTOR VECTOR(uint64_t) emptied = { 0 };

	map_for_each(entry, &inbox->threads) {
		struct snapshot_queue *queue = entry->pointer;

		drop_before(queue, time);
		if (queue->list.count)
			continue;
		vector_deinit(&queue->list);
		/* Short of memory, an empty queue waits for the next time. */
		if (time == UINT64_MAX || vector_push(&emptied, entry->key))
			free(queue);
	}
	vector_for_each(tid, &emptied)
		map_remove(&inbox->threads, *tid);
}

void python_inbox_deinit(struct python_inbox *inbox)
{
	purge(inbox, UINT64_MAX);
	map_deinit(&inbox->threads);
	drop_functions(&inbox->functions);
	drop_functions(&inbox->older_functions);
}

static struct error *add_stack(struct python_inbox *inbox, const struct python_stack *stack,
			       const struct python_stop *stop)
{
	struct snapshot_queue *queue = map_pointer(&inbox->threads, (uint32_t)stack->tid);
	size_t size = python_stack_size(stack->count);

	assert(stack->count <= PYTHON_MAX_DEPTH);
	if (!queue) {
		AUTO_FREE struct snapshot_queue *made = calloc(1, sizeof(*made));

		TRY_ALLOC(made && map_set_pointer(&inbox->threads, (uint32_t)stack->tid, made));
		queue = TAKE(made);
	}
	AUTO_FREE struct python_snapshot *snapshot =
		malloc(sizeof(*snapshot) + size + (stop ? stop->stack_size : 0));

	TRY_ALLOC(snapshot && vector_reserve(&queue->list, 1));
	uint8_t *bytes = (uint8_t *)(snapshot + 1);

	*snapshot = (struct python_snapshot){ memcpy(bytes, stack, size) };
	if (stop) {
		snapshot->stop = *stop;
		snapshot->stop.stack = memcpy(bytes + size, stop->stack, stop->stack_size);
	}
	queue->list.items[queue->list.count++] = TAKE(snapshot);
	return NULL;
}

static struct error *add_code(struct python_inbox *inbox, const struct python_code_copy *copy,
			      size_t size)
{
	if (python_inbox_function(inbox, copy->head.key))
		return NULL;
	if (inbox->function_bytes > EPOCH_BYTES) {
		drop_functions(&inbox->older_functions);
		inbox->older_functions = inbox->functions;
		inbox->functions = (struct map){ 0 };
		inbox->function_bytes = 0;
		inbox->epoch++;
	}
	AUTO_FREE struct python_function *function = malloc(sizeof(*function));
	AUTO_FREE struct python_code_copy *kept = malloc(size);

	TRY_ALLOC(function && kept && map_set_pointer(&inbox->functions, copy->head.key, function));
	*TAKE(function) = (struct python_function){ memcpy(TAKE(kept), copy, size), size };
	inbox->function_bytes += sizeof(*function) + size;
	return NULL;
}

struct error *python_inbox_add(struct python_inbox *inbox, const void *message, size_t size,
			       const struct python_stop *stop)
{
	return *(const uint32_t *)message == PYTHON_MESSAGE_CODE ? add_code(inbox, message, size)
								 : add_stack(inbox, message, stop);
}

struct python_function *python_inbox_function(const struct python_inbox *inbox, uint64_t key)
{
	return map_pointer(&inbox->functions, key) ?: map_pointer(&inbox->older_functions, key);
}

static uint64_t distance(const struct python_snapshot *snapshot, uint64_t time)
{
	const struct python_stack *stack = snapshot->stack;

	return time < stack->start ? stack->start - time : time - MIN(time, stack->end);
}

static struct python_snapshot *find_stop(const struct snapshot_queue *queue, size_t next,
					 uint64_t time)
{
	struct python_snapshot *const *list = queue->list.items;

	for (size_t at = next;
	     at < queue->list.count && distance(list[at], time) < PYTHON_STOP_REACH; at++)
		if (list[at]->stop.stack)
			return list[at];
	for (size_t at = next; at-- && distance(list[at], time) < PYTHON_STOP_REACH;)
		if (list[at]->stop.stack)
			return list[at];
	return NULL;
}

struct python_snapshot *python_inbox_find(struct python_inbox *inbox, int32_t tid, uint64_t time,
					  bool stop_will_do)
{
	if (time > inbox->purged_at + PYTHON_STOP_REACH) {
		purge(inbox, time - PYTHON_STOP_REACH);
		inbox->purged_at = time;
	}
	const struct snapshot_queue *queue = map_pointer(&inbox->threads, (uint32_t)tid);

	if (!queue)
		return NULL;
	struct python_snapshot *const *list = queue->list.items, *nearest = NULL;
	size_t next = PARTITION_POINT(queue->list.count, at, list[at]->stack->end < time);

	for (size_t at = next - (next > 0); at <= next && at < queue->list.count; at++)
		if (!list[at]->stop.stack && distance(list[at], time) < PAIRING_REACH &&
		    (!nearest || distance(list[at], time) < distance(nearest, time)))
			nearest = list[at];
	/* Each belongs to one sample. A second one that comes near it has lost its own. */
	if (nearest && !nearest->uses)
		return nearest;
	return stop_will_do ? find_stop(queue, next, time) : NULL;
}
