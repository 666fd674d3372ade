/* A part of a whole as a percentage, for output. An empty whole gives 0. */
#pragma once

#include <stdint.h>

static inline double percent_of(uint64_t part, uint64_t whole)
{
	return whole ? 100.0 * (double)part / (double)whole : 0;
}
