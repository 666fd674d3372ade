#include "profile/tree/spine.h"

enum {
	VOTERS = 32,
	VOTERS_MIN = 3,
	PREFETCH_DISTANCE = 16,
};

static int32_t stride_of(const struct tree *tree)
{
	return tree->options.direction == TREE_CALLERS ? 1 : -1;
}

/* The next frame of most voters, if there is such a frame; else any. PROFILE_NONE if all have
 * ended. */
static uint32_t vote(const struct tree *tree, const struct tree_path *voters, size_t count)
{
	const uint32_t *groups = tree->options.frame_groups;
	uint32_t leader = PROFILE_NONE;
	size_t lead = 0;

	for (const struct tree_path *voter = voters; voter < voters + count; voter++) {
		if (!voter->left)
			continue;
		if (!lead)
			leader = voter->frames[voter->position];
		lead = groups[voter->frames[voter->position]] == groups[leader] ? lead + 1
										: lead - 1;
	}
	return leader;
}

static void guess(struct spine *spine, const struct tree *tree, const struct tree_node *node,
		  uint64_t min_weight)
{
	const uint32_t *groups = tree->options.frame_groups;
	struct tree_path voters[VOTERS];
	size_t count = VOTERS;

	for (size_t i = 0; i < VOTERS; i++)
		voters[i] = tree->paths.items[node->first_path + i * (node->path_count / VOTERS)];
	while (spine->length < SPINE_LENGTH_MAX &&
	       node->total.weight / VOTERS * count >= min_weight / 2) {
		uint32_t frame = vote(tree, voters, count);
		size_t kept = 0;

		for (size_t i = 0; i < count; i++) {
			struct tree_path voter = voters[i];

			if (!voter.left || groups[voter.frames[voter.position]] != groups[frame])
				continue;
			voter.position += stride_of(tree);
			voter.left--;
			voters[kept++] = voter;
		}
		count = kept;
		if (count < VOTERS_MIN)
			return;
		spine->nodes[++spine->length] = (struct spine_node){ groups[frame], frame };
	}
}

/* Sums up, in each node of the spine, the paths that go no further along it. */
static void walk(struct spine *spine, const struct tree *tree, struct tree_path *paths,
		 size_t count)
{
	const uint32_t *groups = tree->options.frame_groups;
	int32_t stride = stride_of(tree);

	for (size_t i = 0; i < count; i++) {
		struct tree_path *path = &paths[i];
		uint32_t most = (uint32_t)MIN(path->left, spine->length), steps = 0;
		int32_t position = path->position;

		if (i + PREFETCH_DISTANCE < count)
			__builtin_prefetch(path[PREFETCH_DISTANCE].frames +
					   MAX(path[PREFETCH_DISTANCE].position, 0));
		for (; steps < most &&
		       groups[path->frames[position]] == spine->nodes[steps + 1].group;
		     steps++)
			position += stride;
		path->position = position;
		path->left = (uint16_t)(path->left - steps);
		path->branch = steps;

		struct spine_node *last = &spine->nodes[steps];

		amount_add(&last->total, path->amount);
		last->stack_count++;
		if (!path->left)
			amount_add(&last->ending, path->amount);
	}
}

struct error *spine_follow(struct spine *spine, struct tree *tree, const struct tree_node *node,
			   uint64_t min_weight)
{
	struct tree_path *paths = tree->paths.items + node->first_path;
	uint32_t next[SPINE_LENGTH_MAX + 1], kept = 0;

	spine->length = 0;
	spine->nodes[0] = (struct spine_node){ .first_path = node->first_path,
					       .path_count = node->path_count };
	guess(spine, tree, node, min_weight);
	if (!spine->length)
		return NULL;
	walk(spine, tree, paths, node->path_count);
	for (size_t level = spine->length + 1; level--;) {
		struct spine_node *at = &spine->nodes[level];
		bool may_branch = at->total.weight - at->ending.weight >= min_weight;

		next[level] = may_branch ? kept : PROFILE_NONE;
		at->first_path = node->first_path + kept;
		at->path_count = may_branch ? at->stack_count : 0;
		kept += at->path_count;
		if (may_branch)
			at->ending = (struct amount){ 0 };
		if (level < spine->length) {
			amount_add(&at->total, at[1].total);
			at->stack_count += at[1].stack_count;
		}
	}
	if (!kept)
		return NULL;
	tree->spare.count = 0;
	TRY_ALLOC(vector_reserve(&tree->spare, kept));
	for (const struct tree_path *path = paths; path < paths + node->path_count; path++)
		if (next[path->branch] != PROFILE_NONE)
			tree->spare.items[next[path->branch]++] = *path;
	memcpy(paths, tree->spare.items, kept * sizeof(*paths));
	return NULL;
}
