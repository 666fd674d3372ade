#include "analysis/aggregate/location_table.h"

#include "base/containers/memory.h"

enum {
	SMALLEST_ADDRESS_CACHE = 1 << 10,
	LARGEST_ADDRESS_CACHE = 1 << 18,
	/* Each 64 bytes of code have two entries, since a function may end among them. */
	RANGE_SHIFT = 6,
	RANGE_SETS = 1 << 14,
	PACKED_OFFSET_BITS = 40,
};

enum loading_state {
	OBJECT_UNMET,
	OBJECT_LOADING,
	OBJECT_LOADED,
};

/* `tag` is that of the address space, plus `is_return`. */
struct cached_address {
	uint64_t address;
	uint32_t tag;
	uint32_t where;
};

/* A leaf can be any instruction of a function, where a caller is one of few. */
struct cached_range {
	uint64_t start;
	uint32_t tag;
	uint32_t where : 32 - RANGE_SHIFT;
	uint32_t last : RANGE_SHIFT; /* counted from `start` */
};

struct error *location_table_init(struct location_table *locations,
				  const struct aggregate_options *options,
				  struct object_loading *loading)
{
	*locations = (struct location_table){ .options = options,
					      .loading = loading,
					      .address_count = SMALLEST_ADDRESS_CACHE };
	TRY_ALLOC(locations->addresses =
			  calloc(locations->address_count, sizeof(*locations->addresses)));
	if (locations_are_functions(options))
		TRY_ALLOC(locations->ranges = calloc(2 * RANGE_SETS, sizeof(*locations->ranges)));
	return NULL;
}

void location_table_drop_caches(struct location_table *locations)
{
	free(TAKE(locations->addresses));
	free(TAKE(locations->ranges));
	map_deinit(&locations->loaded);
	map_deinit(&locations->functions);
	map_deinit(&locations->space_numbers);
}

void location_table_deinit(struct location_table *locations)
{
	location_table_drop_caches(locations);
	interner_deinit(&locations->keys);
}

/* Gives the state before. Short of memory an object counts as loaded, and lookups wait for it. */
static enum loading_state advance(struct object_loading *loading, const struct object *object,
				  enum loading_state least)
{
	LOCKED(&loading->lock);
	struct map_entry *entry = map_insert(&loading->states, object_id(object));
	enum loading_state before = entry ? (enum loading_state)entry->value : OBJECT_LOADED;

	if (entry)
		entry->value = MAX(before, least);
	return before;
}

/* Loads the object, unless another thread is at it. */
static bool is_loaded(struct location_table *locations, struct object *object)
{
	const struct aggregate_options *options = locations->options;

	if (map_find(&locations->loaded, (uintptr_t)object))
		return true;
	enum loading_state state = advance(locations->loading, object, OBJECT_LOADING);

	if (state == OBJECT_UNMET) {
		object_prepare(object,
			       OBJECT_NAMES |
				       (options->lines || options->inlines ? OBJECT_LINES : 0));
		advance(locations->loading, object, OBJECT_LOADED);
	}
	return state != OBJECT_LOADING && map_insert(&locations->loaded, (uintptr_t)object);
}

struct error *location_table_add(struct location_table *locations,
				 const struct stack_location *where, uint32_t *id)
{
	TRY_ALLOC(interner_add(&locations->keys, where, sizeof(*where), id));
	return NULL;
}

static inline struct cached_address *address_entry(const struct location_table *locations,
						   uint64_t address, uint32_t tag)
{
	uint64_t hash = (address + ((uint64_t)tag << 24)) * UINT64_C(0x9e3779b97f4a7c15);

	return &locations->addresses[(size_t)(hash >> 44) & (locations->address_count - 1)];
}

static inline struct cached_range *range_set(const struct location_table *locations,
					     uint64_t address, uint32_t tag)
{
	return &locations->ranges[2 *
				  (((address >> RANGE_SHIFT) + tag * UINT64_C(2477)) % RANGE_SETS)];
}

