/* Numbers distinct byte strings 0, 1, 2... in order of arrival. All zeros is an empty interner.
 * A struct used as a key must have its padding zeroed. */
#pragma once

#include "base/containers/arena.h"
#include "base/containers/vector.h"

struct interned {
	const char *bytes; /* aligned to 8, followed by a NUL, and fixed until interner_deinit() */
	uint32_t size;
	uint32_t hash;
};

struct interner {
	VECTOR(struct interned) keys; /* by id */
	/* 0, or id + 1 under the bits of the hash that do not choose the slot. Those spare most
	 * probes a look at a key. */
	uint32_t *slots;
	size_t slot_count;
	struct arena arena;
};

/* False when short of memory. The key is new if `*id` equals the count before the call. */
MUST_USE bool interner_add(struct interner *interner, const void *key, size_t size, uint32_t *id);
MUST_USE bool interner_find(const struct interner *interner, const void *key, size_t size,
			    uint32_t *id);
/* The one copy of `string`, so that equal strings have equal addresses. NULL if short of memory. */
MUST_USE const char *interner_string(struct interner *interner, const char *string);
void interner_deinit(struct interner *interner);

static inline size_t interner_count(const struct interner *interner)
{
	return interner->keys.count;
}

static inline const void *interner_key(const struct interner *interner, uint32_t id)
{
	return interner->keys.items[id].bytes;
}
