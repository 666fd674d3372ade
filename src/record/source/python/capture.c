#include "record/source/python/capture.h"

#include <stdatomic.h>

#include "base/workers.h"
#include "record/source/python/remote.h"
#include "runtime/python/frames.h"

/* A code object may be freed as soon as its thread runs on. One that has stayed the same for this
 * long is read after the release all the same, which keeps the stop short. */
#define SETTLING_TIME (200 * NS_PER_MS)
#define MOST_WAITING_BYTES (128 * MIB)

enum {
	KNOWN_CODES = 16384
};

struct known_code {
	uint64_t address;
	uint64_t key;
	uint64_t since;
};

/* Followed by a message, and then by the stop's copy of the stack. */
struct queued_message {
	size_t size;
	bool has_stop;
	struct python_stop stop;
	_Alignas(uint64_t) uint8_t bytes[];
};

struct message_list {
	struct queued_message **items;
	size_t count;
	size_t capacity;
};

struct python_capture {
	pthread_mutex_t mutex; /* of the next two */
	struct message_list waiting;
	size_t waiting_bytes;
	_Atomic uint64_t epoch;
	struct remote_memory memory;
	struct python_walk walk;
	struct python_code_copy copy;
	bool is_deferred[PYTHON_MAX_DEPTH];
	struct known_code known[KNOWN_CODES]; /* a newer one takes the place of an older one */
};

struct error *python_capture_create(struct python_capture **capture)
{
	TRY_ALLOC(*capture = calloc(1, sizeof(**capture)));
	pthread_mutex_init(&(*capture)->mutex, NULL);
	return NULL;
}

static void message_list_deinit(struct message_list *list)
{
	vector_for_each(queued, list)
		free(*queued);
	vector_deinit(list);
}

void python_capture_destroy(struct python_capture *capture)
{
	message_list_deinit(&capture->waiting);
	pthread_mutex_destroy(&capture->mutex);
	free(capture);
}

bool python_capture_recognises(struct python_capture *capture, pid_t tid,
			       const struct python_process *process)
{
	remote_memory_reset(&capture->memory, tid);
	return python_is_there(&capture->memory.reader, process);
}

static struct error *post(struct python_capture *capture, const void *message, size_t size,
			  const struct python_stop *stop)
{
	size_t total = size + (stop ? stop->stack_size : 0);
	AUTO_FREE struct queued_message *queued = malloc(sizeof(*queued) + total);

	TRY_ALLOC(queued);
	*queued = (struct queued_message){ size, stop != NULL };
	memcpy(queued->bytes, message, size);
	if (stop) {
		queued->stop = *stop;
		queued->stop.stack = memcpy(queued->bytes + size, stop->stack, stop->stack_size);
	}
	LOCKED(&capture->mutex);
	/* The live stage counts the samples for which nothing has come. */
	if (capture->waiting_bytes > MOST_WAITING_BYTES)
		return NULL;
	TRY_ALLOC(vector_reserve(&capture->waiting, 1));
	capture->waiting.items[capture->waiting.count++] = TAKE(queued);
	capture->waiting_bytes += total;
	return NULL;
}

static struct known_code *known_at(struct python_capture *capture, uint64_t address)
{
	return &capture->known[python_mix(capture->walk.salt, address) % KNOWN_CODES];
}

struct error *python_capture_begin(struct python_capture *capture,
				   const struct capture_request *request)
{
	const struct memory_reader *memory = &capture->memory.reader;
	struct python_walk *walk = &capture->walk;

	remote_memory_reset(&capture->memory, request->tid);
	walk->process = *request->process;
	walk->thread = request->thread;
	walk->salt = python_mix(python_mix(walk->process.runtime, (uint32_t)request->pid),
				capture->epoch);
	walk->stack.tid = request->tid;
	walk->stack.start = walk->stack.end = request->time;
	python_read_frames(memory, walk, *request->known_state);
	*request->known_state = walk->state;
	for (size_t index = 0; index < walk->stack.count && !walk->stack.is_broken; index++) {
		struct python_frame *frame = &walk->stack.frames[index];
		uint64_t address = frame->code;
		struct known_code *known = known_at(capture, address);

		capture->is_deferred[index] =
			known->address == address && request->time > known->since + SETTLING_TIME;
		if (capture->is_deferred[index] || !python_key_step(memory, walk, frame) ||
		    (known->address == address && known->key == frame->code))
			continue;
		*known = (struct known_code){ address, frame->code, request->time };
		if (frame->code)
			TRY(post(capture, &capture->copy,
				 (size_t)python_copy_code(memory, walk, &capture->copy), NULL));
	}
	return NULL;
}

struct error *python_capture_finish(struct python_capture *capture, const struct python_stop *stop)
{
	struct python_walk *walk = &capture->walk;
	bool has_changed = false;

	for (size_t index = 0; index < walk->stack.count && !walk->stack.is_broken; index++) {
		struct python_frame *frame = &walk->stack.frames[index];
		struct known_code *known = known_at(capture, frame->code);

		if (!capture->is_deferred[index] ||
		    (python_key_step(&capture->memory.reader, walk, frame) &&
		     frame->code == known->key))
			continue;
		known->address = 0;
		has_changed = true;
	}
	/* Nobody can tell whether that was before the stop or after it. */
	if (has_changed)
		return NULL;
	return post(capture, &walk->stack, python_stack_size(walk->stack.count), stop);
}

struct error *python_capture_collect(struct python_capture *capture, struct python_inbox *inbox)
{
	CLEANUP(message_list_deinit) struct message_list messages = { 0 };

	{
		LOCKED(&capture->mutex);
		messages = capture->waiting;
		capture->waiting = (struct message_list){ 0 };
		capture->waiting_bytes = 0;
	}
	vector_for_each(queued, &messages)
		TRY(python_inbox_add(inbox, (*queued)->bytes, (*queued)->size,
				     (*queued)->has_stop ? &(*queued)->stop : NULL));
	capture->epoch = inbox->epoch;
	return NULL;
}
