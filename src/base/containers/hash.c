#include "base/containers/hash.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

uint64_t hash_bytes(const void *bytes, size_t size, uint64_t seed)
{
	/* A seed of xxHash's own would make it derive a new secret for each long input. */
	return XXH3_64bits(bytes ? bytes : "", bytes ? size : 0) ^ hash_number(seed);
}
