/* Compressed records that each hold one whole frame of regular records, as ours do, and so can be
 * read in any order. For this folder only. */
#pragma once

#include <zstd.h>

#include "base/compiler.h"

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

/* Takes such records and regular ones until about a chunk is full, or one is neither. */
void unpack(ZSTD_DCtx *decompressor, struct unpacking *unpacking);