static void remember_address(struct location_table *locations, uint64_t address, uint32_t tag,
			     uint32_t id)
{
	/* A short recording never pays for a large cache. Short of memory, the small one serves. */
	if (++locations->misses > locations->address_count / 2 &&
	    locations->address_count < LARGEST_ADDRESS_CACHE) {
		struct cached_address *smaller = locations->addresses;
		struct cached_address *larger =
			memory_large_zeroed(4 * locations->address_count, sizeof(*larger));
		size_t count = locations->address_count;

		locations->misses = 0;
		if (larger) {
			locations->addresses = larger;
			locations->address_count *= 4;
			for (const struct cached_address *old = smaller; old < smaller + count;
			     old++)
				if (old->tag)
					*address_entry(locations, old->address, old->tag) = *old;
			free(smaller);
		}
	}
	*address_entry(locations, address, tag) = (struct cached_address){ address, tag, id };
}

static bool is_in_function(const struct stack_location *leaf, uint64_t offset,
			   const struct symbol *function)
{
	struct symbol found;

	return location_symbol((struct location){ leaf->object, offset }, &found) &&
	       found.start == function->start && found.name == function->name;
}

/* Remembers as much of the 64 bytes around a leaf as lies in its function and its mapping. */
static bool remember_range(struct location_table *locations, const struct mapping *mapping,
			   uint64_t address, const struct stack_location *leaf,
			   const struct symbol *function, uint32_t tag, uint32_t id)
{
	uint64_t within = address % (1U << RANGE_SHIFT);
	uint64_t into = leaf->offset - function->start;

	if (!mapping || into >= function->size || id >> (32 - RANGE_SHIFT))
		return false;
	uint64_t before = MIN(MIN(within, into), address - mapping->start);
	uint64_t after = MIN(MIN((1U << RANGE_SHIFT) - within, function->size - into),
			     mapping->end - address) -
			 1;
	struct cached_range *set = range_set(locations, address, tag);

	if (!is_in_function(leaf, leaf->offset - before, function) ||
	    !is_in_function(leaf, leaf->offset + after, function))
		return false;
	set[1] = set[0];
	set[0] = (struct cached_range){ address - before, tag, id, (uint32_t)(before + after) };
	return true;
}

/* 0 for a location that does not fit in 64 bits. */
static uint64_t packed(const struct stack_location *where)
{
	uint64_t offset = where->offset & (UINT64_MAX >> (64 - PACKED_OFFSET_BITS));
	uint64_t object = object_id(where->object) + UINT64_C(1);
	/* The kernel lies at the very top. */
	bool is_high = (where->offset ^ offset) == UINT64_MAX << PACKED_OFFSET_BITS;

	if ((offset != where->offset && !is_high) || object >> (62 - PACKED_OFFSET_BITS))
		return 0;
	return (object << PACKED_OFFSET_BITS | offset) << 2 | is_high * 2U | where->is_return;
}

/* The naming takes a location for its function too, so this only saves work. */
static struct error *look_up_function(struct location_table *locations,
				      const struct resolved_sample *resolved,
				      const struct stack_address *at,
				      const struct stack_location *where, uint32_t tag,
				      uint32_t *id)
{
	uint64_t key = packed(where);
	const struct map_entry *known = key ? map_find(&locations->functions, key) : NULL;
	struct symbol symbol;

	if (known) {
		*id = (uint32_t)known->value;
		remember_address(locations, at->address, tag, *id);
		return NULL;
	}
	bool is_named = frame_symbol(stack_location_in_code(where), where->is_return, &symbol) &&
			symbol.name && is_in_function(where, symbol.start, &symbol);
	struct stack_location function = { .object_bits = where->object_bits,
					   is_named ? symbol.start : 0 };

	TRY(location_table_add(locations, is_named ? &function : where, id));
	if (key)
		TRY_ALLOC(map_set(&locations->functions, key, *id));
	if (!is_named || at->is_return ||
	    !remember_range(locations, space_find(address_space(resolved, at), at->address),
			    at->address, where, &symbol, tag, *id))
		remember_address(locations, at->address, tag, *id);
	return NULL;
}

