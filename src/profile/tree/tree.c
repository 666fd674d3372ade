/* Each node owns a range of paths. Expanding it takes one step along each, and sorts the range by
 * where the step leads. So a branch that is too light is dropped before anything below it is read.
 */
#include "profile/tree/tree.h"

#include <math.h>

#include "profile/tree/spine.h"

struct tree_branch {
	uint32_t group;
	uint32_t frame;
	struct amount total;
	uint32_t stack_count;
	uint32_t path_count;
	uint32_t next_path; /* where its next path goes; PROFILE_NONE if it is dropped */
};

struct error *tree_init(struct tree *tree, const struct profile *profile,
			const struct tree_options *options)
{
	*tree = (struct tree){ .profile = profile, .options = *options };
	if (!options->frame_groups) {
		TRY_ALLOC(tree->functions = calloc(profile->frames.count + 1, sizeof(uint32_t)));
		for (size_t i = 0; i < profile->frames.count; i++)
			tree->functions[i] = profile->frames.items[i].function;
		tree->options.frame_groups = tree->functions;
		tree->options.group_count = (uint32_t)profile->functions.count;
	}
	TRY_ALLOC(tree->branch_of_group =
			  calloc((size_t)tree->options.group_count + 1, sizeof(uint32_t)));
	TRY_ALLOC(vector_extend(&tree->nodes, 1));
	tree_clear(tree);
	return NULL;
}

void tree_deinit(struct tree *tree)
{
	vector_deinit(&tree->nodes);
	vector_deinit(&tree->paths);
	vector_deinit(&tree->spare);
	vector_deinit(&tree->branches);
	free(tree->branch_of_group);
	free(tree->functions);
	*tree = (struct tree){ 0 };
}

void tree_clear(struct tree *tree)
{
	tree->nodes.count = 1;
	tree->nodes.items[TREE_ROOT] = (struct tree_node){ PROFILE_NONE, PROFILE_NONE };
	tree->paths.count = 0;
}

struct error *tree_add_stack(struct tree *tree, const struct profile_row *stack, uint32_t position)
{
	bool to_callers = tree->options.direction == TREE_CALLERS;
	struct tree_node *root = &tree->nodes.items[TREE_ROOT];
	struct tree_path path = {
		.frames = stack->frames,
		.amount = { stack->weight, stack->samples },
		.position = (int32_t)position,
		.left = (uint16_t)(to_callers ? stack->depth - position : position + 1),
	};

	TRY_ALLOC(vector_push(&tree->paths, path));
	amount_add(&root->total, path.amount);
	root->stack_count++;
	root->path_count++;
	return NULL;
}

struct error *tree_add_row(struct tree *tree, const struct table *table,
			   const struct table_row *row)
{
	bool to_callers = tree->options.direction == TREE_CALLERS;
	uint32_t label_group = table->label_groups[row->label];
	uint32_t frame_group = table->frame_groups[row->frame];

	vector_for_each(member, &table->members) {
		const struct profile_row *stack = &table->profile->rows.items[*member];

		if (table->label_groups[stack->label] != label_group)
			continue;
		for (uint32_t step = 0; step < stack->depth; step++) {
			uint32_t position = to_callers ? step : stack->depth - 1 - step;

			if (table->frame_groups[stack->frames[position]] == frame_group) {
				TRY(tree_add_stack(tree, stack, position));
				break;
			}
		}
	}
	return NULL;
}

/* The vector has room for every branch. */
static inline uint32_t branch_for(struct tree *tree, uint32_t group, uint32_t frame)
{
	uint32_t index = tree->branch_of_group[group];

	if (LIKELY(index < tree->branches.count && tree->branches.items[index].group == group))
		return index;
	index = (uint32_t)tree->branches.count++;
	tree->branch_of_group[group] = index;
	tree->branches.items[index] = (struct tree_branch){ group, frame };
	return index;
}

