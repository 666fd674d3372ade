/* xxHash picks its instructions as it is compiled. GCC compiles it here for AVX2, with which it is
 * twice as fast. */
#if defined(__x86_64__) && !defined(__clang__)
#pragma GCC target("avx2")
#endif

#include "base/formats/checksum.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

uint64_t checksum_by_wide_vectors(const void *bytes, size_t size)
{
	return XXH3_64bits(bytes, size);
}
