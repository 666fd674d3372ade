#include "profile/tree.h"

#include <inttypes.h>

#include "support/named_stacks.h"
#include "support/test.h"

struct fixture {
	struct profile *profile;
	struct table table;
	struct tree tree;
};

static void fixture_deinit(struct fixture *fixture)
{
	tree_deinit(&fixture->tree);
	table_deinit(&fixture->table);
	profile_destroy(fixture->profile);
}

static const char *name_of(const struct fixture *fixture, uint32_t frame)
{
	return profile_function_of(fixture->profile, frame)->name;
}

/* The tree of "walk". */
static void fixture_init(struct fixture *fixture, struct tree_options options)
{
	struct table_options by_symbol = { { { SORT_SYMBOL }, 1 }, .inclusive = true };

	fixture->profile = named_stacks_create();
	named_stacks_add(fixture->profile, "a", "main walk walk walk visit", 50);
	named_stacks_add(fixture->profile, "b", "main load walk", 30);
	named_stacks_add(fixture->profile, "a", "main walk free", 4);
	named_stacks_add(fixture->profile, "a", "main exit", 16);
	assert_ok(table_init(&fixture->table, fixture->profile, &by_symbol));
	assert_ok(tree_init(&fixture->tree, fixture->profile, &options));
	vector_for_each(row, &fixture->table.rows)
		if (strcmp(name_of(fixture, row->frame), "walk") == 0)
			assert_ok(tree_add_row(&fixture->tree, &fixture->table, row));
}

/* Each node as its name and weight, after a dot for each level. */
static void assert_tree(const struct fixture *fixture, const char *expected)
{
	CLEANUP(output_deinit) struct output text = OUTPUT_TO_MEMORY;
	const struct tree *tree = &fixture->tree;
	int depth = 0;

	for (uint32_t node = TREE_ROOT;
	     (node = tree_next(tree, node, false, &depth)) != PROFILE_NONE;) {
		output_repeat(&text, '.', (size_t)depth - 1);
		output_printf(&text, "%s=%" PRIu64 " ",
			      name_of(fixture, tree->nodes.items[node].frame),
			      tree->nodes.items[node].total.weight);
	}
	assert_string_equal(output_text(&text), expected);
}

TEST(callees_start_at_the_outermost_frame)
{
	CLEANUP(fixture_deinit) struct fixture fixture = { 0 };

	fixture_init(&fixture, (struct tree_options){ TREE_CALLEES });
	assert_ok(tree_expand_all(&fixture.tree, 0, 0));
	assert_tree(&fixture, "walk=84 .walk=50 ..walk=50 ...visit=50 .free=4 ");
	assert_int_equal(fixture.tree.nodes.items[1].ending.weight, 30);
}

TEST(folded_recursion_leads_straight_to_the_callers)
{
	CLEANUP(fixture_deinit) struct fixture fixture = { 0 };

	fixture_init(&fixture, (struct tree_options){ TREE_CALLERS, .fold_recursion = true });
	assert_ok(tree_expand_all(&fixture.tree, 0, 0));
	assert_tree(&fixture, "walk=84 .main=54 .load=30 ..main=30 ");
}

TEST(a_tree_grows_only_where_asked_and_drops_light_branches)
{
	CLEANUP(fixture_deinit) struct fixture fixture = { 0 };

	fixture_init(&fixture, (struct tree_options){ TREE_CALLEES, .fold_recursion = true });
	assert_ok(tree_expand(&fixture.tree, TREE_ROOT, 0));
	assert_tree(&fixture, "walk=84 ");
	assert_ok(tree_expand(&fixture.tree, 1, 5));
	assert_ok(tree_expand(&fixture.tree, 1, 0));
	assert_tree(&fixture, "walk=84 .visit=50 ");
}

/* The weight of the stacks that start, from the leaf, with the frames on the way to the node. */
static uint64_t plain_weight(const struct tree *tree, uint32_t node, int depth)
{
	uint64_t weight = 0;

	vector_for_each(stack, &tree->profile->rows) {
		int position = depth <= stack->depth ? depth : -1;

		for (uint32_t at = node;
		     position > 0 && stack->frames[position - 1] == tree->nodes.items[at].frame;
		     at = tree->nodes.items[at].parent)
			position--;
		weight += position == 0 ? stack->weight : 0;
	}
	return weight;
}

TEST(random_trees_equal_a_search_of_the_stacks)
{
	CLEANUP(fixture_deinit) struct fixture fixture = { named_stacks_create() };
	struct tree *tree = &fixture.tree;
	uint64_t seed = 2;
	int depth = 0;

	for (int i = 0; i < 300; i++) {
		char stack[16] = "";

		for (size_t at = 2 * (size_t)test_random_below(&seed, 6) + 2; at; at -= 2)
			memcpy(stack + at - 2, &"a a b c "[2 * (size_t)test_random_below(&seed, 4)],
			       2);
		named_stacks_add(fixture.profile, "x", stack, 1 + test_random_below(&seed, 9));
	}
	assert_ok(tree_init(tree, fixture.profile, &(struct tree_options){ TREE_CALLERS }));
	vector_for_each(stack, &fixture.profile->rows)
		assert_ok(tree_add_stack(tree, stack, 0));
	assert_ok(tree_expand_all(tree, 8, 0));
	assert_true(tree->nodes.count > 40);
	for (uint32_t node = TREE_ROOT;
	     (node = tree_next(tree, node, false, &depth)) != PROFILE_NONE;) {
		assert_true(tree->nodes.items[node].total.weight >= 8);
		assert_int_equal(tree->nodes.items[node].total.weight,
				 plain_weight(tree, node, depth));
	}
}
