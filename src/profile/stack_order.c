/* A multikey quicksort: each frame is fetched once, and none past where a stack stands alone. */
#include "profile/stack_order.h"

#include "base/containers/vector.h"

#define KEY_ENDED 0
#define PREFETCH_DISTANCE 12

/* Stacks that agree below `level`. */
struct stack_range {
	struct ordered_stack *stacks;
	size_t count;
	uint32_t level;
	uint16_t shared; /* by its first with the stack before the span */
	bool has_keys;
};

static void fetch_keys(const struct stack_range *span, const uint32_t *ranks)
{
	for (size_t i = 0; i < span->count; i++) {
		struct ordered_stack *stack = &span->stacks[i];

		if (i + PREFETCH_DISTANCE < span->count) {
			const struct ordered_stack *ahead = stack + PREFETCH_DISTANCE;

			if (ahead->depth > span->level)
				__builtin_prefetch(ahead->frames + ahead->depth - 1 - span->level);
		}
		stack->key = span->level < stack->depth
				     ? ranks[ordered_frame(stack, span->level)] + 1
				     : KEY_ENDED;
	}
}

/* Moves the stacks with keys below `bound` to the front, and counts them. It does not branch on
 * the keys, which no predictor could learn. */
static size_t partition(struct ordered_stack *stacks, size_t count, uint64_t bound)
{
	size_t below = 0;

	for (size_t i = 0; i < count; i++) {
		struct ordered_stack stack = stacks[i];

		stacks[i] = stacks[below];
		stacks[below] = stack;
		below += stack.key < bound;
	}
	return below;
}

/* Cuts a span into those below a pivot, equal to it, and above it. */
static void split(const struct stack_range *span, uint64_t *random, struct stack_range parts[3])
{
	struct ordered_stack *stacks = span->stacks;

	*random = *random * UINT64_C(6364136223846793005) + 1;
	uint32_t pivot = stacks[(*random >> 32) * span->count >> 32].key;
	size_t up_to = partition(stacks, span->count, (uint64_t)pivot + 1);
	size_t below = partition(stacks, up_to, pivot);
	uint16_t level = (uint16_t)span->level;

	parts[0] = (struct stack_range){ stacks, below, level, span->shared, true };
	parts[1] = (struct stack_range){ stacks + below, up_to - below, span->level + 1,
					 below ? level : span->shared, false };
	parts[2] = (struct stack_range){ stacks + up_to, span->count - up_to, level, level, true };
	if (pivot != KEY_ENDED)
		return;
	for (size_t i = 1; i < parts[1].count; i++)
		parts[1].stacks[i].shared = level;
	parts[1].count = 1;
}

struct error *stacks_order(struct ordered_stack *stacks, size_t count, const uint32_t *ranks)
{
	AUTO_VECTOR VECTOR(struct stack_range) pending = { 0 };
	uint64_t random = 1;

	if (count)
		TRY_ALLOC(vector_push(&pending, (struct stack_range){ stacks, count }));
	while (pending.count) {
		struct stack_range span = pending.items[--pending.count];
		struct stack_range parts[3];

		if (span.count == 1) {
			span.stacks->shared = span.shared;
			continue;
		}
		if (!span.has_keys)
			fetch_keys(&span, ranks);
		split(&span, &random, parts);
		for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
			if (parts[i].count)
				TRY_ALLOC(vector_push(&pending, parts[i]));
	}
	return NULL;
}

struct comparer {
	id_comparison *compare;
	const void *context;
};

static int compare_ids(const void *a, const void *b, void *context)
{
	const struct comparer *comparer = context;

	return comparer->compare(comparer->context, *(const uint32_t *)a, *(const uint32_t *)b);
}

struct error *ranking_init(struct ranking *ranking, size_t count, id_comparison *compare,
			   const void *context)
{
	ranking->order = calloc(count + 1, sizeof(uint32_t));
	ranking->ranks = calloc(count + 1, sizeof(uint32_t));
	TRY_ALLOC(ranking->order && ranking->ranks);
	for (uint32_t id = 0; id < count; id++)
		ranking->order[id] = id;
	qsort_r(ranking->order, count, sizeof(uint32_t), compare_ids,
		&(struct comparer){ compare, context });
	for (uint32_t rank = 0; rank < count; rank++)
		ranking->ranks[ranking->order[rank]] = rank;
	return NULL;
}

void ranking_deinit(struct ranking *ranking)
{
	free(ranking->order);
	free(ranking->ranks);
}
