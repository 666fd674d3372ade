#include "profile/tree/tree.h"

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

	for (uint32_t node = TREE_ROOT; (node = tree_next(tree, node, &depth)) != PROFILE_NONE;) {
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

static bool leads_to(const struct tree *tree, const struct profile_row *stack, uint32_t node,
		     int depth)
{
	if (depth > stack->depth)
		return false;
	for (; depth; depth--, node = tree->nodes.items[node].parent)
		if (stack->frames[depth - 1] != tree->nodes.items[node].frame)
			return false;
	return true;
}

/* The profile has three frames, each of its own function. */
static void check_node(const struct tree *tree, uint32_t index, int depth, uint64_t min_weight)
{
	const struct tree_node *node = &tree->nodes.items[index];
	uint64_t total = 0, ending = 0, onward[3] = { 0 };
	uint32_t stacks = 0, children = 0;

	vector_for_each(stack, &tree->profile->rows) {
		if (!leads_to(tree, stack, index, depth))
			continue;
		stacks++;
		total += stack->weight;
		*(depth == stack->depth ? &ending : &onward[stack->frames[depth]]) += stack->weight;
	}
	for (size_t i = 0; i < ARRAY_SIZE(onward); i++)
		children += onward[i] >= min_weight;
	assert_int_equal(node->total.weight, total);
	assert_int_equal(node->ending.weight, ending);
	assert_int_equal(node->stack_count, stacks);
	assert_int_equal(node->child_count, children);
}

TEST(random_trees_equal_a_search_of_the_stacks)
{
	CLEANUP(fixture_deinit) struct fixture fixture = { named_stacks_create() };
	struct tree *tree = &fixture.tree;
	uint64_t seed = 2;

	for (int i = 0; i < 3000; i++) {
		char stack[24] = "";

		for (size_t at = 2 * (size_t)test_random_below(&seed, 10) + 2; at; at -= 2)
			memcpy(stack + at - 2,
			       &"a a a b c "[2 * (size_t)test_random_below(&seed, 5)], 2);
		named_stacks_add(fixture.profile, "x", stack, 1 + test_random_below(&seed, 9));
	}
	assert_ok(tree_init(tree, fixture.profile, &(struct tree_options){ TREE_CALLERS }));
	for (uint64_t min_weight = 20; min_weight < 5000; min_weight *= 4) {
		int depth = 0;

		tree_clear(tree);
		vector_for_each(stack, &fixture.profile->rows)
			assert_ok(tree_add_stack(tree, stack, 0));
		assert_ok(tree_expand_all(tree, min_weight, 0));
		for (uint32_t node = TREE_ROOT; node != PROFILE_NONE;
		     node = tree_next(tree, node, &depth))
			check_node(tree, node, depth, min_weight);
	}
}
