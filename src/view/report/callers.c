/* The tree of one function's callers and theirs, or of its callees and theirs. */
#include "base/spelling.h"
#include "base/text.h"
#include "profile/typed_name.h"
#include "view/report/drawing.h"

enum {
	INDENT_MAX = 40,
};

/* The least shares, of the function's weight, of a direct caller or callee and of those beyond. */
static const double direct_share = 0.005, indirect_share = 0.05;

static const struct direction {
	const char *arrow;
	const char *others;
	const char *ending; /* of the stacks that go no further */
} directions[] = {
	[TREE_CALLERS] = { "<- ", "callers", "no caller: the stack ends here" },
	[TREE_CALLEES] = { "-> ", "callees", "no callee: its own code" },
};

struct inquiry {
	const struct report *report;
	const char *name; /* as typed, then that of the function at hand */
	uint32_t *groups; /* by frame: its function, or one for all copies of that at hand */
	uint32_t group;
	struct tree tree;
	struct amount own;
	struct event_split split;
};

static void inquiry_deinit(struct inquiry *inquiry)
{
	tree_deinit(&inquiry->tree);
	event_split_deinit(&inquiry->split);
	free(inquiry->groups);
}

static struct error *no_such_function(const struct profile *profile, const char *wanted)
{
	struct error *error =
		error_new(ERROR_NOT_FOUND, "no stack holds a function \"%s\"", wanted);
	struct spelling spelling = { .typed = wanted };

	vector_for_each(function, &profile->functions)
		spelling_offer(&spelling, profile_short_name(function));
	if (spelling.best)
		return error_with_remedy(error, "Did you mean %s?", spelling.best);
	return error_with_remedy(error, "`perfline report --sort sym -g none` lists them.");
}

static struct error *prepare(struct inquiry *inquiry)
{
	const struct profile *profile = inquiry->report->profile;
	const char *subject = report_subject(inquiry->report->options);
	struct tree_options options = {
		inquiry->report->options->callees ? TREE_CALLEES : TREE_CALLERS,
		.fold_recursion = true,
	};

	if (!profile->rows.count)
		return error_with_remedy(error_new(ERROR_NOT_FOUND, "there are no samples"),
					 "`perfline report` with the same filters says why.");
	if (!profile->has_stacks)
		return error_with_remedy(
			error_new(ERROR_UNSUPPORTED, "the recording has no stacks"),
			"Record again with -g.");
	TRY(typed_name_find(profile, subject, &inquiry->name));
	if (!inquiry->name)
		return no_such_function(profile, subject);
	TRY_ALLOC(inquiry->groups = calloc(profile->frames.count + 1, sizeof(uint32_t)));
	inquiry->group = (uint32_t)profile->functions.count;
	options.frame_groups = inquiry->groups;
	options.group_count = inquiry->group + 1;
	return tree_init(&inquiry->tree, profile, &options);
}

/* Of the function's innermost frame for callers, and of its outermost for callees. Else the depth.
 */
static uint32_t position_in(const struct inquiry *inquiry, const struct profile_row *stack)
{
	for (uint32_t i = 0; i < stack->depth; i++) {
		uint32_t at =
			inquiry->tree.options.direction == TREE_CALLERS ? i : stack->depth - 1 - i;

		if (inquiry->groups[stack->frames[at]] == inquiry->group)
			return at;
	}
	return stack->depth;
}

static struct error *gather_stacks(struct inquiry *inquiry, uint32_t event, struct amount *total)
{
	const struct profile *profile = inquiry->report->profile;
	const uint32_t *rows;
	size_t count;

	TRY(event_split_rows(&inquiry->split, event, &rows, &count));
	tree_clear(&inquiry->tree);
	inquiry->own = (struct amount){ 0 };
	for (size_t i = 0; i < count; i++) {
		const struct profile_row *stack = &profile->rows.items[rows[i]];
		uint32_t position = position_in(inquiry, stack);

		amount_add(total, (struct amount){ stack->weight, stack->samples });
		if (position == stack->depth)
			continue;
		TRY(tree_add_stack(&inquiry->tree, stack, position));
		if (inquiry->groups[stack->frames[profile_own_position(profile, stack)]] ==
		    inquiry->group)
			amount_add(&inquiry->own, (struct amount){ stack->weight, stack->samples });
	}
	return NULL;
}

static uint64_t share_of(uint64_t weight, double share)
{
	return share < 1 ? (uint64_t)((double)weight * share) : weight;
}

static struct error *grow_tree(struct inquiry *inquiry, uint64_t whole)
{
	const struct report_options *options = inquiry->report->options;
	struct tree *tree = &inquiry->tree;
	uint64_t weight = tree->nodes.items[TREE_ROOT].total.weight;

	TRY(tree_expand(tree, TREE_ROOT, 0));
	if (options->has_percent_limit)
		return tree_expand_all(tree, share_of(whole, options->percent_limit / 100), 0);
	TRY(tree_expand(tree, TREE_ROOT + 1, share_of(weight, direct_share)));
	return tree_expand_all(tree, share_of(weight, indirect_share), 0);
}

/* A function on all of the stacks of its parent stands right below it, without a share. */
static bool continues_parent(const struct tree *tree, uint32_t index)
{
	const struct tree_node *node = &tree->nodes.items[index];

	return node->parent > TREE_ROOT + 1 &&
	       node->stack_count == tree->nodes.items[node->parent].stack_count;
}

/* In one pair of brackets, which such names as [python] bring with them. */
static void write_object(const char *name, struct output *output)
{
	bool is_bare = *name != '[';

	output_string(output, is_bare ? "  [" : "  ");
	output_escaped(output, name);
	output_string(output, is_bare ? "]\n" : "\n");
}

