#include "analysis/aggregate/location_table.h"

#include "base/containers/memory.h"
#include "symbols/names/names.h"

enum {
	SMALLEST_ADDRESS_CACHE = 1 << 10,
	LARGEST_ADDRESS_CACHE = 1 << 18,
	/* Each 64 bytes of code have two entries, since a function may end among them. */
	RANGE_SHIFT = 6,
	RANGE_SETS = 1 << 14,
	PACKED_OFFSET_BITS = 40,
	MAPPINGS_OF_A_SPACE = 8,
	RECENT_USER_SPACES = 128,
};

#define PACKED_RETURN (UINT64_C(1) << 63)
#define PACKED_UNMAPPED (UINT64_C(1) << 62)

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

/* Packed offsets that all lie in one function. */
struct cached_range {
	uint64_t start;
	uint32_t where;
	uint32_t size; /* 0 if unused */
};

struct cached_mapping {
	uint64_t start;
	uint64_t size;
	uint64_t bias; /* from an address to its packed offset */
	bool is_file; /* as frame_symbol() has it: its calls end before their return addresses */
};

struct recent_mappings {
	uint32_t tag; /* of their space */
	uint32_t next;
	struct cached_mapping items[MAPPINGS_OF_A_SPACE];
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
	TRY_ALLOC(locations->mappings =
			  calloc(RECENT_USER_SPACES + 1, sizeof(*locations->mappings)));
	if (!locations_are_functions(options))
		return NULL;
	TRY_ALLOC(locations->range_block =
			  calloc(1, sizeof(*locations->ranges) * 2 * RANGE_SETS + CACHE_LINE));
	locations->ranges = memory_first_line(locations->range_block);
	return NULL;
}

void location_table_drop_caches(struct location_table *locations)
{
	free(TAKE(locations->addresses));
	free(TAKE(locations->range_block));
	locations->ranges = NULL;
	locations->objects_with_ranges = 0;
	map_deinit(&locations->loaded);
	free(TAKE(locations->mappings));
	map_deinit(&locations->ids);
	interner_deinit(&locations->others);
	vector_deinit(&locations->other_ids);
	map_deinit(&locations->space_numbers);
}

void location_table_deinit(struct location_table *locations)
{
	location_table_drop_caches(locations);
	vector_deinit(&locations->list);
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
		/* Leaves alone are read so fast that the others would soon wait for this thread. */
		bool with_lines = options->stacks && (options->lines || options->inlines);

		object_prepare(object, OBJECT_NAMES | (with_lines ? OBJECT_LINES : 0));
		advance(locations->loading, object, OBJECT_LOADED);
	}
	return state != OBJECT_LOADING && map_insert(&locations->loaded, (uintptr_t)object);
}

/* An object and an offset in 62 bits, or 0 if they do not fit. Neighbours stay neighbours. */
static uint64_t packed_offset(const struct object *object, uint64_t offset)
{
	uint64_t low = offset & (UINT64_MAX >> (64 - PACKED_OFFSET_BITS));
	uint64_t number = object_id(object) + UINT64_C(1);
	/* The kernel lies at the very top. The last byte there would touch the next object. */
	bool is_high = (offset ^ low) == UINT64_MAX << PACKED_OFFSET_BITS && offset != UINT64_MAX;

	if ((offset != low && !is_high) || number >> (61 - PACKED_OFFSET_BITS))
		return 0;
	return (number << 1 | is_high) << PACKED_OFFSET_BITS | low;
}

/* 0 for a location that does not fit in 64 bits. */
static uint64_t packed(const struct stack_location *where)
{
	uint64_t key;

	if (where->generation || where->kind != LOCATION_CODE)
		return 0;
	if (where->object)
		key = packed_offset(where->object, where->offset);
	else
		key = where->offset < PACKED_UNMAPPED ? where->offset | PACKED_UNMAPPED : 0;
	return key && where->is_return ? key | PACKED_RETURN : key;
}

struct error *location_table_add(struct location_table *locations,
				 const struct stack_location *where, uint32_t *id)
{
	uint32_t next = (uint32_t)locations->list.count, other;
	uint64_t key = packed(where);

	TRY_ALLOC(next < INT32_MAX && vector_reserve(&locations->list, 1));
	if (key) {
		size_t known = locations->ids.count;
		struct map_entry *entry = map_insert(&locations->ids, key);

		TRY_ALLOC(entry);
		if (locations->ids.count > known)
			entry->value = next;
		*id = (uint32_t)entry->value;
	} else {
		TRY_ALLOC(vector_reserve(&locations->other_ids, 1) &&
			  interner_add(&locations->others, where, sizeof(*where), &other));
		if (other == locations->other_ids.count)
			locations->other_ids.items[locations->other_ids.count++] = next;
		*id = locations->other_ids.items[other];
	}
	if (*id == next)
		locations->list.items[locations->list.count++] = *where;
	return NULL;
}

