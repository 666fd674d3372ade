/* A big-endian compiler fills a word of bit fields from the top, a little-endian one from below. */
#pragma once

#include "base/compiler.h"

enum bit_order {
	BITS_TO_BIG_ENDIAN,
	BITS_TO_LITTLE_ENDIAN,
};

uint64_t reorder_attr_flags(uint64_t flags, enum bit_order order);
uint64_t reorder_branch_flags(uint64_t flags, enum bit_order order);
