/* A hash table from any 64-bit key to a 64-bit value or a pointer. All zeros is an empty map. */
#pragma once

#include "base/compiler.h"
#include "base/containers/hash.h"

struct map_entry {
	uint64_t key;
	union {
		uint64_t value;
		void *pointer;
	};
};

struct map {
	/* `capacity` slots in which key 0 means empty, then one for key 0 itself. */
	struct map_entry *entries;
	size_t capacity;
	size_t count;
	bool has_zero;
};

/* An entry's address holds until the next insertion or removal. NULL if the key is absent. */
static inline struct map_entry *map_find(const struct map *map, uint64_t key)
{
	if (UNLIKELY(!map->entries))
		return NULL;
	if (UNLIKELY(!key))
		return map->has_zero ? &map->entries[map->capacity] : NULL;
	for (size_t slot = (size_t)hash_number(key);; slot++) {
		struct map_entry *entry = &map->entries[slot & (map->capacity - 1)];

		if (entry->key == key)
			return entry;
		if (!entry->key)
			return NULL;
	}
}

/* For several keys that are about to be looked up, so that they wait for memory together.
 * Unless it is inlined at once, gcc takes it for a function without effect and drops the call. */
__attribute__((always_inline)) static inline void map_prefetch(const struct map *map, uint64_t key)
{
	if (map->entries)
		__builtin_prefetch(&map->entries[(size_t)hash_number(key) & (map->capacity - 1)]);
}

static inline void *map_pointer(const struct map *map, uint64_t key)
{
	const struct map_entry *entry = map_find(map, key);

	return entry ? entry->pointer : NULL;
}

/* Finds the key, or adds it with the value 0. NULL when short of memory. */
MUST_USE struct map_entry *map_insert(struct map *map, uint64_t key);
MUST_USE bool map_set(struct map *map, uint64_t key, uint64_t value);
MUST_USE bool map_set_pointer(struct map *map, uint64_t key, void *pointer);
void map_remove(struct map *map, uint64_t key);
void map_clear(struct map *map);
void map_deinit(struct map *map);

/* The entry after `entry`, or the first after NULL, in no useful order. */
struct map_entry *map_next(const struct map *map, const struct map_entry *entry);

#define map_for_each(entry, map) \
	for (struct map_entry *entry = map_next(map, NULL); entry; entry = map_next(map, entry))

static inline uint64_t map_pair(uint32_t high, uint32_t low)
{
	return (uint64_t)high << 32 | low;
}
