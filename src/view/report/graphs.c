#include "view/report/graphs.h"

#include "base/containers/memory.h"
#include "base/workers.h"
#include "view/report/drawing.h"

enum {
	BATCH_ROWS = 256,
	PREFETCH_DISTANCE = 16,
	/* All that perf reads of a stack, unless it is given --max-stack. */
	DEFAULT_DEPTH = 127,
};

/* Where one stack enters a row's graph. A large profile has tens of millions. */
struct __attribute__((packed, aligned(2))) entrance {
	uint32_t stack;
	uint16_t position;
};

struct entrance_list {
	struct entrance *items;
	uint32_t count; /* 0 for a row that is too light for a graph */
};

struct graphs {
	const struct perf_table *layout;
	const struct table *table;
	size_t row_count;
	uint64_t min_weight;
	double min_share;
	struct tree_options tree_options;
	uint32_t *frame_groups;
	struct entrance_list *lists; /* by row */
	struct entrance *entrances;
	struct tree trees[WORKERS_MAX];
	size_t batch_start;
	size_t batch_end;
	struct output texts[BATCH_ROWS];
};

bool graphs_put_callers_first(const struct perf_table *layout)
{
	enum graph_order order = layout->report->options->graph.order;

	return order == GRAPH_ORDER_DEFAULT ? layout->inclusive : order == GRAPH_CALLER_FIRST;
}

static struct error *group_frames(struct graphs *graphs, enum graph_key key)
{
	const struct profile *profile = graphs->table->profile;
	CLEANUP(interner_deinit) struct interner lines = { 0 };

	TRY_ALLOC(graphs->frame_groups = calloc(profile->frames.count + 1, sizeof(uint32_t)));
	for (uint32_t id = 0; id < profile->frames.count; id++) {
		const struct profile_frame *frame = &profile->frames.items[id];
		uint64_t line[] = { frame->function, frame->line, (uintptr_t)frame->file };
		uint32_t *group = &graphs->frame_groups[id];

		if (key == GRAPH_BY_SRCLINE)
			TRY_ALLOC(interner_add(&lines, line, sizeof(line), group));
		else
			*group = key == GRAPH_BY_ADDRESS ? id : frame->function;
		graphs->tree_options.group_count =
			MAX(graphs->tree_options.group_count, *group + 1);
	}
	graphs->tree_options.frame_groups = graphs->frame_groups;
	return NULL;
}

/* The rows of one label group at a time, by frame group. */
struct graph_target {
	struct entrance *next; /* NULL if the group has no graph */
	uint32_t last_stack; /* one more than its index */
};

static inline void enter(struct graph_target *target, uint32_t stack, uint32_t position)
{
	if (!target->next || target->last_stack == stack + 1)
		return;
	target->last_stack = stack + 1;
	*target->next++ = (struct entrance){ stack, (uint16_t)position };
}

/* As in perf, a row gets its own stacks whole, and the others from where it first occurs. */
static void enter_stack(const struct graphs *graphs, struct graph_target *targets, uint32_t index)
{
	const struct table *table = graphs->table;
	const struct profile_row stack = table->profile->rows.items[index];
	const uint32_t *groups = table->frame_groups;
	bool from_root = graphs->tree_options.direction == TREE_CALLEES;
	uint32_t last = stack.depth - 1U;

	enter(&targets[groups[stack.frames[table_own_position(table, &stack)]]], index,
	      from_root ? last : 0);
	for (uint32_t step = 0; table->options.inclusive && step <= last; step++) {
		uint32_t position = from_root ? last - step : step;

		enter(&targets[groups[stack.frames[position]]], index, position);
	}
}

static uint32_t label_group_of_member(const struct table *table, size_t member)
{
	return table->label_groups[table->profile->rows.items[table->members.items[member]].label];
}

/* `next_row` links the rows of each label group, from `first_row` on, by one more than the index.
 */
static void fill_lists(struct graphs *graphs, struct graph_target *targets, const size_t *first_row,
		       const size_t *next_row)
{
	const struct table *table = graphs->table;

	for (size_t member = 0; member < table->members.count;) {
		uint32_t group = label_group_of_member(table, member);

		for (size_t row = first_row[group]; row; row = next_row[row - 1])
			targets[table->frame_groups[table->rows.items[row - 1].frame]].next =
				graphs->lists[row - 1].items;
		for (;
		     member < table->members.count && label_group_of_member(table, member) == group;
		     member++)
			if (first_row[group])
				enter_stack(graphs, targets, table->members.items[member]);
		for (size_t row = first_row[group]; row; row = next_row[row - 1])
			targets[table->frame_groups[table->rows.items[row - 1].frame]].next = NULL;
	}
}

static struct error *list_entrances(struct graphs *graphs)
{
	const struct table *table = graphs->table;
	AUTO_FREE struct graph_target *targets =
		calloc(table->frame_group_count + 1UL, sizeof(*targets));
	AUTO_FREE size_t *first_row = calloc(table->label_group_count + 1UL, sizeof(*first_row));
	AUTO_FREE size_t *next_row = calloc(graphs->row_count + 1, sizeof(*next_row));
	size_t total = 0;

