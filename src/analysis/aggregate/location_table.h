/* Numbers the locations in code that one thread meets, behind caches. Most of those go by object
 * and offset, so that what one process has met serves all others. */
#pragma once

#include "analysis/aggregate/aggregate.h"
#include "base/workers.h"

/* Used as a key: has no padding. */
struct stack_location {
	union {
		struct object *object; /* NULL where nothing is mapped */
		uint64_t object_bits;
	};
	uint64_t offset;
	uint32_t generation;
	uint16_t is_return;
	uint16_t kind; /* enum stack_location_kind */
};

enum stack_location_kind {
	LOCATION_CODE,
	LOCATION_UNMAPPED_KERNEL,
	LOCATION_NO_STACK, /* stands for the stack of a span of time that has none */
	LOCATION_NOT_SAMPLED, /* and for that of time that was only counted */
};

/* The function that stands for such a stack, or NULL for code. */
static inline const char *location_stand_in(enum stack_location_kind kind)
{
	return kind == LOCATION_NO_STACK      ? "[no stack]"
	       : kind == LOCATION_NOT_SAMPLED ? PROFILE_NOT_SAMPLED
					      : NULL;
}

/* Shared by the threads. The first to meet an object loads it, while the others go on reading. */
struct object_loading {
	pthread_mutex_t lock;
	struct map states; /* by object id */
};

struct cached_space {
	const struct space *space;
	uint32_t tag; /* its number, doubled; 0 if there is none yet */
	struct recent_mappings *mappings;
};

struct location_table {
	VECTOR(struct stack_location) list; /* by id */
	const struct aggregate_options *options;
	struct object_loading *loading;

	struct map loaded; /* the objects that this thread knows to be so */
	struct map ids; /* by packed location: that of what it stands for */
	struct interner others; /* the locations that cannot be packed */
	VECTOR(uint32_t) other_ids;
	struct map space_numbers;
	struct cached_space spaces[2]; /* the last user's and the last kernel's */
	struct recent_mappings *mappings;
	struct cached_address *addresses; /* of what lies in no mapping of a file */
	size_t address_count;
	size_t misses;
	struct cached_range *ranges; /* inside the next */
	void *range_block;
	/* By object_bit(). For a stripped file, each look at the ranges would wait in vain. */
	uint64_t objects_with_ranges;
};

static inline bool locations_are_functions(const struct aggregate_options *options)
{
	return options->by_function && !options->inlines && !options->lines &&
	       !filter_sees_inlined(&options->filter);
}

static inline struct location stack_location_in_code(const struct stack_location *where)
{
	return (struct location){ where->object, where->offset, where->generation };
}

static inline uint64_t stack_location_code_offset(const struct stack_location *where)
{
	return frame_code(stack_location_in_code(where), where->is_return).offset;
}

MUST_USE struct error *location_table_init(struct location_table *locations,
					   const struct aggregate_options *options,
					   struct object_loading *loading);
/* Keeps only the list. */
void location_table_drop_caches(struct location_table *locations);
void location_table_deinit(struct location_table *locations);

MUST_USE struct error *location_table_add(struct location_table *locations,
					  const struct stack_location *where, uint32_t *id);
/* Sets an id for each of some of the sample's addresses. */
MUST_USE struct error *location_table_find(struct location_table *locations,
					   const struct resolved_sample *resolved,
					   const struct stack_address *addresses, size_t count,
					   uint32_t *ids);
/* Sets an id for the leaf of each of some samples that share the moment of `resolved`. */
MUST_USE struct error *location_table_find_leaves(struct location_table *locations,
						  const struct resolved_sample *resolved,
						  const struct sample_head *heads, size_t count,
						  uint32_t *ids);
/* Has what it knows of a leaf fetched, if that lies in the same space as the last one. */
void location_table_prefetch(const struct location_table *locations, uint64_t address);
