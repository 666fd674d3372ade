/* Sorts stacks from the root, which lays them out as a walk of their tree without building one. */
#pragma once

#include "base/error.h"

struct ordered_stack {
	const uint32_t *frames; /* leaf first */
	uint32_t id; /* the caller's */
	uint32_t key;
	uint16_t depth;
	uint16_t shared; /* set to the frames, from the root, that it shares with the one before */
};

/* Frames compare by `ranks[frame]`, which is below UINT32_MAX, and a caller comes before its
 * callees. Equal stacks end up together, in an order that the input fixes. */
MUST_USE struct error *stacks_order(struct ordered_stack *stacks, size_t count,
				    const uint32_t *ranks);

/* `level` counts from the root. */
static inline uint32_t ordered_frame(const struct ordered_stack *stack, size_t level)
{
	return stack->frames[stack->depth - 1 - level];
}

static inline bool ordered_repeats(const struct ordered_stack *stacks, size_t index)
{
	return index && stacks[index].shared == stacks[index].depth;
}

static inline int first_order(const int *orders, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (orders[i])
			return orders[i];
	return 0;
}

/* The first of several comparisons that is not a tie. */
#define FIRST_ORDER(...) \
	first_order((const int[]){ __VA_ARGS__ }, ARRAY_SIZE(((const int[]){ __VA_ARGS__ })))

typedef int id_comparison(const void *context, uint32_t a, uint32_t b);

/* The ids from 0 to `count` in order, and the place of each in that order. */
struct ranking {
	uint32_t *order;
	uint32_t *ranks;
};

MUST_USE struct error *ranking_init(struct ranking *ranking, size_t count, id_comparison *compare,
				    const void *context);
void ranking_deinit(struct ranking *ranking);
