#include "view/report/drawing.h"

#include <inttypes.h>

#include "base/text.h"

enum {
	MARGIN = 12,
	LEVEL_WIDTH = 11,
};

/* A node whose children are being drawn. */
struct fork {
	uint32_t node;
	uint32_t drawn;
	struct amount whole; /* what the children's shares are of */
	struct amount rest; /* of that, what no child so far accounts for */
	bool has_more; /* its line goes on below the child at hand */
};

struct graph_drawing {
	const struct perf_table *layout;
	const struct graph_options *options;
	const struct tree *tree;
	const struct tree_node *nodes;
	struct output *output;
	size_t margin;
	VECTOR(struct fork) forks;
};

static void drawing_deinit(struct graph_drawing *drawing)
{
	vector_deinit(&drawing->forks);
}

static void write_name(const struct graph_drawing *drawing, uint32_t node)
{
	const struct profile *profile = drawing->tree->profile;
	const struct profile_frame *frame = &profile->frames.items[drawing->nodes[node].frame];
	const struct profile_function *function = &profile->functions.items[frame->function];
	bool whole_path = drawing->layout->report->options->full_source_path;
	struct output *output = drawing->output;

	output_escaped(output, function->name);
	if (drawing->options->key != GRAPH_BY_FUNCTION && frame->file) {
		output_char(output, ' ');
		output_escaped(output, whole_path ? frame->file : text_base_name(frame->file));
		output_printf(output, ":%u", frame->line);
	} else if (drawing->options->key == GRAPH_BY_ADDRESS && function->named) {
		output_printf(output, " +%" PRIu64, frame->offset - function->start);
	}
	if (function->inlined)
		output_string(output, " (inlined)");
}

static void write_value(const struct graph_drawing *drawing, struct amount amount, uint64_t whole)
{
	if (drawing->options->value == GRAPH_PERCENT)
		output_printf(drawing->output, "%.2f%%", percent_of(amount.weight, whole));
	else
		output_unsigned(
			drawing->output,
			drawing->options->value == GRAPH_COUNT ? amount.samples : amount.weight, 0);
}

/* The child that every stack of the node goes on to, or PROFILE_NONE. Such a run is one branch. */
static uint32_t sole_child(const struct graph_drawing *drawing, uint32_t index)
{
	const struct tree_node *node = &drawing->nodes[index];

	if (node->child_count == 1 &&
	    drawing->nodes[node->first_child].stack_count == node->stack_count)
		return node->first_child;
	return PROFILE_NONE;
}

/* The margin, and the lines of the first `count` forks. */
static void write_lines(const struct graph_drawing *drawing, size_t count)
{
	output_repeat(drawing->output, ' ', drawing->margin);
	for (size_t i = 0; i < count; i++)
		output_bytes(drawing->output,
			     drawing->forks.items[i].has_more ? "|          " : "           ",
			     LEVEL_WIDTH);
}

static void write_branch_start(const struct graph_drawing *drawing, struct amount amount)
{
	const struct fork *fork = vector_last(&drawing->forks);

	write_lines(drawing, drawing->forks.count - 1);
	output_string(drawing->output, fork->has_more ? "|--" : " --");
	write_value(drawing, amount, fork->whole.weight);
	output_string(drawing->output, "--");
}

static struct error *open_fork(struct graph_drawing *drawing, uint32_t node,
			       struct amount fractal_whole)
{
	struct amount whole =
		drawing->options->style == GRAPH_FRACTAL ? fractal_whole : drawing->layout->whole;

	TRY_ALLOC(vector_push(&drawing->forks, (struct fork){ node, 0, whole, whole }));
	return NULL;
}

static struct amount amount_less(struct amount whole, struct amount part)
{
	return (struct amount){ whole.weight - part.weight, whole.samples - part.samples };
}

static struct error *draw_branch(struct graph_drawing *drawing)
{
	struct fork *fork = vector_last(&drawing->forks);
	uint32_t node = drawing->nodes[fork->node].first_child + fork->drawn++;
	bool fractal = drawing->options->style == GRAPH_FRACTAL;

	fork->has_more = true;
	write_lines(drawing, drawing->forks.count);
	output_char(drawing->output, '\n');
	fork->rest = amount_less(fork->rest, drawing->nodes[node].total);
	fork->has_more = !tree_is_last_child(drawing->tree, node) || (fractal && fork->rest.weight);
	write_branch_start(drawing, drawing->nodes[node].total);
	for (;;) {
		write_name(drawing, node);
		output_char(drawing->output, '\n');
		if (sole_child(drawing, node) == PROFILE_NONE)
			break;
		node = sole_child(drawing, node);
		write_lines(drawing, drawing->forks.count);
	}
	return open_fork(drawing, node,
			 amount_less(drawing->nodes[node].total, drawing->nodes[node].ending));
}

static void close_fork(struct graph_drawing *drawing)
{
	struct fork *fork = vector_last(&drawing->forks);

	if (drawing->nodes[fork->node].cut) {
		write_lines(drawing, drawing->forks.count - 1);
		output_string(drawing->output, "[deeper frames: see --max-stack]\n");
	}
	if (drawing->options->style == GRAPH_FRACTAL && fork->drawn && fork->rest.weight) {
		fork->has_more = false;
		write_branch_start(drawing, fork->rest);
		output_string(drawing->output, "[...]\n");
	}
	drawing->forks.count--;
}