static inline struct cached_address *address_entry(const struct location_table *locations,
						   uint64_t address, uint32_t tag)
{
	uint64_t hash = (address + ((uint64_t)tag << 24)) * UINT64_C(0x9e3779b97f4a7c15);

	return &locations->addresses[(size_t)(hash >> 44) & (locations->address_count - 1)];
}

static inline struct cached_range *range_set(const struct location_table *locations, uint64_t key)
{
	uint64_t block = (key >> RANGE_SHIFT) + (key >> PACKED_OFFSET_BITS) * 2477;

	return &locations->ranges[2 * (block % RANGE_SETS)];
}

static inline uint64_t object_bit(uint64_t key)
{
	return UINT64_C(1) << (key >> (PACKED_OFFSET_BITS + 1)) % 64;
}

static inline bool may_have_ranges(const struct location_table *locations,
				   const struct cached_mapping *mapping)
{
	return locations->objects_with_ranges & object_bit(mapping->start + mapping->bias);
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

static bool is_in_function(struct object *object, uint64_t offset, const struct symbol *function)
{
	struct symbol found;

	return location_symbol((struct location){ object, offset }, &found) &&
	       found.start == function->start && found.name == function->name;
}

/* Remembers as much of the 64 bytes around some code as lies in its function, if there is room. */
static bool remember_range(struct location_table *locations, const struct stack_location *where,
			   const struct symbol *function, uint32_t id)
{
	struct object *object = where->object;
	uint64_t code = object_kind(object) == OBJECT_FILE ? stack_location_code_offset(where)
							   : where->offset;
	uint64_t within = code % (1U << RANGE_SHIFT), into = code - function->start;

	if (into >= function->size)
		return false;
	uint64_t first = code - MIN(within, into);
	uint64_t last = code + MIN((1U << RANGE_SHIFT) - within, function->size - into) - 1;
	uint64_t start = packed_offset(object, first);
	struct cached_range *range = range_set(locations, start);

	range += !!range->size;
	if (range->size || !start || !packed_offset(object, last) ||
	    !symbol_owns_range(object, function, first, last))
		return false;
	*range = (struct cached_range){ start, id, (uint32_t)(last - first + 1) };
	locations->objects_with_ranges |= object_bit(start);
	return true;
}

/* The naming takes a location for its function too, so this only saves work. */
static struct error *look_up_function(struct location_table *locations,
				      const struct stack_location *where, bool in_file,
				      uint32_t *id)
{
	uint64_t key = packed(where);
	const struct map_entry *known = key && !in_file ? map_find(&locations->ids, key) : NULL;
	struct symbol symbol;

	if (known) {
		*id = (uint32_t)known->value;
		return NULL;
	}
	if (!frame_symbol(stack_location_in_code(where), where->is_return, &symbol) ||
	    !symbol.name || !is_in_function(where->object, symbol.start, &symbol))
		return location_table_add(locations, where, id);
	struct stack_location function = { .object_bits = where->object_bits, symbol.start };

	TRY(location_table_add(locations, &function, id));
	if (key && !(in_file && remember_range(locations, where, &symbol, *id)))
		TRY_ALLOC(map_set(&locations->ids, key, *id));
	return NULL;
}

/* `in_file`: it lies in a cached mapping, and find_in_mapping() did not know it. */
static struct error *look_up(struct location_table *locations,
			     const struct resolved_sample *resolved, const struct stack_address *at,
			     bool in_file, uint32_t *id)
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
		TRY(look_up_function(locations, &where, in_file, id));
	else
		TRY(location_table_add(locations, &where, id));
	if (!in_file)
		remember_address(locations, at->address,
				 locations->spaces[at->in_kernel].tag + at->is_return, *id);
	return NULL;
}

static bool change_space(struct location_table *locations, const struct space *space,
			 bool in_kernel)
{
	/* The low bit keeps the kernel's empty space apart from a process's. */
	struct map_entry *entry =
		map_insert(&locations->space_numbers, (uintptr_t)space | in_kernel);

	if (!entry)
		return false;
	if (!entry->value)
		entry->value = 2 * locations->space_numbers.count;
	uint32_t tag = (uint32_t)entry->value;
	struct recent_mappings *mappings =
		&locations->mappings[in_kernel ? RECENT_USER_SPACES : tag / 2 % RECENT_USER_SPACES];

	if (mappings->tag != tag)
		*mappings = (struct recent_mappings){ tag };
	locations->spaces[in_kernel] = (struct cached_space){ space, tag, mappings };
	return true;
}

static inline bool enter_space(struct location_table *locations, const struct space *space,
			       bool in_kernel)
{
	const struct cached_space *cached = &locations->spaces[in_kernel];

	return LIKELY(cached->tag && cached->space == space) ||
	       change_space(locations, space, in_kernel);
}

static inline bool enter_spaces(struct location_table *locations,
				const struct resolved_sample *resolved)
{
	return enter_space(locations, resolved->user_space, false) &&
	       enter_space(locations, resolved->moment.kernel, true);
}

