/* Says which code lay at an address when a sample was taken, though memory is read later.
 *
 * Only a full collection moves or frees code and bytecode. So what lies there now lay there then
 * if V8's count of those has stood still since, or if it was also seen there before. Failing both,
 * the frame's closure must agree. Failing that too, there is no answer. */
#pragma once

#include "runtime/v8/code.h"

/* A time in which no full collection ran. */
struct v8_period {
	uint64_t number; /* from 1; 0 if there is none */
	uint64_t from, until;
	uint32_t collections; /* the full ones before it */
};

/* One thread's. It must not move. */
struct v8_isolate {
	struct v8_heap heap;
	struct v8_functions functions;
	struct map bytecodes; /* by address */
	struct map codes; /* by start */
	struct map addresses; /* the code that each instruction was last found in */
	struct map codeless; /* for an instruction in no code, the period in which it was not */

	uint64_t owner; /* V8's Heap, once known */
	bool has_other_owner;
	struct v8_collections collections;
	struct v8_period period, previous;
	uint64_t period_count;
	uint64_t looked_at;
	uint64_t still_since; /* no collection of any kind has run since */
	bool is_gone; /* the counts were read once, and no longer can be */
	uint64_t time; /* of the sample */
};

void v8_isolate_init(struct v8_isolate *isolate, const struct v8_layout *layout,
		     const struct memory_reader *memory, const struct v8_host *host);
void v8_isolate_deinit(struct v8_isolate *isolate);

/* Comes before the questions about each sample, whose answers hold until the next call. */
void v8_isolate_begin(struct v8_isolate *isolate, uint64_t time);

/* `closure` is the frame's JSFunction. With `must_agree`, the frame may be of a kind that holds
 * no bytecode, and only has a stale pointer in that slot. */
const struct v8_code *v8_isolate_bytecode(struct v8_isolate *isolate, uint64_t bytecode,
					  uint64_t closure, bool must_agree);

struct v8_answer {
	const struct v8_code *code; /* may be NULL */
	/* Without `code`: the function, if only the compilation of it is in doubt. */
	const struct v8_function *function;
};

/* `closure` is 0 where there is no frame. */
struct v8_answer v8_isolate_code(struct v8_isolate *isolate, uint64_t address, uint64_t closure);

/* The function of a closure that cannot have moved since the sample, or NULL. */
const struct v8_function *v8_isolate_closure(struct v8_isolate *isolate, uint64_t closure);

enum v8_closure_kind {
	V8_CLOSURE_UNKNOWN,
	V8_CLOSURE_OF_SCRIPT,
	V8_CLOSURE_BUILTIN, /* one of V8's own functions, or a native one of the embedder's */
};

/* As memory is now. Builtins' closures are old, and seldom move. */
enum v8_closure_kind v8_isolate_closure_kind(struct v8_isolate *isolate, uint64_t closure);
