/* Most paths of a heavy node go the same way for many steps: along its spine. Taking those steps at
 * once reads each stack once, where a step at a time misses the cache again and again. The spine is
 * guessed from a few paths, and a bad guess only costs time. */
#pragma once

#include "profile/tree/tree.h"

enum {
	SPINE_PATHS_MIN = 256,
	SPINE_LENGTH_MAX = 32,
};

struct tree_path {
	const uint32_t *frames;
	struct amount amount;
	int32_t position; /* of the next frame */
	uint16_t left; /* the frames from there on */
	uint32_t branch; /* during a step: the index of the branch that it takes, or PROFILE_NONE */
};

struct spine_node {
	uint32_t group;
	uint32_t frame;
	struct amount total; /* of the paths that come this far */
	uint32_t stack_count;
	/* The paths that leave the spine here. If they are too light to make a branch, there are
	 * none, and `ending` has what is needed of them. */
	uint32_t first_path;
	uint32_t path_count;
	struct amount ending;
};

struct spine {
	size_t length; /* may be 0 */
	struct spine_node
		nodes[SPINE_LENGTH_MAX + 1]; /* the first is the node that it starts from */
};

/* Moves each path of the node as far along the spine as it goes, and sorts them by how far. */
MUST_USE struct error *spine_follow(struct spine *spine, struct tree *tree,
				    const struct tree_node *node, uint64_t min_weight);