/* What all the stacks start with stands without a share. Gives the last node of that. */
static uint32_t draw_trunk(struct graph_drawing *drawing)
{
	uint64_t limit = drawing->options->print_limit, drawn = 0;
	struct output *output = drawing->output;
	uint32_t node = TREE_ROOT;

	while (sole_child(drawing, node) != PROFILE_NONE) {
		bool repeats_row = node == TREE_ROOT && drawing->layout->starts_with_symbol;

		node = sole_child(drawing, node);
		if (repeats_row || (limit && drawn == limit))
			continue;
		write_lines(drawing, 0);
		if (!drawn++) {
			output_string(output, "|\n");
			write_lines(drawing, 0);
			output_string(output, "---");
			drawing->margin += 3;
		}
		write_name(drawing, node);
		output_char(output, '\n');
	}
	return node;
}

static struct error *draw_graph(struct graph_drawing *drawing)
{
	uint64_t limit = drawing->options->print_limit;
	size_t size_before = drawing->output->size;

	TRY(open_fork(drawing, draw_trunk(drawing), drawing->nodes[TREE_ROOT].total));
	while (drawing->forks.count) {
		const struct fork *fork = vector_last(&drawing->forks);

		if (fork->drawn < drawing->nodes[fork->node].child_count &&
		    (!limit || fork->drawn < limit))
			TRY(draw_branch(drawing));
		else
			close_fork(drawing);
	}
	if (drawing->output->size != size_before)
		output_char(drawing->output, '\n');
	return NULL;
}

static struct error *draw_stack(struct graph_drawing *drawing, uint32_t end)
{
	const char *separator = drawing->layout->report->options->separator ?: ";";
	bool folded = drawing->options->style == GRAPH_FOLDED;
	const struct tree_node *nodes = drawing->nodes;
	struct output *output = drawing->output;

	drawing->forks.count = 0;
	for (uint32_t node = end; node != TREE_ROOT; node = nodes[node].parent)
		TRY_ALLOC(vector_push(&drawing->forks, (struct fork){ node }));
	output_repeat(output, ' ', folded ? 0 : LEVEL_WIDTH);
	write_value(drawing, folded ? nodes[end].ending : nodes[end].total,
		    drawing->layout->whole.weight);
	for (size_t i = drawing->forks.count; i--;) {
		if (folded)
			output_string(output, i + 1 == drawing->forks.count ? " " : separator);
		else
			output_string(output, "\n                ");
		write_name(drawing, drawing->forks.items[i].node);
	}
	output_string(output, folded ? "\n" : "\n\n");
	return NULL;
}

static int compare_endings(const void *left, const void *right, void *context)
{
	uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
	const struct tree_node *nodes = context;
	int order = COMPARE(nodes[b].ending.weight, nodes[a].ending.weight);

	return order ? order : COMPARE(a, b);
}

static struct error *draw_stacks(struct graph_drawing *drawing, uint64_t min_weight)
{
	uint64_t limit = drawing->options->print_limit;
	AUTO_VECTOR VECTOR(uint32_t) ends = { 0 };

	for (uint32_t node = TREE_ROOT + 1; node < drawing->tree->nodes.count; node++)
		if (drawing->nodes[node].ending.weight >= MAX(min_weight, 1))
			TRY_ALLOC(vector_push(&ends, node));
	if (ends.count > 1)
		qsort_r(ends.items, ends.count, sizeof(*ends.items), compare_endings,
			(void *)drawing->nodes);
	for (size_t i = 0; i < ends.count && (!limit || i < limit); i++)
		TRY(draw_stack(drawing, ends.items[i]));
	return NULL;
}

struct error *drawing_print(const struct perf_table *layout, const struct tree *tree,
			    uint64_t min_weight, struct output *output)
{
	const struct graph_options *options = &layout->report->options->graph;
	CLEANUP(drawing_deinit)
	struct graph_drawing drawing = { layout, options, tree, tree->nodes.items, output, MARGIN };

	if (options->style == GRAPH_FLAT || options->style == GRAPH_FOLDED)
		return draw_stacks(&drawing, min_weight);
	return draw_graph(&drawing);
}

void drawing_to_json(const struct tree *tree, uint64_t whole, struct json *json)
{
	int depth = 0;
	uint32_t index = tree_next(tree, TREE_ROOT, &depth);

	while (index != PROFILE_NONE) {
		const struct tree_node *node = &tree->nodes.items[index];
		const struct profile_frame *frame = &tree->profile->frames.items[node->frame];
		int open = depth;

		json_begin_object(json, NULL);
		report_json_function(json, tree->profile, node->frame);
		json_string(json, "dso", profile_object_of(tree->profile, node->frame)->name);
		if (frame->file) {
			json_string(json, "srcfile", frame->file);
			json_unsigned(json, "line", frame->line);
		}
		report_json_amount(json, "total", node->total, whole);
		json_begin_array(json, "children");
		index = tree_next(tree, index, &depth);
		for (; open >= MAX(depth, 1); open--) {
			json_end_array(json);
			json_end_object(json);
		}
	}
}
