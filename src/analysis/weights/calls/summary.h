/* What came of pairing calls with returns. */
#pragma once

#include "base/containers/interner.h"
#include "base/containers/map.h"
#include "base/error.h"
#include "types/function_names.h"

#define CALL_ROOT UINT32_MAX

enum call_ending {
	ENDING_RETURN,
	ENDING_SKIPPED, /* by longjmp or an exception; it lasts until that showed */
	ENDING_JUMPED, /* by a tail call whose end cannot be seen; it lasts until the jump */
	ENDING_EXEC,
	ENDING_EXIT,
	ENDING_STILL_OPEN, /* when the recording ended */
	ENDING_LOST, /* its return may be among lost records, so it has no duration */
	ENDING_COUNT,
};

struct call_totals {
	uint64_t count;
	uint64_t total;
	uint64_t own; /* outside of the calls that were seen within it */
};

struct called_function {
	const char *name;
	const char *object; /* its short name */
	const char *path;
	uint32_t object_id;
	struct function_names names; /* what tells it from its namesakes */
	bool hidden; /* by the filter */
	struct call_totals totals; /* `total` counts a recursion once */
	uint64_t endings[ENDING_COUNT];
	uint64_t unpaired_returns;
	VECTOR(uint64_t) durations; /* rising, once the summary is finished */
};

/* A function, under one chain of callers. A parent comes before its children. */
struct call_node {
	uint32_t parent; /* or CALL_ROOT */
	uint32_t function;
	struct call_totals totals;
};

struct call {
	uint32_t function;
	enum call_ending ending;
	int32_t pid;
	int32_t tid;
	const char *comm; /* at its start */
	uint64_t start;
	uint64_t duration;
};

/* All zeros is an empty summary. Its texts last as long as it and its analysis both do. */
struct call_summary {
	VECTOR(struct called_function) functions;
	VECTOR(struct call_node) nodes;
	VECTOR(struct call) slowest; /* slowest first, once finished */
	size_t slowest_wanted;
	bool wants_tree;
	bool has_times; /* else every duration is 0 */
	bool from_branches; /* else from probes */
	uint64_t inherited; /* calls that a forked child found open, and is not counted as making */
	uint64_t unpaired_returns;
	uint64_t undecoded; /* branches or probes in code that could not be read */
	uint64_t lost_records;

	struct interner function_keys;
	struct interner names;
	struct map node_ids;
	uint64_t slowest_bar; /* a call must last longer to be among the slowest */
};

/* `object_id` tells objects of one name apart. Copies the function's name. */
MUST_USE struct error *summary_function(struct call_summary *summary, uint32_t object_id,
					struct called_function function, uint32_t *id);
MUST_USE struct error *summary_node(struct call_summary *summary, uint32_t parent,
				    uint32_t function, uint32_t *id);
/* Counts a call that has ended. Its times are for the caller to add to the totals. */
MUST_USE struct error *summary_add_call(struct call_summary *summary, const struct call *call);
MUST_USE struct error *summary_tell_namesakes_apart(struct call_summary *summary);
/* Then replaces each `name` by its short one. */
MUST_USE struct error *summary_shorten_names(struct call_summary *summary);
void summary_finish(struct call_summary *summary);
void summary_deinit(struct call_summary *summary);

/* The shortest duration that `percent` of the calls do not exceed. 0 if there are none. */
uint64_t function_percentile(const struct called_function *function, unsigned percent);
