/* Lists processes, and whatever hangs below them, each parent before its children. Every node comes
 * once, also where a damaged recording makes processes each other's parents. */
#pragma once

#include "base/containers/vector.h"
#include "base/error.h"

#define PROCESS_TREE_NONE UINT32_MAX

struct process_node {
	uint32_t parent; /* an index, or PROCESS_TREE_NONE */
	bool hidden; /* its children then stand in its place */
};

struct process_line {
	uint32_t node;
	uint32_t depth; /* below the lines that have no parent */
};

struct process_lines {
	struct process_line *items;
	size_t count;
	size_t capacity;
};

/* Siblings come as in `order`, which has each index once. If it is NULL, they come by index. */
MUST_USE struct error *process_tree_list(const struct process_node *nodes, uint32_t count,
					 const uint32_t *order, struct process_lines *lines);
