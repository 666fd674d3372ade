/* Numbers the places in code that one thread meets, behind caches by address. */
#pragma once

#include "analysis/aggregate/aggregate.h"
#include "base/workers.h"

/* Used as a key: has no padding. */
struct place {
	union {
		struct object *object; /* NULL where nothing is mapped */
		uint64_t object_bits;
	};
	uint64_t offset;
	uint32_t generation;
	uint16_t is_return;
	uint16_t kind; /* enum place_kind */
};

enum place_kind {
	PLACE_CODE,
	PLACE_UNMAPPED_KERNEL,
	PLACE_NO_STACK, /* stands for the stack of a span of time that has none */
};

/* Shared by the threads. The first to meet an object loads it, while the others go on reading. */
struct object_loading {
	pthread_mutex_t lock;
	struct map states; /* by object id */
};

struct cached_space {
	const struct space *space;
	uint32_t tag; /* its number, doubled; 0 if there is none yet */
};

struct place_table {
	struct interner keys; /* of struct place */
	const struct aggregate_options *options;
	struct object_loading *loading;

	struct map loaded; /* the objects that this thread knows to be so */
	struct map functions; /* the place that a location stands for, in whatever process */
	struct map space_numbers;
	struct cached_space spaces[2]; /* the last user's and the last kernel's */
	struct cached_site *sites;
	size_t site_count;
	size_t misses;
	struct cached_range *ranges;
};

static inline bool places_are_functions(const struct aggregate_options *options)
{
	return options->by_function && !options->inlines && !options->lines;
}

/* A caller is at its call, which ends just before the return address. */
static inline uint64_t place_code_offset(const struct place *place)
{
	return place->offset - (place->object && place->is_return && place->offset);
}

/* The function at a place that has an object. */
MUST_USE bool place_symbol(const struct place *place, struct symbol *symbol);

MUST_USE struct error *place_table_init(struct place_table *places,
					const struct aggregate_options *options,
					struct object_loading *loading);
/* Keeps only the keys. */
void place_table_drop_caches(struct place_table *places);
void place_table_deinit(struct place_table *places);

MUST_USE struct error *place_table_add(struct place_table *places, const struct place *place,
				       uint32_t *id);
/* Sets an id for each of some of the sample's sites. */
MUST_USE struct error *place_table_find(struct place_table *places,
					const struct resolved_sample *resolved,
					const struct site *sites, size_t count, uint32_t *ids);
/* Sets an id for the leaf of each of some samples that share the moment of `resolved`. */
MUST_USE struct error *place_table_find_leaves(struct place_table *places,
					       const struct resolved_sample *resolved,
					       const struct sample_head *heads, size_t count,
					       uint32_t *ids);
/* Has what it knows of a leaf fetched, if that lies in the same space as the last one. */
void place_table_prefetch(const struct place_table *places, uint64_t address);
