#include "base/containers/map.h"

#include <stdlib.h>
#include <string.h>

#include "base/containers/memory.h"

static struct map_entry *slot_for(const struct map *map, uint64_t key)
{
	for (size_t slot = (size_t)hash_number(key);; slot++) {
		struct map_entry *entry = &map->entries[slot & (map->capacity - 1)];

		if (!entry->key || entry->key == key)
			return entry;
	}
}

static bool grow(struct map *map)
{
	struct map larger = *map;

	larger.capacity = MAX(2 * map->capacity, 16);
	larger.entries = memory_large_zeroed(larger.capacity + 1, sizeof(*larger.entries));
	if (!larger.entries)
		return false;
	if (map->entries) {
		for (size_t i = 0; i < map->capacity; i++)
			if (map->entries[i].key)
				*slot_for(&larger, map->entries[i].key) = map->entries[i];
		larger.entries[larger.capacity] = map->entries[map->capacity];
	}
	free(map->entries);
	*map = larger;
	return true;
}

struct map_entry *map_insert(struct map *map, uint64_t key)
{
	if ((!map->entries || map->count >= map->capacity / 8 * 5) && !grow(map))
		return NULL;
	struct map_entry *entry = key ? slot_for(map, key) : &map->entries[map->capacity];

	if (key ? !entry->key : !map->has_zero) {
		*entry = (struct map_entry){ .key = key, .value = 0 };
		map->has_zero |= !key;
		map->count++;
	}
	return entry;
}

bool map_set(struct map *map, uint64_t key, uint64_t value)
{
	struct map_entry *entry = map_insert(map, key);

	if (entry)
		entry->value = value;
	return entry;
}

bool map_set_pointer(struct map *map, uint64_t key, void *pointer)
{
	struct map_entry *entry = map_insert(map, key);

	if (entry)
		entry->pointer = pointer;
	return entry;
}

void map_remove(struct map *map, uint64_t key)
{
	struct map_entry *entry = map_find(map, key);

	if (!entry)
		return;
	map->count--;
	if (!key) {
		map->has_zero = false;
		return;
	}
	/* Move back each later entry of the run that the hole would cut off from its home slot. */
	size_t mask = map->capacity - 1;
	size_t hole = (size_t)(entry - map->entries);

	for (size_t at = (hole + 1) & mask; map->entries[at].key; at = (at + 1) & mask) {
		size_t home = (size_t)hash_number(map->entries[at].key) & mask;

		if (((at - home) & mask) >= ((at - hole) & mask)) {
			map->entries[hole] = map->entries[at];
			hole = at;
		}
	}
	map->entries[hole].key = 0;
}

void map_clear(struct map *map)
{
	if (map->entries)
		memset(map->entries, 0, (map->capacity + 1) * sizeof(*map->entries));
	map->count = 0;
	map->has_zero = false;
}

void map_deinit(struct map *map)
{
	free(map->entries);
	*map = (struct map){ 0 };
}

struct map_entry *map_next(const struct map *map, const struct map_entry *entry)
{
	size_t slot = entry ? (size_t)(entry - map->entries) + 1 : 0;

	for (; slot < map->capacity; slot++)
		if (map->entries[slot].key)
			return &map->entries[slot];
	return slot == map->capacity && map->has_zero ? &map->entries[slot] : NULL;
}