static inline const struct cached_mapping *find_mapping(const struct recent_mappings *recent,
							uint64_t address)
{
	for (size_t i = 0; i < MAPPINGS_OF_A_SPACE; i++)
		if (address - recent->items[i].start < recent->items[i].size)
			return &recent->items[i];
	return NULL;
}

/* NULL unless all addresses of a mapping there can be packed, and mean the same at any time. */
static const struct cached_mapping *remember_mapping(const struct cached_space *space,
						     uint64_t address)
{
	const struct mapping *mapping = space_find(space->space, address);

	if (!mapping || object_kind(mapping->object) == OBJECT_JIT)
		return NULL;
	uint64_t size = mapping->end - mapping->start;
	uint64_t first = packed_offset(mapping->object, mapping->offset);
	uint64_t last = packed_offset(mapping->object, mapping->offset + size - 1);

	if (!first || last < first || last - first != size - 1)
		return NULL;
	struct cached_mapping *cached =
		&space->mappings->items[space->mappings->next++ % MAPPINGS_OF_A_SPACE];

	*cached = (struct cached_mapping){ mapping->start, size, first - mapping->start,
					   object_kind(mapping->object) == OBJECT_FILE };
	return cached;
}

static inline bool find_in_mapping(const struct location_table *locations,
				   const struct cached_mapping *mapping, uint64_t address,
				   bool is_return, uint32_t *id)
{
	uint64_t key = address + mapping->bias;

	if (may_have_ranges(locations, mapping)) {
		uint64_t code = key - (is_return & mapping->is_file);
		const struct cached_range *range = range_set(locations, code);

		range += code - range->start >= range->size;
		*id = range->where;
		if (LIKELY(code - range->start < range->size))
			return true;
	}
	const struct map_entry *entry =
		map_find(&locations->ids, is_return ? key | PACKED_RETURN : key);

	if (entry)
		*id = (uint32_t)entry->value;
	return entry;
}

/* For an address that lies in none of the recent mappings. */
static struct error *find_elsewhere(struct location_table *locations,
				    const struct resolved_sample *resolved,
				    const struct stack_address *at, uint32_t *id)
{
	const struct cached_space *space = &locations->spaces[at->in_kernel];
	uint32_t tag = space->tag + at->is_return;
	const struct cached_address *cached = address_entry(locations, at->address, tag);

	if (at->foreign)
		return look_up(locations, resolved, at, false, id);
	if (cached->address == at->address && cached->tag == tag) {
		*id = cached->where;
		return NULL;
	}
	const struct cached_mapping *mapping = remember_mapping(space, at->address);

	if (mapping && find_in_mapping(locations, mapping, at->address, at->is_return, id))
		return NULL;
	return look_up(locations, resolved, at, mapping, id);
}

struct error *location_table_find(struct location_table *locations,
				  const struct resolved_sample *resolved,
				  const struct stack_address *addresses, size_t count,
				  uint32_t *ids)
{
	const struct stack_address *at = addresses, *end = addresses + count;

	TRY_ALLOC(enter_spaces(locations, resolved));
	while (at < end) {
		const bool in_kernel = at->in_kernel;
		const struct cached_mapping *found =
			find_mapping(locations->spaces[in_kernel].mappings, at->address);

		if (!found || at->foreign) {
			TRY(find_elsewhere(locations, resolved, at++, ids++));
			continue;
		}
		/* A caller mostly lies in the same mapping. */
		const struct cached_mapping mapping = *found;

		do {
			if (UNLIKELY(!find_in_mapping(locations, &mapping, at->address,
						      at->is_return, ids)))
				TRY(look_up(locations, resolved, at, true, ids));
			ids++;
		} while (++at < end && at->address - mapping.start < mapping.size &&
			 at->in_kernel == in_kernel && !at->foreign);
	}
	return NULL;
}

struct error *location_table_find_leaves(struct location_table *locations,
					 const struct resolved_sample *resolved,
					 const struct sample_head *heads, size_t count,
					 uint32_t *ids)
{
	TRY_ALLOC(enter_spaces(locations, resolved));
	for (size_t i = 0; i < count; i++) {
		const struct sample_head *head = &heads[i];
		const struct cached_mapping *mapping =
			find_mapping(locations->spaces[head->in_kernel].mappings, head->ip);

		if (LIKELY(mapping &&
			   find_in_mapping(locations, mapping, head->ip, false, &ids[i])))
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
	const struct recent_mappings *recent = locations->spaces[address >> 63].mappings;
	const struct cached_mapping *mapping = recent ? find_mapping(recent, address) : NULL;

	if (mapping && may_have_ranges(locations, mapping))
		__builtin_prefetch(range_set(locations, address + mapping->bias));
	else if (mapping)
		map_prefetch(&locations->ids, address + mapping->bias);
}
