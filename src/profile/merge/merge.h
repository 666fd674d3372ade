/* The sum of profiles, in pprof's terms: stacks of locations. What it holds depends on neither the
 * order nor the grouping of what was added, though its ids do. Memory follows distinct stacks. */
#pragma once

#include "base/containers/map.h"
#include "profile/profile.h"

/* Texts are ids in `strings`, where 0 is the empty one and stands for none. */

struct merged_object {
	uint32_t path;
	uint32_t name;
	uint32_t doubt_cause;
	uint32_t doubt_remedy;
	enum code_kind kind;
	struct build_id build_id;
};

struct merged_line {
	uint32_t name;
	uint32_t linkage_name;
	uint32_t file;
	uint32_t line;
	uint32_t unnamed;
	uint32_t aliases; /* this and the rest as in struct function_names */
	uint32_t declared_file;
	uint32_t declared_line;
	uint64_t start; /* 0 unless it holds for all that was added */
};

struct merged_location {
	uint64_t offset;
	uint32_t object;
	uint32_t lines; /* an id in `line_lists` */
};

struct merged_event {
	uint32_t name;
	uint32_t unit;
};

struct merged_label {
	uint32_t event;
	uint32_t activity;
	uint32_t stack_end;
	uint32_t host;
	uint32_t core_type;
	uint32_t image;
	uint32_t process;
	uint32_t thread;
	int32_t pid;
	int32_t tid;
};

struct merged_row {
	uint32_t stack;
	uint32_t label;
	uint64_t samples;
	uint64_t weight;
};

/* Read the fields freely. */
struct merge {
	/* Keeps all that holds for one run alone: tasks, and the kernel's and JITs' addresses. */
	bool single_run;

	struct interner strings;
	struct interner events; /* of struct merged_event; only those that have rows */
	struct interner labels; /* of struct merged_label */
	struct interner line_lists; /* of struct merged_line[], innermost first */
	struct interner stacks; /* of ids of locations, leaf first */
	VECTOR(struct merged_object) objects;
	VECTOR(struct merged_location) locations;
	VECTOR(struct merged_row) rows;

	uint64_t total; /* of the rows, as a reader adds it up */
	uint64_t duration; /* 0 unless `single_run` */
	uint64_t lost_samples;
	uint64_t throttles;
	uint64_t thinned_samples;
	uint64_t inferred_execs;
	uint64_t doubtful_execs;
	uint32_t stack_copy_size; /* the largest */

	struct interner object_keys;
	struct interner location_keys;
	struct map row_keys;
};

void merge_deinit(struct merge *merge);

/* The profile should have lines: without them it has no offsets. After an error, the merge may hold
 * a part of it. Start from all zeros, but for `single_run`. */
MUST_USE struct error *merge_add(struct merge *merge, const struct profile *profile);

static inline const char *merge_string(const struct merge *merge, uint32_t id)
{
	return interner_key(&merge->strings, id);
}

static inline const struct merged_line *merge_lines(const struct merge *merge, uint32_t id,
						    size_t *count)
{
	*count = merge->line_lists.keys.items[id].size / sizeof(struct merged_line);
	return interner_key(&merge->line_lists, id);
}

/* pprof's numbers are signed. A sum that sticks at the top is still associative. */
static inline uint64_t merge_sum(uint64_t a, uint64_t b)
{
	return MIN(MIN(a, INT64_MAX) + MIN(b, INT64_MAX), INT64_MAX);
}

/* These order by content, never by id. */
int merge_compare_strings(const struct merge *merge, uint32_t a, uint32_t b);
/* The list that tells more comes first. */
int merge_compare_lines(const struct merge *merge, uint32_t a, uint32_t b);