/* Moves each path of the node on by one function, and sums up the branches that they take. */
static void take_step(struct tree *tree, struct tree_node *node)
{
	const uint32_t *groups = tree->options.frame_groups;
	int32_t stride = tree->options.direction == TREE_CALLERS ? 1 : -1;
	struct tree_path *path = tree->paths.items + node->first_path;
	const struct tree_path *end = path + node->path_count;
	bool folds = tree->options.fold_recursion;

	for (; path < end; path++) {
		if (!path->left) {
			path->branch = PROFILE_NONE;
			amount_add(&node->ending, path->amount);
			continue;
		}
		if (end - path > 16)
			__builtin_prefetch(path[16].frames + MAX(path[16].position, 0));
		uint32_t frame = path->frames[path->position];
		uint32_t group = groups[frame];

		do {
			path->position += stride;
			path->left--;
		} while (folds && path->left && groups[path->frames[path->position]] == group);
		path->branch = branch_for(tree, group, frame);

		struct tree_branch *branch = &tree->branches.items[path->branch];

		amount_add(&branch->total, path->amount);
		branch->stack_count++;
		branch->path_count++;
	}
}

/* Among equals, perf puts the higher address first. */
static int compare_children(const void *left, const void *right, void *context)
{
	const struct tree_node *a = left, *b = right;
	const struct profile *profile = context;
	const struct profile_function *first = profile_function_of(profile, a->frame);
	const struct profile_function *second = profile_function_of(profile, b->frame);
	int order = COMPARE(b->total.weight, a->total.weight);

	if (!order)
		order = COMPARE(second->object, first->object);
	if (!order)
		order = COMPARE(second->start, first->start);
	if (!order)
		order = strcmp(second->name, first->name);
	return order ? order : COMPARE(b->frame, a->frame);
}

static struct error *add_children(struct tree *tree, uint32_t parent, uint64_t min_weight)
{
	size_t first = tree->nodes.count;

	vector_for_each(branch, &tree->branches) {
		struct tree_node child = { branch->frame, parent, branch->total,
					   branch->stack_count, .path_count = branch->path_count };

		branch->next_path = PROFILE_NONE;
		if (branch->total.weight >= min_weight)
			TRY_ALLOC(vector_push(&tree->nodes, child));
	}
	if (tree->nodes.count >= PROFILE_NONE)
		return error_new(ERROR_LIMIT, "a call tree has over 4 billion nodes");
	if (tree->nodes.count - first > 1)
		qsort_r(tree->nodes.items + first, tree->nodes.count - first,
			sizeof(struct tree_node), compare_children, (void *)tree->profile);
	tree->nodes.items[parent].first_child = (uint32_t)first;
	tree->nodes.items[parent].child_count = (uint32_t)(tree->nodes.count - first);
	return NULL;
}

/* The first child takes most paths, as a rule. Those stay, and only the others are moved. */
static struct error *hand_down_paths(struct tree *tree, const struct tree_node *parent)
{
	struct tree_node *children = &tree->nodes.items[parent->first_child];
	const uint32_t *groups = tree->options.frame_groups;
	struct tree_path *path = tree->paths.items + parent->first_path;
	struct tree_path *end = path + parent->path_count;
	uint32_t heaviest = tree->branch_of_group[groups[children->frame]];
	struct tree_branch *branches = tree->branches.items;
	uint32_t next = parent->first_path;

	for (struct tree_node *child = children; child < children + parent->child_count; child++) {
		child->first_path = next;
		branches[tree->branch_of_group[groups[child->frame]]].next_path = next;
		next += child->path_count;
	}
	if (children->path_count == parent->path_count)
		return NULL;
	tree->spare.count = 0;
	while (path < end) {
		if (path->branch == heaviest) {
			path++;
			continue;
		}
		if (path->branch != PROFILE_NONE &&
		    branches[path->branch].next_path != PROFILE_NONE)
			TRY_ALLOC(vector_push(&tree->spare, *path));
		*path = *--end;
	}
	vector_for_each(moved, &tree->spare)
		tree->paths.items[branches[moved->branch].next_path++] = *moved;
	return NULL;
}

