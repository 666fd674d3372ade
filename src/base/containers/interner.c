#include "base/containers/interner.h"

#include "base/containers/hash.h"
#include "base/containers/memory.h"

static uint32_t slot_value(size_t slot_count, uint32_t hash, size_t id)
{
	return (hash & ~(uint32_t)(slot_count - 1)) | ((uint32_t)id + 1);
}

static uint32_t id_in(const struct interner *interner, uint32_t slot)
{
	return (slot & (uint32_t)(interner->slot_count - 1)) - 1;
}

static uint32_t *slot_for(const struct interner *interner, const void *key, size_t size,
			  uint32_t hash)
{
	uint32_t mask = (uint32_t)(interner->slot_count - 1);

	for (size_t at = hash;; at++) {
		uint32_t *slot = &interner->slots[at & mask];

		if (!*slot)
			return slot;
		if ((*slot ^ hash) & ~mask)
			continue;
		const struct interned *other = &interner->keys.items[id_in(interner, *slot)];

		if (other->size == size && (!size || !memcmp(other->bytes, key, size)))
			return slot;
	}
}

static bool grow(struct interner *interner)
{
	size_t count = MAX(2 * interner->slot_count, 32);
	uint32_t *slots = memory_large_zeroed(count, sizeof(*slots));

	if (!slots)
		return false;
	for (size_t id = 0; id < interner->keys.count; id++) {
		size_t at = interner->keys.items[id].hash;

		while (slots[at & (count - 1)])
			at++;
		slots[at & (count - 1)] = slot_value(count, interner->keys.items[id].hash, id);
	}
	free(interner->slots);
	interner->slots = slots;
	interner->slot_count = count;
	return true;
}

bool interner_add(struct interner *interner, const void *key, size_t size, uint32_t *id)
{
	if (size >= INT32_MAX || interner->keys.count >= INT32_MAX)
		return false;
	if (interner->keys.count >= interner->slot_count / 2 && !grow(interner))
		return false;
	uint32_t hash = (uint32_t)hash_bytes(key, size, 0);
	uint32_t *slot = slot_for(interner, key, size, hash);

	if (!*slot) {
		struct interned copy = { arena_substring(&interner->arena, key, size),
					 (uint32_t)size, hash };

		if (!copy.bytes || !vector_push(&interner->keys, copy))
			return false;
		*slot = slot_value(interner->slot_count, hash, interner->keys.count - 1);
	}
	*id = id_in(interner, *slot);
	return true;
}

bool interner_find(const struct interner *interner, const void *key, size_t size, uint32_t *id)
{
	if (!interner->slot_count)
		return false;
	uint32_t slot = *slot_for(interner, key, size, (uint32_t)hash_bytes(key, size, 0));

	if (slot)
		*id = id_in(interner, slot);
	return slot;
}

const char *interner_string(struct interner *interner, const char *string)
{
	uint32_t id;

	if (!interner_add(interner, string, strlen(string), &id))
		return NULL;
	return interner_key(interner, id);
}

void interner_deinit(struct interner *interner)
{
	vector_deinit(&interner->keys);
	free(interner->slots);
	arena_deinit(&interner->arena);
	*interner = (struct interner){ 0 };
}
