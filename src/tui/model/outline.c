#include "tui/model/outline.h"

#include "tui/keys.h"
#include "tui/model/scope.h"

/* A line that is yet to be listed. */
struct pending_line {
	struct outline_line line;
	uint32_t node;
	bool on_hot_path;
};

struct lister {
	struct outline *outline;
	uint64_t hot_start; /* the identity from which the hot path is unfolded, or 0 */
	VECTOR(struct pending_line) stack;
	struct output text;
};

static void lister_deinit(struct lister *lister)
{
	vector_deinit(&lister->stack);
	output_deinit(&lister->text);
}

static void drop_trees(struct outline *outline)
{
	map_for_each(entry, &outline->trees) {
		if (entry->pointer)
			tree_deinit(entry->pointer);
		free(entry->pointer);
	}
	map_deinit(&outline->trees);
}

void outline_deinit(struct outline *outline)
{
	drop_trees(outline);
	table_deinit(&outline->table);
	vector_deinit(&outline->lines);
	map_deinit(&outline->unfolded);
}

static struct error *find_tree(struct outline *outline, const struct outline_line *heading,
			       struct tree **tree)
{
	struct map_entry *entry = map_insert(&outline->trees, heading->identity);
	const struct table *table = &outline->table;

	TRY_ALLOC(entry);
	if ((*tree = entry->pointer))
		return NULL;
	TRY_ALLOC(*tree = entry->pointer = calloc(1, sizeof(**tree)));
	TRY(tree_init(*tree, table->profile,
		      &(struct tree_options){ heading->direction, .fold_recursion = true }));
	TRY(tree_add_row(*tree, table, &table->rows.items[heading->row]));
	return tree_expand(*tree, TREE_ROOT, 0);
}

static struct error *add_line(struct lister *lister, struct pending_line *pending)
{
	struct outline *outline = lister->outline;
	struct outline_line *line = &pending->line;

	pending->on_hot_path |= line->identity == lister->hot_start;
	if (pending->on_hot_path)
		TRY_ALLOC(map_insert(&outline->unfolded, line->identity));
	line->unfolded = line->can_unfold && map_find(&outline->unfolded, line->identity);
	TRY_ALLOC(vector_push(&outline->lines, *line));
	return NULL;
}

static struct error *push_children(struct lister *lister, const struct tree *tree,
				   const struct pending_line *parent)
{
	const struct tree_node *node = &tree->nodes.items[parent->node];

	for (uint32_t i = node->child_count; i--;) {
		struct pending_line child = { parent->line, node->first_child + i,
					      parent->on_hot_path && !i };

		child.line.kind = LINE_NODE;
		child.line.frame = tree->nodes.items[child.node].frame;
		child.line.amount = tree->nodes.items[child.node].total;
		child.line.identity =
			function_identity(tree->profile, child.line.frame, parent->line.identity);
		child.line.depth++;
		TRY_ALLOC(vector_push(&lister->stack, child));
	}
	return NULL;
}

static struct error *list_tree(struct lister *lister, const struct pending_line *row,
			       enum tree_direction direction)
{
	struct pending_line heading = *row;
	struct tree *tree;

	heading.line.kind = LINE_HEADING;
	heading.line.direction = direction;
	heading.line.identity = hash_number(row->line.identity + direction + 1);
	heading.line.depth = 1;
	heading.line.can_unfold = heading.line.unfolded = false;
	heading.on_hot_path |= heading.line.identity == lister->hot_start;
	TRY(find_tree(lister->outline, &heading.line, &tree));
	/* A row that is one function is not its own caller. */
	if (sort_keys_have(&lister->outline->keys, SORT_SYMBOL) &&
	    tree->nodes.items[TREE_ROOT].child_count == 1)
		heading.node = tree->nodes.items[TREE_ROOT].first_child;
	TRY(tree_expand(tree, heading.node, 0));
	if (!tree->nodes.items[heading.node].child_count)
		return NULL;
	TRY_ALLOC(vector_push(&lister->outline->lines, heading.line));
	TRY(push_children(lister, tree, &heading));
	while (lister->stack.count) {
		struct pending_line next = lister->stack.items[--lister->stack.count];

		TRY(tree_expand(tree, next.node, 0));
		next.line.can_unfold = tree->nodes.items[next.node].child_count;
		TRY(add_line(lister, &next));
		if (next.line.unfolded)
			TRY(push_children(lister, tree, &next));
	}
	return NULL;
}

