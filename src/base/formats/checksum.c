#include "base/formats/checksum.h"

#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

struct checksum {
	XXH3_state_t state;
};

uint64_t checksum_of(const void *bytes, size_t size)
{
#ifdef __x86_64__
	if (size && __builtin_cpu_supports("avx2"))
		return checksum_by_wide_vectors(bytes, size);
#endif
	return XXH3_64bits(bytes ? bytes : "", bytes ? size : 0);
}

struct checksum *checksum_create(void)
{
	struct checksum *checksum = aligned_alloc(_Alignof(struct checksum), sizeof(*checksum));

	if (checksum) {
		XXH3_INITSTATE(&checksum->state);
		XXH3_64bits_reset(&checksum->state);
	}
	return checksum;
}

void checksum_add(struct checksum *checksum, const void *bytes, size_t size)
{
	XXH3_64bits_update(&checksum->state, bytes, size);
}

uint64_t checksum_take(struct checksum *checksum)
{
	uint64_t sum = XXH3_64bits_digest(&checksum->state);

	XXH3_64bits_reset(&checksum->state);
	return sum;
}
