/* The callers or the callees of some code, as a tree that grows only where it is asked to.
 *
 *	TRY(tree_init(&tree, profile, &(struct tree_options){ .direction = TREE_CALLERS }));
 *	TRY(tree_add_row(&tree, &table, row));
 *	TRY(tree_expand(&tree, TREE_ROOT, 0));	// the root's children are the row's functions
 */
#pragma once

#include "profile/table/table.h"

enum tree_direction {
	TREE_CALLEES, /* a child is called by its parent */
	TREE_CALLERS,
};

struct tree_options {
	enum tree_direction direction;
	bool fold_recursion; /* a function that calls itself makes one node */
	/* By frame: equal numbers below `group_count` share a node. NULL: by function. Not copied.
	 */
	const uint32_t *frame_groups;
	uint32_t group_count;
	uint32_t max_depth; /* of the nodes that tree_expand_all() makes; 0 for no limit */
};

enum {
	TREE_ROOT = 0
};

struct tree_node {
	uint32_t frame; /* one of those it stands for; PROFILE_NONE in the root */
	uint32_t parent; /* PROFILE_NONE in the root */
	struct amount total;
	uint32_t stack_count; /* how many of the added stacks make up `total` */
	/* These hold once it is expanded. The children lie side by side, heaviest first. */
	bool expanded;
	bool cut; /* at the options' `max_depth`, though weight enough for a child goes on */
	struct amount ending; /* of the stacks that go no further */
	uint32_t first_child;
	uint32_t child_count;
	/* The paths that expanding it reads. */
	uint32_t first_path;
	uint32_t path_count;
};

/* Read `nodes` freely. Expanding moves them, so keep indexes. The profile must outlive it. */
struct tree {
	const struct profile *profile;
	struct tree_options options;
	VECTOR(struct tree_node) nodes;

	VECTOR(struct tree_path) paths;
	VECTOR(struct tree_path) spare;
	VECTOR(struct tree_branch) branches;
	uint32_t *branch_of_group;
	uint32_t *functions; /* by frame, if the options have no groups */
};

/* An empty tree. Call tree_deinit() after a failure too. */
MUST_USE struct error *tree_init(struct tree *tree, const struct profile *profile,
				 const struct tree_options *options);
void tree_deinit(struct tree *tree);
/* Empties it for another use, which is cheaper than making a new one. */
void tree_clear(struct tree *tree);

/* Stacks are added before the root is expanded. */

/* Adds a stack from the frame at `position` (0 is the leaf) on, in the tree's direction. */
MUST_USE struct error *tree_add_stack(struct tree *tree, const struct profile_row *stack,
				      uint32_t position);
/* Adds every stack that holds the row: for callees from its outermost frame there, and for callers
 * from its innermost. Reads all the stacks once. */
MUST_USE struct error *tree_add_row(struct tree *tree, const struct table *table,
				    const struct table_row *row);

/* Gives a node its children, less those lighter than `min_weight`. Only the first call counts. */
MUST_USE struct error *tree_expand(struct tree *tree, uint32_t node, uint64_t min_weight);
/* Expands every node. A child is kept if it has `min_weight`, and `min_share` (from 0 to 1) of what
 * its parent passes on. */
MUST_USE struct error *tree_expand_all(struct tree *tree, uint64_t min_weight, double min_share);

/* The node after this one in a walk that takes parents first, or PROFILE_NONE. Adds the change of
 * level to `*depth`. */
uint32_t tree_next(const struct tree *tree, uint32_t node, int *depth);

static inline bool tree_is_last_child(const struct tree *tree, uint32_t node)
{
	const struct tree_node *parent = &tree->nodes.items[tree->nodes.items[node].parent];

	return node + 1 == parent->first_child + parent->child_count;
}
