/* The rows of a profile, grouped by sort keys, each group with its own and its inclusive weight. */
#pragma once

#include "base/containers/map.h"
#include "base/output.h"
#include "base/percent.h"
#include "profile/owner.h"
#include "profile/sort_keys.h"

struct amount {
	uint64_t weight;
	uint64_t samples;
};

static inline void amount_add(struct amount *sum, struct amount more)
{
	sum->weight += more.weight;
	sum->samples += more.samples;
}

/* What a measure shows of a row, before it is made a share. */
static inline uint64_t key_measure(enum sort_key key, struct amount own, struct amount inclusive)
{
	if (key == SORT_CHILDREN)
		return inclusive.weight;
	return key == SORT_SAMPLES ? own.samples : own.weight;
}

struct table_options {
	struct sort_keys keys; /* of labels and frames */
	uint32_t event;
	bool inclusive; /* also count every frame of a stack, and so have rows for mere callers */
	struct sort_keys order; /* measures and keys that count before own weight and `keys` */
	bool own_skips_inlined; /* as perf: a sample is the real function's own */
	/* See table_joins(); also, code without a line is not split by offset. */
	bool joins_addresses;
	bool full_source_path;
	/* By task id, the name to show for a thread. If NULL, one of its names is taken. */
	const char *const *task_names;
	unsigned threads; /* 0 for all */
};

struct table_row {
	/* One of the labels and one of the frames that the row stands for. */
	uint32_t label;
	uint32_t frame;
	struct amount own;
	struct amount inclusive; /* a stack counts once, however often it recurs; else as `own` */
	uint32_t rank; /* its index when the rows were last sorted */
	uint32_t stacks; /* how many of the profile's rows make up `inclusive` */
	/* The longest way from it to a leaf and to a root. Its own stacks count whole in both. */
	uint16_t depth_below;
	uint16_t depth_above;
};

/* Read the fields freely, and reorder the rows at will. The profile must outlive it. */
struct table {
	const struct profile *profile;
	struct table_options options;
	VECTOR(struct table_row) rows; /* as the options order them */
	struct amount total;

	/* Labels, and frames, that the keys do not tell apart have the same group. */
	uint32_t *label_groups;
	uint32_t *frame_groups;
	uint32_t label_group_count;
	uint32_t frame_group_count;
	VECTOR(uint32_t) members; /* the profile's rows of the event, by label group */
};

/* Call table_deinit() after a failure too. */
MUST_USE struct error *table_init(struct table *table, const struct profile *profile,
				  const struct table_options *options);
void table_deinit(struct table *table);

/* Equal for all labels and frames that one row stands for. */
static inline uint64_t table_row_key(const struct table *table, uint32_t label, uint32_t frame)
{
	return map_pair(table->label_groups[label], table->frame_groups[frame]);
}

/* The position, in the stack of one of the profile's rows, of the frame that gets its own weight.
 */
uint32_t table_own_position(const struct table *table, const struct profile_row *stack);

/* Whether the frame is in one row with all its object's unnamed code. Outside of files nothing
 * tells where a function ends, so each address would have a row. */
bool table_joins(const struct table *table, uint32_t frame);
/* Whether a table that joins addresses joins this one. */
bool table_is_bare_address(const struct profile *profile, const struct profile_function *function);

/* A row's value for a key, raw: escape it on the way to a terminal. A symbol is its bare name. */
void table_write_value(const struct table *table, const struct table_row *row, enum sort_key key,
		       struct output *text);
/* Orders the rows anew, by a list like the options' `order`. */
MUST_USE struct error *table_sort(struct table *table, struct sort_keys order);
