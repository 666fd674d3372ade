#include "profile/stack_order.h"

#include "support/test.h"

enum {
	STACKS = 300,
	DEPTH = 6
};

TEST(stacks_are_ordered_from_the_root_with_what_they_share)
{
	static const uint32_t ranks[] = { 5, 0, 5, UINT32_MAX - 1 };
	uint32_t frames[STACKS][DEPTH];
	struct ordered_stack stacks[STACKS];
	bool seen[STACKS] = { 0 };
	uint64_t random = 7;

	for (uint32_t id = 0; id < STACKS; id++) {
		for (size_t i = 0; i < DEPTH; i++)
			frames[id][i] = test_random_below(&random, ARRAY_SIZE(ranks));
		stacks[id] = (struct ordered_stack){
			frames[id], id, .depth = (uint16_t)(1 + test_random_below(&random, DEPTH))
		};
	}
	assert_ok(stacks_order(stacks, STACKS, ranks));
	assert_int_equal(stacks[0].shared, 0);
	seen[stacks[0].id] = true;
	for (size_t i = 1; i < STACKS; i++) {
		const struct ordered_stack *a = &stacks[i - 1], *b = &stacks[i];
		size_t level = 0;

		while (level < MIN(a->depth, b->depth) &&
		       ranks[ordered_frame(a, level)] == ranks[ordered_frame(b, level)])
			level++;
		assert_int_equal(b->shared, level);
		assert_true(level == a->depth ||
			    (level < b->depth &&
			     ranks[ordered_frame(a, level)] < ranks[ordered_frame(b, level)]));
		assert_false(seen[b->id]);
		seen[b->id] = true;
	}
}