static struct error *list_row(struct lister *lister, uint32_t index)
{
	const struct outline *outline = lister->outline;
	const struct table *table = &outline->table;
	const struct table_row *row = &table->rows.items[index];
	struct pending_line pending = { { LINE_ROW, .row = index, .frame = row->frame,
					  .can_unfold =
						  row->depth_above > 1 || row->depth_below > 1 } };

	lister->text.size = 0;
	for (size_t i = 0; i < outline->keys.count; i++) {
		key_write_value(table, row, outline->keys.items[i], &lister->text);
		output_char(&lister->text, '\n');
	}
	TRY_ALLOC(output_text(&lister->text));
	if (outline->search && !strcasestr(lister->text.bytes, outline->search))
		return NULL;
	pending.line.identity = hash_bytes(lister->text.bytes, lister->text.size, 0);
	if (sort_keys_have(&outline->keys, SORT_SYMBOL))
		pending.line.identity =
			function_identity(table->profile, row->frame, pending.line.identity);
	TRY(add_line(lister, &pending));
	if (!pending.line.unfolded)
		return NULL;
	TRY(list_tree(lister, &pending, TREE_CALLERS));
	return list_tree(lister, &pending, TREE_CALLEES);
}

/* A cursor at the top stays there. Any other follows its line. */
static struct error *list_lines(struct outline *outline, uint64_t hot_start)
{
	CLEANUP(lister_deinit)
	struct lister lister = { outline, hot_start, .text = OUTPUT_TO_MEMORY };
	const struct outline_line *current = outline_current(outline);
	uint64_t followed =
		current && (outline->scroll.cursor || current->unfolded) ? current->identity : 0;

	outline->lines.count = 0;
	for (uint32_t row = 0; row < outline->table.rows.count; row++)
		TRY(list_row(&lister, row));
	for (size_t i = 0; followed && i < outline->lines.count; i++)
		if (outline->lines.items[i].identity == followed)
			outline->scroll.cursor = i;
	if (outline->scroll.cursor >= outline->lines.count)
		outline->scroll.cursor = 0;
	return NULL;
}

/* Names order from the last column, which tells the most. */
static struct sort_keys order_of(const struct outline *outline)
{
	struct sort_keys order = { 0 };

	if (outline->order != ORDER_BY_NAME) {
		sort_keys_add(&order,
			      outline->order == ORDER_BY_OWN ? SORT_OVERHEAD : SORT_CHILDREN);
		sort_keys_add(&order,
			      outline->order == ORDER_BY_OWN ? SORT_CHILDREN : SORT_OVERHEAD);
	}
	for (size_t i = outline->keys.count; i--;)
		sort_keys_add(&order, outline->keys.items[i]);
	return order;
}

struct error *outline_arrange(struct outline *outline)
{
	TRY(table_sort(&outline->table, order_of(outline)));
	return list_lines(outline, 0);
}

struct error *outline_load(struct outline *outline, const struct profile *profile, uint32_t event)
{
	drop_trees(outline);
	table_deinit(&outline->table);
	TRY(table_init(&outline->table, profile,
		       &(struct table_options){ outline->keys, event, .inclusive = true,
						.order = order_of(outline) }));
	return list_lines(outline, 0);
}

const struct outline_line *outline_current(const struct outline *outline)
{
	return outline->scroll.cursor < outline->lines.count
		       ? &outline->lines.items[outline->scroll.cursor]
		       : NULL;
}

struct error *outline_set_unfolded(struct outline *outline, bool unfolded)
{
	const struct outline_line *line = outline_current(outline);

	if (!line || !line->can_unfold)
		return NULL;
	if (unfolded)
		TRY_ALLOC(map_insert(&outline->unfolded, line->identity));
	else
		map_remove(&outline->unfolded, line->identity);
	return list_lines(outline, 0);
}

struct error *outline_unfold_hot_path(struct outline *outline)
{
	const struct outline_line *line = outline_current(outline);

	return line ? list_lines(outline, line->identity) : NULL;
}

void outline_go_to_parent(struct outline *outline)
{
	const struct outline_line *line = outline_current(outline);
	size_t *cursor = &outline->scroll.cursor;

	while (line && line->depth &&
	       (outline->lines.items[*cursor].depth >= line->depth ||
		outline->lines.items[*cursor].kind == LINE_HEADING))
		--*cursor;
}

struct error *outline_fold_all(struct outline *outline)
{
	while (outline_current(outline) && outline_current(outline)->depth)
		outline->scroll.cursor--;
	map_clear(&outline->unfolded);
	drop_trees(outline);
	return list_lines(outline, 0);
}
