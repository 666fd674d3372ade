/* Undoes the compression of sections and of kernel modules. */
#pragma once

#include "base/compiler.h"

enum packing {
	PACKING_ZLIB,
	PACKING_ZSTD,
};

/* Allocates `size` bytes and a NUL. NULL unless the input expands to just that, or if it claims to
 * grow more than any real data does. */
uint8_t *expand_exactly(enum packing packing, const void *packed, size_t packed_size,
			uint64_t size);

/* The same for a whole file in xz, zstd or gzip, which it tells by its first bytes. */
uint8_t *expand_file(const void *packed, size_t packed_size, size_t *size);
