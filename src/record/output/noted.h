/* Which addresses of one object have been noted for their names. Every frame of every sample is
 * looked up here, so it is a bitmap, which stays in the processor's cache. */
#pragma once

#include "base/containers/map.h"

enum {
	NOTED_BLOCK_SIZE =
		1024, /* offsets, each with a bit as a leaf and one as a return address */
	NOTED_BLOCK_WORDS = 2 * NOTED_BLOCK_SIZE / 64,
};

/* All zeros is an empty set. */
struct noted_offsets {
	struct map blocks; /* by offset / NOTED_BLOCK_SIZE */
};

static inline bool noted_offsets_has(const struct noted_offsets *noted, uint64_t offset,
				     bool is_return)
{
	const uint64_t *words = map_pointer(&noted->blocks, offset / NOTED_BLOCK_SIZE);
	unsigned bit = (unsigned)(offset % NOTED_BLOCK_SIZE) * 2 + is_return;

	return words && words[bit / 64] >> bit % 64 & 1;
}

MUST_USE bool noted_offsets_add(struct noted_offsets *noted, uint64_t offset, bool is_return);
/* Leaves an empty set. */
void noted_offsets_deinit(struct noted_offsets *noted);