/* `through` is a branch whose paths have gone ahead already, or NULL. */
static struct error *expand(struct tree *tree, uint32_t index, uint64_t min_weight,
			    double min_share, const struct spine_node *through)
{
	struct tree_node *node = &tree->nodes.items[index];
	double least;

	if (node->expanded || !node->stack_count)
		return NULL;
	tree->branches.count = 0;
	TRY_ALLOC(vector_reserve(&tree->branches,
				 MIN(node->path_count, tree->options.group_count) + 1UL));
	if (through) {
		struct tree_branch *branch =
			&tree->branches.items[branch_for(tree, through->group, through->frame)];

		branch->total = through->total;
		branch->stack_count = through->stack_count;
	}
	take_step(tree, node);
	node->expanded = true;
	least = ceil((double)(node->total.weight - node->ending.weight) * min_share);
	if (least > (double)min_weight)
		min_weight = least < 0x1p64 ? (uint64_t)least : UINT64_MAX;
	TRY(add_children(tree, index, min_weight));
	node = &tree->nodes.items[index];
	return node->child_count ? hand_down_paths(tree, node) : NULL;
}

static uint32_t child_of_group(const struct tree *tree, uint32_t parent, uint32_t group)
{
	const struct tree_node *node = &tree->nodes.items[parent];

	for (uint32_t child = node->first_child; child < node->first_child + node->child_count;
	     child++)
		if (tree->options.frame_groups[tree->nodes.items[child].frame] == group)
			return child;
	return PROFILE_NONE;
}

/* Expands the node, and with it those along its spine but the last. */
static struct error *expand_spine(struct tree *tree, uint32_t index, uint64_t min_weight)
{
	struct spine spine;

	TRY(spine_follow(&spine, tree, &tree->nodes.items[index], min_weight));
	for (size_t level = 0; level <= spine.length && index != PROFILE_NONE; level++) {
		struct tree_node *node = &tree->nodes.items[index];

		node->first_path = spine.nodes[level].first_path;
		node->path_count = spine.nodes[level].path_count;
		node->ending = spine.nodes[level].ending;
		if (level == spine.length)
			break;
		TRY(expand(tree, index, min_weight, 0, &spine.nodes[level + 1]));
		index = child_of_group(tree, index, spine.nodes[level + 1].group);
	}
	return NULL;
}

struct error *tree_expand(struct tree *tree, uint32_t node, uint64_t min_weight)
{
	return expand(tree, node, min_weight, 0, NULL);
}

uint32_t tree_next(const struct tree *tree, uint32_t node, int *depth)
{
	const struct tree_node *nodes = tree->nodes.items;

	if (nodes[node].child_count) {
		++*depth;
		return nodes[node].first_child;
	}
	for (; node != TREE_ROOT; node = nodes[node].parent, --*depth)
		if (!tree_is_last_child(tree, node))
			return node + 1;
	return PROFILE_NONE;
}

static void cut(struct tree *tree, uint32_t index, uint64_t min_weight)
{
	struct tree_node *node = &tree->nodes.items[index];

	for (uint32_t i = node->first_path; i < node->first_path + node->path_count; i++)
		if (!tree->paths.items[i].left)
			amount_add(&node->ending, tree->paths.items[i].amount);
	node->expanded = true;
	node->cut = node->total.weight - node->ending.weight >= MAX(min_weight, 1);
}

struct error *tree_expand_all(struct tree *tree, uint64_t min_weight, double min_share)
{
	bool has_spines = min_weight && min_share == 0 && !tree->options.fold_recursion;
	uint32_t max_depth = tree->options.max_depth ?: UINT32_MAX;
	int depth = 0;

	for (uint32_t index = TREE_ROOT; index != PROFILE_NONE;
	     index = tree_next(tree, index, &depth)) {
		const struct tree_node *node = &tree->nodes.items[index];

		if ((uint32_t)depth == max_depth) {
			cut(tree, index, min_weight);
			continue;
		}
		if (has_spines && !node->expanded && node->path_count >= SPINE_PATHS_MIN &&
		    max_depth - (uint32_t)depth > SPINE_LENGTH_MAX)
			TRY(expand_spine(tree, index, min_weight));
		TRY(expand(tree, index, min_weight, min_share, NULL));
	}
	return NULL;
}