	TRY_ALLOC(targets && first_row && next_row);
	TRY_ALLOC(graphs->lists = calloc(graphs->row_count + 1, sizeof(*graphs->lists)));
	for (size_t i = 0; i < graphs->row_count; i++) {
		const struct table_row *row = &table->rows.items[i];

		if (row->inclusive.weight < graphs->min_weight)
			continue;
		graphs->lists[i].count = row->stacks;
		total += row->stacks;
		next_row[i] = first_row[table->label_groups[row->label]];
		first_row[table->label_groups[row->label]] = i + 1;
	}
	TRY_ALLOC(total < SIZE_MAX / sizeof(struct entrance));
	TRY_ALLOC(graphs->entrances = memory_large(total * sizeof(struct entrance)));
	total = 0;
	for (size_t i = 0; i < graphs->row_count; i++) {
		graphs->lists[i].items = graphs->entrances + total;
		total += graphs->lists[i].count;
	}
	fill_lists(graphs, targets, first_row, next_row);
	return NULL;
}

/* Where every frame has a row, each draws the rest of its stacks: whole, a stack would fill as many
 * lines as the square of its depth. */
static uint32_t depth_to_draw(const struct perf_table *layout)
{
	const struct report_options *options = layout->report->options;
	bool is_drawing = !options->json && options->graph.style != GRAPH_FLAT &&
			  options->graph.style != GRAPH_FOLDED;

	return layout->inclusive && is_drawing && !options->max_stack ? DEFAULT_DEPTH : 0;
}

struct error *graphs_create(const struct perf_table *layout, const struct table *table,
			    size_t count, struct graphs **result)
{
	const struct graph_options *options = &layout->report->options->graph;
	AUTO(graphs) struct graphs *graphs = calloc(1, sizeof(*graphs));
	double share = options->min_percent / 100;
	double least = (double)layout->whole.weight * share;

	TRY_ALLOC(graphs);
	graphs->layout = layout;
	graphs->table = table;
	graphs->row_count = count;
	if (options->style == GRAPH_FRACTAL)
		graphs->min_share = share;
	else
		graphs->min_weight = least < 0x1p64 ? (uint64_t)least : UINT64_MAX;
	graphs->tree_options.direction =
		graphs_put_callers_first(layout) ? TREE_CALLEES : TREE_CALLERS;
	graphs->tree_options.max_depth = depth_to_draw(layout);
	for (size_t i = 0; i < BATCH_ROWS; i++)
		graphs->texts[i] = OUTPUT_TO_MEMORY;
	TRY(group_frames(graphs, options->key));
	TRY(list_entrances(graphs));
	*result = TAKE(graphs);
	return NULL;
}

void graphs_destroy(struct graphs *graphs)
{
	for (size_t i = 0; i < ARRAY_SIZE(graphs->trees); i++)
		tree_deinit(&graphs->trees[i]);
	for (size_t i = 0; i < BATCH_ROWS; i++)
		output_deinit(&graphs->texts[i]);
	free(graphs->frame_groups);
	free(graphs->lists);
	free(graphs->entrances);
	free(graphs);
}

static struct error *grow_tree(const struct graphs *graphs, const struct entrance_list *list,
			       struct tree *tree)
{
	const struct profile_row *stacks = graphs->table->profile->rows.items;

	if (!tree->profile)
		TRY(tree_init(tree, graphs->table->profile, &graphs->tree_options));
	tree_clear(tree);
	for (uint32_t i = 0; i < list->count; i++) {
		if (i + PREFETCH_DISTANCE < list->count)
			__builtin_prefetch(&stacks[list->items[i + PREFETCH_DISTANCE].stack]);
		TRY(tree_add_stack(tree, &stacks[list->items[i].stack], list->items[i].position));
	}
	return tree_expand_all(tree, graphs->min_weight, graphs->min_share);
}

static struct error *draw_row(void *context, size_t job, unsigned worker)
{
	struct graphs *graphs = context;
	struct tree *tree = &graphs->trees[worker];
	struct output *text = &graphs->texts[job];
	struct json json = { .output = text };

	text->size = 0;
	TRY(grow_tree(graphs, &graphs->lists[graphs->batch_start + job], tree));
	if (graphs->layout->report->options->json)
		drawing_to_json(tree, graphs->layout->whole.weight, &json);
	else
		TRY(drawing_print(graphs->layout, tree, graphs->min_weight, text));
	return output_flush(text);
}

struct error *graphs_print(struct graphs *graphs, size_t row, struct output *output)
{
	const struct output *text;

	if (!graphs->lists[row].count)
		return NULL;
	if (row >= graphs->batch_end) {
		graphs->batch_start = row;
		graphs->batch_end = MIN(row + BATCH_ROWS, graphs->row_count);
		TRY(workers_for_each(workers_count(graphs->table->options.threads),
				     graphs->batch_end - row, draw_row, graphs));
	}
	text = &graphs->texts[row - graphs->batch_start];
	if (text->size)
		output_bytes(output, text->bytes, text->size);
	return NULL;
}
