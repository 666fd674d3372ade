#include "analysis/aggregate/location_table.h"

#include "base/containers/memory.h"

enum {
	SMALLEST_SITE_CACHE = 1 << 10,
	LARGEST_SITE_CACHE = 1 << 18,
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
struct cached_site {
	uint64_t address;
	uint32_t tag;
	uint32_t place;
};

/* A leaf can be any instruction of a function, where a caller is one of few. */
struct cached_range {
	uint64_t start;
	uint32_t tag;
	uint32_t place : 32 - RANGE_SHIFT;
	uint32_t last : RANGE_SHIFT; /* counted from `start` */
};

struct error *place_table_init(struct place_table *places, const struct aggregate_options *options,
			       struct object_loading *loading)
{
	*places = (struct place_table){ .options = options,
					.loading = loading,
					.site_count = SMALLEST_SITE_CACHE };
	TRY_ALLOC(places->sites = calloc(places->site_count, sizeof(*places->sites)));
	if (places_are_functions(options))
		TRY_ALLOC(places->ranges = calloc(2 * RANGE_SETS, sizeof(*places->ranges)));
	return NULL;
}

void place_table_drop_caches(struct place_table *places)
{
	free(TAKE(places->sites));
	free(TAKE(places->ranges));
	map_deinit(&places->loaded);
	map_deinit(&places->functions);
	map_deinit(&places->space_numbers);
}

void place_table_deinit(struct place_table *places)
{
	place_table_drop_caches(places);
	interner_deinit(&places->keys);
}

bool place_symbol(const struct place *place, struct symbol *symbol)
{
	struct location location = { place->object, place->offset, place->generation };
	struct location call = { place->object, place_code_offset(place), place->generation };

	/* A call that never returns can be a function's last instruction. The kernel's symbols have
	 * no sizes to tell that from a return address that was made up to start a thread. */
	if (place->is_return && object_kind(place->object) == OBJECT_FILE &&
	    location_symbol(call, symbol))
		return true;
	return location_symbol(location, symbol);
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
static bool is_loaded(struct place_table *places, struct object *object)
{
	const struct aggregate_options *options = places->options;

	if (map_find(&places->loaded, (uintptr_t)object))
		return true;
	enum loading_state state = advance(places->loading, object, OBJECT_LOADING);

	if (state == OBJECT_UNMET) {
		object_prepare(object,
			       OBJECT_NAMES |
				       (options->lines || options->inlines ? OBJECT_LINES : 0));
		advance(places->loading, object, OBJECT_LOADED);
	}
	return state != OBJECT_LOADING && map_insert(&places->loaded, (uintptr_t)object);
}

struct error *place_table_add(struct place_table *places, const struct place *place, uint32_t *id)
{
	TRY_ALLOC(interner_add(&places->keys, place, sizeof(*place), id));
	return NULL;
}

static inline struct cached_site *site_entry(const struct place_table *places, uint64_t address,
					     uint32_t tag)
{
	uint64_t hash = (address + ((uint64_t)tag << 24)) * UINT64_C(0x9e3779b97f4a7c15);

	return &places->sites[(size_t)(hash >> 44) & (places->site_count - 1)];
}

static inline struct cached_range *range_set(const struct place_table *places, uint64_t address,
					     uint32_t tag)
{
	return &places->ranges[2 *
			       (((address >> RANGE_SHIFT) + tag * UINT64_C(2477)) % RANGE_SETS)];
}

static void remember_site(struct place_table *places, uint64_t address, uint32_t tag, uint32_t id)
{
	/* A short recording never pays for a large cache. Short of memory, the small one serves. */
	if (++places->misses > places->site_count / 2 && places->site_count < LARGEST_SITE_CACHE) {
		struct cached_site *smaller = places->sites;
		struct cached_site *larger =
			memory_large_zeroed(4 * places->site_count, sizeof(*larger));
		size_t count = places->site_count;

		places->misses = 0;
		if (larger) {
			places->sites = larger;
			places->site_count *= 4;
			for (const struct cached_site *old = smaller; old < smaller + count; old++)
				if (old->tag)
					*site_entry(places, old->address, old->tag) = *old;
			free(smaller);
		}
	}
	*site_entry(places, address, tag) = (struct cached_site){ address, tag, id };
}

static bool is_in_function(const struct place *leaf, uint64_t offset, const struct symbol *function)
{
	struct symbol found;

	return location_symbol((struct location){ leaf->object, offset }, &found) &&
	       found.start == function->start && found.name == function->name;
}

/* Remembers as much of the 64 bytes around a leaf as lies in its function and its mapping. */
static bool remember_range(struct place_table *places, const struct mapping *mapping,
			   uint64_t address, const struct place *leaf,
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
	struct cached_range *set = range_set(places, address, tag);

	if (!is_in_function(leaf, leaf->offset - before, function) ||
	    !is_in_function(leaf, leaf->offset + after, function))
		return false;
	set[1] = set[0];
	set[0] = (struct cached_range){ address - before, tag, id, (uint32_t)(before + after) };
	return true;
}

/* 0 for a place that does not fit in 64 bits. */
static uint64_t packed(const struct place *place)
{
	uint64_t offset = place->offset & (UINT64_MAX >> (64 - PACKED_OFFSET_BITS));
	uint64_t object = object_id(place->object) + UINT64_C(1);
	/* The kernel lies at the very top. */
	bool is_high = (place->offset ^ offset) == UINT64_MAX << PACKED_OFFSET_BITS;

	if ((offset != place->offset && !is_high) || object >> (62 - PACKED_OFFSET_BITS))
		return 0;
	return (object << PACKED_OFFSET_BITS | offset) << 2 | is_high * 2U | place->is_return;
}

/* The naming takes a place for its function too, so this only saves work. */
static struct error *look_up_function(struct place_table *places,
				      const struct resolved_sample *resolved,
				      const struct site *site, const struct place *place,
				      uint32_t tag, uint32_t *id)
{
	uint64_t key = packed(place);
	const struct map_entry *known = key ? map_find(&places->functions, key) : NULL;
	struct symbol symbol;

	if (known) {
		*id = (uint32_t)known->value;
		remember_site(places, site->address, tag, *id);
		return NULL;
	}
	bool is_named = place_symbol(place, &symbol) && symbol.name &&
			is_in_function(place, symbol.start, &symbol);
	struct place function = { .object_bits = place->object_bits, is_named ? symbol.start : 0 };

	TRY(place_table_add(places, is_named ? &function : place, id));
	if (key)
		TRY_ALLOC(map_set(&places->functions, key, *id));
	if (!is_named || site->is_return ||
	    !remember_range(places, space_find(site_space(resolved, site), site->address),
			    site->address, place, &symbol, tag, *id))
		remember_site(places, site->address, tag, *id);
	return NULL;
}

static struct error *look_up(struct place_table *places, const struct resolved_sample *resolved,
			     const struct site *site, uint32_t tag, uint32_t *id)
{
	struct location location = site_location(resolved, site);
	struct place place = {
		.object_bits = 0,
		.offset = location.offset,
		.generation = location.generation,
		.is_return = site->is_return,
		.kind = !location.object && site->in_kernel ? PLACE_UNMAPPED_KERNEL : PLACE_CODE,
	};

	place.object = location.object;
	/* The address does not tell what JIT code stood there, nor whose code a foreign one is. */
	if (site->foreign || (place.object && object_kind(place.object) == OBJECT_JIT))
		return place_table_add(places, &place, id);
	if (place.object && is_loaded(places, place.object) && places->ranges)
		return look_up_function(places, resolved, site, &place, tag, id);
	TRY(place_table_add(places, &place, id));
	remember_site(places, site->address, tag, *id);
	return NULL;
}

static inline bool number_space(struct place_table *places, const struct space *space,
				bool in_kernel)
{
	struct cached_space *cached = &places->spaces[in_kernel];

	if (LIKELY(cached->tag && cached->space == space))
		return true;
	/* The low bit keeps the kernel's empty space apart from a process's. */
	struct map_entry *entry = map_insert(&places->space_numbers, (uintptr_t)space | in_kernel);

	if (!entry)
		return false;
	if (!entry->value)
		entry->value = 2 * places->space_numbers.count;
	*cached = (struct cached_space){ space, (uint32_t)entry->value };
	return true;
}

static inline bool number_spaces(struct place_table *places, const struct resolved_sample *resolved)
{
	return number_space(places, resolved->user_space, false) &&
	       number_space(places, resolved->moment.kernel, true);
}

static inline bool find_range(const struct place_table *places, uint64_t address, uint32_t tag,
			      uint32_t *id)
{
	const struct cached_range *set = range_set(places, address, tag);
	const struct cached_range *range =
		&set[set[0].tag != tag || address - set[0].start > set[0].last];

	*id = range->place;
	return range->tag == tag && address - range->start <= range->last;
}

struct error *place_table_find(struct place_table *places, const struct resolved_sample *resolved,
			       const struct site *sites, size_t count, uint32_t *ids)
{
	TRY_ALLOC(number_spaces(places, resolved));
	const uint32_t tags[2] = { places->spaces[0].tag, places->spaces[1].tag };
	size_t i = 0;

	if (count && places->ranges && !sites->is_return && !sites->foreign)
		i += find_range(places, sites->address, tags[sites->in_kernel], ids);
	for (; i < count; i++) {
		uint32_t tag = tags[sites[i].in_kernel] + sites[i].is_return;
		const struct cached_site *cached = site_entry(places, sites[i].address, tag);

		if (LIKELY(cached->address == sites[i].address && cached->tag == tag &&
			   !sites[i].foreign))
			ids[i] = cached->place;
		else
			TRY(look_up(places, resolved, &sites[i], tag, &ids[i]));
	}
	return NULL;
}

struct error *place_table_find_leaves(struct place_table *places,
				      const struct resolved_sample *resolved,
				      const struct sample_head *heads, size_t count, uint32_t *ids)
{
	TRY_ALLOC(number_spaces(places, resolved));
	const uint32_t tags[2] = { places->spaces[0].tag, places->spaces[1].tag };

	for (size_t i = 0; i < count; i++)
		place_table_prefetch(places, heads[i].ip);
	for (size_t i = 0; i < count; i++) {
		const struct sample_head *head = &heads[i];

		if (LIKELY(places->ranges &&
			   find_range(places, head->ip, tags[head->in_kernel], &ids[i])))
			continue;
		struct sample sample = *resolved->sample;
		struct resolved_sample own = *resolved;

		sample.origin.time = head->time;
		own.sample = &sample;
		own.leaf = (struct site){ head->ip, head->in_kernel };
		TRY(place_table_find(places, &own, &own.leaf, 1, &ids[i]));
	}
	return NULL;
}

void place_table_prefetch(const struct place_table *places, uint64_t address)
{
	uint32_t tag = places->spaces[address >> 63].tag;

	if (places->ranges)
		__builtin_prefetch(range_set(places, address, tag));
	else
		__builtin_prefetch(site_entry(places, address, tag));
}
