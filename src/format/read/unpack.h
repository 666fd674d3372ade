/* Compressed records that each hold one whole frame of regular records, as ours do, and so can be
 * read in any order. Private to src/format. */
#pragma once

#include <zstd.h>

#include "format/limits.h"

/* A buffer of this size takes what one call gives. */
#define UNPACKED_MAX (2 * MIB)

struct unpacking {
	const uint8_t *packed;
	size_t packed_size;
	size_t limit; /* no record is taken that starts at or past it */
	uint8_t *plain;
	size_t plain_capacity;
	/* The results. */
	size_t consumed;
	size_t produced;
	size_t frames;
};

/* Such a compressed record is left to the spool, which holds all of them to a limit. */
static inline bool frame_is_too_dense(size_t record_size, uint64_t plain_size)
{
	return plain_size / LIMIT_DECOMPRESSED_RATIO >= record_size;
}

/* Takes such records and regular ones until about a chunk is full, or one is neither. */
void unpack(ZSTD_DCtx *decompressor, struct unpacking *unpacking);