static struct error *look_up(struct location_table *locations,
			     const struct resolved_sample *resolved, const struct stack_address *at,
			     uint32_t tag, uint32_t *id)
{
	struct location location = address_location(resolved, at);
	struct stack_location where = {
		.object_bits = 0,
		.offset = location.offset,
		.generation = location.generation,
		.is_return = at->is_return,
		.kind = !location.object && at->in_kernel ? LOCATION_UNMAPPED_KERNEL
							  : LOCATION_CODE,
	};

	where.object = location.object;
	/* The address does not tell what JIT code stood there, nor whose code a foreign one is. */
	if (at->foreign || (where.object && object_kind(where.object) == OBJECT_JIT))
		return location_table_add(locations, &where, id);
	if (where.object && is_loaded(locations, where.object) && locations->ranges)
		return look_up_function(locations, resolved, at, &where, tag, id);
	TRY(location_table_add(locations, &where, id));
	remember_address(locations, at->address, tag, *id);
	return NULL;
}

static inline bool number_space(struct location_table *locations, const struct space *space,
				bool in_kernel)
{
	struct cached_space *cached = &locations->spaces[in_kernel];

	if (LIKELY(cached->tag && cached->space == space))
		return true;
	/* The low bit keeps the kernel's empty space apart from a process's. */
	struct map_entry *entry =
		map_insert(&locations->space_numbers, (uintptr_t)space | in_kernel);

	if (!entry)
		return false;
	if (!entry->value)
		entry->value = 2 * locations->space_numbers.count;
	*cached = (struct cached_space){ space, (uint32_t)entry->value };
	return true;
}

static inline bool number_spaces(struct location_table *locations,
				 const struct resolved_sample *resolved)
{
	return number_space(locations, resolved->user_space, false) &&
	       number_space(locations, resolved->moment.kernel, true);
}

static inline bool find_range(const struct location_table *locations, uint64_t address,
			      uint32_t tag, uint32_t *id)
{
	const struct cached_range *set = range_set(locations, address, tag);
	const struct cached_range *range =
		&set[set[0].tag != tag || address - set[0].start > set[0].last];

	*id = range->where;
	return range->tag == tag && address - range->start <= range->last;
}

struct error *location_table_find(struct location_table *locations,
				  const struct resolved_sample *resolved,
				  const struct stack_address *addresses, size_t count,
				  uint32_t *ids)
{
	TRY_ALLOC(number_spaces(locations, resolved));
	const uint32_t tags[2] = { locations->spaces[0].tag, locations->spaces[1].tag };
	size_t i = 0;

	if (count && locations->ranges && !addresses->is_return && !addresses->foreign)
		i += find_range(locations, addresses->address, tags[addresses->in_kernel], ids);
	for (; i < count; i++) {
		uint32_t tag = tags[addresses[i].in_kernel] + addresses[i].is_return;
		const struct cached_address *cached =
			address_entry(locations, addresses[i].address, tag);

		if (LIKELY(cached->address == addresses[i].address && cached->tag == tag &&
			   !addresses[i].foreign))
			ids[i] = cached->where;
		else
			TRY(look_up(locations, resolved, &addresses[i], tag, &ids[i]));
	}
	return NULL;
}

struct error *location_table_find_leaves(struct location_table *locations,
					 const struct resolved_sample *resolved,
					 const struct sample_head *heads, size_t count,
					 uint32_t *ids)
{
	TRY_ALLOC(number_spaces(locations, resolved));
	const uint32_t tags[2] = { locations->spaces[0].tag, locations->spaces[1].tag };

	for (size_t i = 0; i < count; i++)
		location_table_prefetch(locations, heads[i].ip);
	for (size_t i = 0; i < count; i++) {
		const struct sample_head *head = &heads[i];

		if (LIKELY(locations->ranges &&
			   find_range(locations, head->ip, tags[head->in_kernel], &ids[i])))
			continue;
		struct sample sample = *resolved->sample;
		struct resolved_sample own = *resolved;

		sample.origin.time = head->time;
		own.sample = &sample;
		own.leaf = (struct stack_address){ head->ip, head->in_kernel };
		TRY(location_table_find(locations, &own, &own.leaf, 1, &ids[i]));
	}
	return NULL;
}

void location_table_prefetch(const struct location_table *locations, uint64_t address)
{
	uint32_t tag = locations->spaces[address >> 63].tag;

	if (locations->ranges)
		__builtin_prefetch(range_set(locations, address, tag));
	else
		__builtin_prefetch(address_entry(locations, address, tag));
}