static struct error *print_tree(const struct tree *tree, uint64_t whole, struct output *output)
{
	AUTO_FREE uint32_t *levels = calloc(tree->nodes.count, sizeof(*levels));
	int depth = 0;

	TRY_ALLOC(levels);
	for (uint32_t index = TREE_ROOT + 1; index != PROFILE_NONE;
	     index = tree_next(tree, index, &depth)) {
		const struct tree_node *node = &tree->nodes.items[index];
		bool continues = continues_parent(tree, index);

		if (index > TREE_ROOT + 1)
			levels[index] = levels[node->parent] + !continues;
		if (continues)
			output_repeat(output, ' ', 9);
		else
			output_printf(output, "%6.2f%%  ", percent_of(node->total.weight, whole));
		output_repeat(output, ' ', 2 * (size_t)MIN(levels[index], INDENT_MAX));
		output_string(output,
			      levels[index] ? directions[tree->options.direction].arrow : "");
		report_write_function(output, tree->profile, node->frame);
		write_object(profile_object_of(tree->profile, node->frame)->name, output);
	}
	return NULL;
}

static void print_remainder(const struct tree *tree, uint64_t whole, struct output *output)
{
	const struct tree_node *function = &tree->nodes.items[TREE_ROOT + 1];
	const struct direction *direction = &directions[tree->options.direction];
	uint64_t rest = function->total.weight - function->ending.weight;

	for (uint32_t i = 0; i < function->child_count; i++)
		rest -= tree->nodes.items[function->first_child + i].total.weight;
	if (rest)
		output_printf(output, "%6.2f%%    %sother %s (--percent-limit 0 shows all)\n",
			      percent_of(rest, whole), direction->arrow, direction->others);
	if (function->ending.weight)
		output_printf(output, "%6.2f%%    %s%s\n",
			      percent_of(function->ending.weight, whole), direction->arrow,
			      direction->ending);
}

static struct error *print_text(const struct inquiry *inquiry, uint32_t id, struct amount total,
				uint64_t whole, struct output *output)
{
	const struct profile_event *event = &inquiry->report->profile->events.items[id];
	uint64_t weight = inquiry->tree.nodes.items[TREE_ROOT].total.weight;

	output_escaped(output, inquiry->name);
	output_printf(output, " is on the stack for %.2f%% of ", percent_of(weight, whole));
	output_escaped(output, report_time_counted(inquiry->report, id) ?: event->name);
	output_string(output, " (");
	report_write_weight(output, weight, event->unit);
	output_printf(output, "), and on top of it for %.2f%%\n",
		      percent_of(inquiry->own.weight, whole));
	report_write_whole(inquiry->report, id, total, output);
	output_char(output, '\n');
	TRY(print_tree(&inquiry->tree, whole, output));
	print_remainder(&inquiry->tree, whole, output);
	output_char(output, '\n');
	return NULL;
}

static struct error *print_event(struct inquiry *inquiry, uint32_t id, struct json *json)
{
	const struct report *report = inquiry->report;
	const struct profile_event *event = &report->profile->events.items[id];
	struct amount total = { 0 };

	TRY(gather_stacks(inquiry, id, &total));
	struct amount whole = report_event_whole(report, id, total);

	if (!inquiry->tree.nodes.items[TREE_ROOT].stack_count)
		return NULL;
	TRY(grow_tree(inquiry, whole.weight));
	if (!report->options->json)
		return print_text(inquiry, id, total, whole.weight, json->output);
	report_json_begin_event(json, event, total, whole);
	report_json_amount(json, "self", inquiry->own, whole.weight);
	json_begin_array(json, "graph");
	drawing_to_json(&inquiry->tree, whole.weight, json);
	json_end_array(json);
	json_end_object(json);
	return NULL;
}

static bool is_copy(const struct profile *profile, const struct profile_function *a,
		    const struct profile_function *b)
{
	return a->name == b->name &&
	       profile->objects.items[a->object].path == profile->objects.items[b->object].path;
}

/* Each function that goes by the name gets a tree of its own. */
static struct error *print_functions(struct inquiry *inquiry, struct json *json)
{
	const struct profile *profile = inquiry->report->profile;
	AUTO_FREE bool *done = calloc(profile->functions.count + 1, sizeof(*done));
	const char *typed = inquiry->name;
	typed_name_test *is_meant = typed_name_test_for(profile, typed);

	TRY_ALLOC(done);
	vector_for_each(function, &profile->functions) {
		if (done[function - profile->functions.items] || !is_meant(function, typed))
			continue;
		inquiry->name = profile_short_name(function);
		for (uint32_t frame = 0; frame < profile->frames.count; frame++) {
			uint32_t id = profile->frames.items[frame].function;
			bool is_chosen = is_copy(profile, function, &profile->functions.items[id]);

			done[id] |= is_chosen;
			inquiry->groups[frame] = is_chosen ? inquiry->group : id;
		}
		for (uint32_t event = 0; event < profile->events.count; event++)
			TRY(print_event(inquiry, event, json));
	}
	return NULL;
}

struct error *callers_print(const struct report *report, struct output *output)
{
	CLEANUP(inquiry_deinit) struct inquiry inquiry = { report, .split = { report->profile } };
	struct json json = { .output = output };

	TRY(prepare(&inquiry));
	if (report->options->json)
		report_json_begin(report, &json);
	TRY(print_functions(&inquiry, &json));
	if (report->options->json)
		report_json_end(report, &json);
	else
		doubts_print(report->doubts, "", output);
	return NULL;
}
