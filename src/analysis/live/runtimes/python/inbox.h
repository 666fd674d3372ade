/* Keeps what was taken of Python threads until the live stage comes to their samples. Each thread's
 * snapshots are in time order, and a code object comes before the first snapshot that needs it. */
#pragma once

#include "base/containers/map.h"
#include "runtime/python/code.h"

/* How far from a sample the stop that stands for it may be. */
#define PYTHON_STOP_REACH (250 * NS_PER_MS)

enum {
	PYTHON_STOP_REGISTERS = 24
};

/* The native state of a thread that was stopped some time after a sample. */
struct python_stop {
	uint64_t registers[PYTHON_STOP_REGISTERS]; /* by the kernel's numbering of samples */
	size_t stack_size;
	const uint8_t *stack;
};

struct python_snapshot {
	const struct python_stack *stack;
	struct python_stop
		stop; /* without a stack, the frames are those of a sample's own instant */
	uint64_t uses;
};

struct python_function {
	struct python_code_copy *copy; /* until the first use makes `code` of it */
	size_t copy_size;
	struct python_code code;
	uint64_t address; /* in stacks; 0 until it is known */
};

/* All zeros is an empty one. It is the live stage's alone. */
struct python_inbox {
	struct map threads; /* by tid */
	uint64_t purged_at;
	/* By key. To bound the memory, each epoch has its own, and the source must then send them
	 * again under new keys. */
	struct map functions;
	struct map older_functions;
	size_t function_bytes;
	uint64_t epoch;
};

void python_inbox_deinit(struct python_inbox *inbox);

/* Copies a struct python_stack or python_code_copy. Only the first may come with a `stop`. */
MUST_USE struct error *python_inbox_add(struct python_inbox *inbox, const void *message,
					size_t size, const struct python_stop *stop);

/* NULL if there is none. */
struct python_function *python_inbox_function(const struct python_inbox *inbox, uint64_t key);
/* The snapshot for a sample, or NULL. Times should rise, since what is long past is dropped. */
struct python_snapshot *python_inbox_find(struct python_inbox *inbox, int32_t tid, uint64_t time,
					  bool stop_will_do);
