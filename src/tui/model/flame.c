#include "tui/model/flame.h"

#include "tui/model/scope.h"
#include "tui/model/scroll.h"

void flame_deinit(struct flame *flame)
{
	tree_deinit(&flame->tree);
	vector_deinit(&flame->boxes);
	vector_deinit(&flame->path);
}

static const struct tree_node *node_at(const struct flame *flame, uint32_t node)
{
	return &flame->tree.nodes.items[node];
}

static uint64_t identity_of(const struct flame *flame, uint32_t node)
{
	return function_identity(flame->tree.profile, node_at(flame, node)->frame, 0);
}

static struct error *set_cursor(struct flame *flame, uint32_t cursor)
{
	size_t depth = 0;

	for (uint32_t node = cursor; node != TREE_ROOT; node = node_at(flame, node)->parent)
		depth++;
	TRY_ALLOC(vector_reserve(&flame->path, depth));
	flame->cursor = cursor;
	flame->path.count = depth;
	flame->zoom_depth = MIN(flame->zoom_depth, depth);
	flame->zoom = TREE_ROOT;
	for (uint32_t node = cursor; depth; node = node_at(flame, node)->parent) {
		if (depth == flame->zoom_depth)
			flame->zoom = node;
		flame->path.items[--depth] = identity_of(flame, node);
	}
	return NULL;
}

static uint32_t find_child(const struct flame *flame, uint32_t parent, uint64_t identity)
{
	const struct tree_node *node = node_at(flame, parent);

	for (uint32_t i = 0; i < node->child_count; i++)
		if (identity_of(flame, node->first_child + i) == identity)
			return node->first_child + i;
	return PROFILE_NONE;
}

struct error *flame_load(struct flame *flame, const struct profile *profile)
{
	uint32_t cursor = TREE_ROOT;

	flame->boxes.count = 0;
	tree_deinit(&flame->tree);
	TRY(tree_init(&flame->tree, profile, &(struct tree_options){ TREE_CALLEES }));
	vector_for_each(row, &profile->rows)
		TRY(tree_add_stack(&flame->tree, row, row->depth - 1U));
	vector_for_each(identity, &flame->path) {
		TRY(tree_expand(&flame->tree, cursor, 0));
		uint32_t child = find_child(flame, cursor, *identity);

		if (child == PROFILE_NONE)
			break;
		cursor = child;
	}
	return set_cursor(flame, cursor);
}

static struct error *add_children(struct flame *flame, struct flame_box parent, int width)
{
	TRY(tree_expand(&flame->tree, parent.node, 0));
	const struct tree_node *node = node_at(flame, parent.node);
	double columns = width / (double)MAX(node_at(flame, flame->zoom)->total.weight, 1);
	int x = parent.x;

	for (uint32_t child = node->first_child; child < node->first_child + node->child_count;
	     child++) {
		int wanted = (int)((double)node_at(flame, child)->total.weight * columns + 0.5);
		struct flame_box box = { child, parent.depth + 1, x,
					 MIN(wanted, parent.x + parent.width - x) };

		if (box.width < 1)
			break;
		TRY_ALLOC(vector_push(&flame->boxes, box));
		x += box.width;
	}
	return NULL;
}

struct error *flame_lay_out(struct flame *flame, int width)
{
	uint32_t node = flame->zoom;

	flame->boxes.count = 0;
	TRY_ALLOC(vector_extend(&flame->boxes, flame->zoom_depth + 1));
	for (uint32_t depth = (uint32_t)flame->zoom_depth + 1; depth--;) {
		flame->boxes.items[depth] = (struct flame_box){ node, depth, 0, width };
		node = node_at(flame, node)->parent;
	}
	for (size_t i = flame->zoom_depth; i < flame->boxes.count; i++)
		TRY(add_children(flame, flame->boxes.items[i], width));
	return NULL;
}

/* The number of boxes if the cursor's node is too narrow to have one. */
static size_t cursor_box(const struct flame *flame)
{
	size_t index = 0;

	while (index < flame->boxes.count && flame->boxes.items[index].node != flame->cursor)
		index++;
	return index;
}

static uint32_t neighbour(const struct flame *flame, bool to_right)
{
	size_t index = cursor_box(flame), other = to_right ? index + 1 : index - 1;
	const struct flame_box *boxes = flame->boxes.items;

	if (index < flame->boxes.count && other < flame->boxes.count &&
	    boxes[other].depth == boxes[index].depth)
		return boxes[other].node;
	if (flame->cursor == TREE_ROOT)
		return TREE_ROOT;
	/* Those too narrow to be drawn can still be reached, and zoomed into. */
	if (to_right)
		return flame->cursor + !tree_is_last_child(&flame->tree, flame->cursor);
	return flame->cursor -
	       (flame->cursor > node_at(flame, node_at(flame, flame->cursor)->parent)->first_child);
}

struct error *flame_move(struct flame *flame, int key)
{
	TRY(tree_expand(&flame->tree, flame->cursor, 0));
	const struct tree_node *node = node_at(flame, flame->cursor);

	if (key == INPUT_HOME)
		return set_cursor(flame, TREE_ROOT);
	if (key == INPUT_UP && flame->cursor != TREE_ROOT)
		return set_cursor(flame, node->parent);
	if (key == INPUT_DOWN && node->child_count)
		return set_cursor(flame, node->first_child);
	if (key == INPUT_LEFT || key == INPUT_RIGHT)
		return set_cursor(flame, neighbour(flame, key == INPUT_RIGHT));
	return NULL;
}

void flame_zoom_in(struct flame *flame)
{
	flame->zoom = flame->cursor;
	flame->zoom_depth = flame->path.count;
	/* The callers above it are all as wide, and would only take room. */
	flame->top = (uint32_t)(flame->zoom_depth - MIN(flame->zoom_depth, 2));
}

bool flame_zoom_out(struct flame *flame)
{
	bool was_zoomed = flame->zoom_depth;

	flame->zoom = TREE_ROOT;
	flame->zoom_depth = 0;
	flame->top = 0;
	return was_zoomed;
}

bool flame_node_matches(const struct flame *flame, uint32_t node, const char *search)
{
	if (!*search || node == TREE_ROOT)
		return false;
	return strcasestr(profile_short_name(profile_function_of(flame->tree.profile,
								 node_at(flame, node)->frame)),
			  search);
}

struct error *flame_find_next(struct flame *flame, const char *search, bool *found)
{
	size_t start = cursor_box(flame);

	*found = false;
	for (size_t step = 1; step <= flame->boxes.count; step++) {
		uint32_t node = flame->boxes.items[(start + step) % flame->boxes.count].node;

		if ((*found = flame_node_matches(flame, node, search)))
			return set_cursor(flame, node);
	}
	return NULL;
}
