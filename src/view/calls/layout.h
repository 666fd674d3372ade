/* What the text and the JSON of calls share: which rows there are, and in what order. */
#pragma once

#include "view/calls/calls.h"

struct ranked_function {
	const struct called_function *function;
	uint64_t key;
};

struct placed_node {
	const struct call_node *node;
	uint32_t depth;
};

/* All zeros is an empty layout. */
struct calls_layout {
	VECTOR(struct ranked_function) functions;
	VECTOR(struct placed_node) tree; /* depth first, and the longest of siblings first */
	uint64_t endings[ENDING_COUNT];
};

MUST_USE struct error *calls_layout_init(struct calls_layout *layout,
					 const struct calls_view *view);
void calls_layout_deinit(struct calls_layout *layout);

/* Calls that took from `from` up to but not `until` nanoseconds. */
struct bucket {
	uint64_t from;
	uint64_t until;
	uint64_t count;
};

enum {
	BUCKETS_MAX = 65
};

/* By powers of two, from the shortest call to the longest. Gives their number. */
size_t function_buckets(const struct called_function *function, struct bucket buckets[BUCKETS_MAX]);

struct ending_words {
	const char *key;
	const char *phrase; /* follows "3 calls" */
};

extern const struct ending_words ending_words[ENDING_COUNT];
