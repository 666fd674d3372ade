#include "view/common/process_tree.h"

/* Indexes plus one, so that 0 is none. */
struct process_links {
	uint32_t first_child;
	uint32_t next_sibling;
	bool visited;
};

/* Without recursion, since a chain of forks can be as long as the recording. */
static struct error *list_from(const struct process_node *nodes, struct process_links *links,
			       uint32_t root, struct process_lines *lines)
{
	for (uint32_t node = root, depth = 0;;) {
		uint32_t child = links[node].first_child;

		if (!links[node].visited && !nodes[node].hidden)
			TRY_ALLOC(vector_push(lines, (struct process_line){ node, depth++ }));
		links[node].visited = true;
		if (child--) {
			links[node].first_child = links[child].next_sibling;
			node = links[child].visited ? node : child;
		} else if (node == root) {
			return NULL;
		} else {
			depth -= !nodes[node].hidden;
			node = nodes[node].parent;
		}
	}
}

struct error *process_tree_list(const struct process_node *nodes, uint32_t count,
				const uint32_t *order, struct process_lines *lines)
{
	AUTO_FREE struct process_links *links = calloc((size_t)count + 1, sizeof(*links));

	TRY_ALLOC(links);
	for (uint32_t i = count; i--;) {
		uint32_t node = order ? order[i] : i;

		if (nodes[node].parent == PROCESS_TREE_NONE)
			continue;
		links[node].next_sibling = links[nodes[node].parent].first_child;
		links[nodes[node].parent].first_child = node + 1;
	}
	for (uint32_t i = 0; i < count; i++)
		if (nodes[order ? order[i] : i].parent == PROCESS_TREE_NONE)
			TRY(list_from(nodes, links, order ? order[i] : i, lines));
	/* What is left is in a ring, or below one. */
	for (uint32_t node = 0; node < count; node++)
		if (!links[node].visited)
			TRY(list_from(nodes, links, node, lines));
	return NULL;
}
