#include "view/calls/layout.h"

const struct ending_words ending_words[ENDING_COUNT] = {
	[ENDING_RETURN] = { "return", "returned" },
	[ENDING_SKIPPED] = { "skipped", "never returned, as after longjmp or an exception" },
	[ENDING_JUMPED] = { "jumped",
			    "timed only up to a tail call: probe the caller for all of it" },
	[ENDING_EXEC] = { "exec", "ended by exec" },
	[ENDING_EXIT] = { "exit", "ended by exit" },
	[ENDING_STILL_OPEN] = { "open", "still open when the recording ended" },
	[ENDING_LOST] = { "lost", "not timed, because records were lost meanwhile" },
};

static uint64_t key_of(const struct called_function *function, const struct calls_view *view)
{
	const uint64_t keys[] = {
		[CALLS_BY_TOTAL] = function->totals.total,
		[CALLS_BY_OWN] = function->totals.own,
		[CALLS_BY_COUNT] = function->totals.count,
		[CALLS_BY_MEDIAN] = function_percentile(function, 50),
		[CALLS_BY_P99] = function_percentile(function, 99),
		[CALLS_BY_MAX] = function_percentile(function, 100),
	};

	return keys[view->summary->has_times ? view->order : CALLS_BY_COUNT];
}

static int compare_functions(const void *left, const void *right)
{
	const struct ranked_function *a = left, *b = right;

	if (a->key != b->key)
		return COMPARE(b->key, a->key);
	return strcmp(a->function->name, b->function->name) ?: COMPARE(a->function, b->function);
}

/* By parent, and then the longest last, since they are taken from a stack. */
static int compare_siblings(const void *left, const void *right)
{
	const struct call_node *a = ((const struct placed_node *)left)->node;
	const struct call_node *b = ((const struct placed_node *)right)->node;

	if (a->parent != b->parent)
		return COMPARE(a->parent, b->parent);
	return a->totals.total != b->totals.total ? COMPARE(a->totals.total, b->totals.total)
						  : COMPARE(b, a);
}

static struct error *lay_out_tree(struct calls_layout *layout, const struct call_summary *summary)
{
	const struct call_node *nodes = summary->nodes.items;
	size_t count = summary->nodes.count;
	AUTO_VECTOR VECTOR(struct placed_node) siblings = { 0 };
	AUTO_VECTOR VECTOR(struct placed_node) pending = { 0 };
	/* By node: where its children start among the siblings, plus one. */
	AUTO_FREE size_t *first_children = calloc(count + 1, sizeof(*first_children));

	TRY_ALLOC(first_children);
	vector_for_each(node, &summary->nodes)
		TRY_ALLOC(vector_push(&siblings, (struct placed_node){ node }));
	vector_sort(&siblings, compare_siblings);
	vector_for_each(placed, &siblings) {
		uint32_t parent = placed->node->parent;

		if (parent == CALL_ROOT)
			TRY_ALLOC(vector_push(&pending, *placed));
		else if (!first_children[parent])
			first_children[parent] = (size_t)(placed - siblings.items) + 1;
	}
	while (pending.count) {
		struct placed_node placed = pending.items[--pending.count];
		size_t id = (size_t)(placed.node - nodes);
		bool shown = !summary->functions.items[placed.node->function].hidden &&
			     (placed.node->totals.count || placed.node->totals.total);

		if (shown)
			TRY_ALLOC(vector_push(&layout->tree, placed));
		for (size_t at = first_children[id];
		     at && at <= siblings.count && siblings.items[at - 1].node->parent == id; at++)
			TRY_ALLOC(vector_push(&pending,
					      (struct placed_node){ siblings.items[at - 1].node,
								    placed.depth + shown }));
	}
	return NULL;
}

struct error *calls_layout_init(struct calls_layout *layout, const struct calls_view *view)
{
	vector_for_each(function, &view->summary->functions) {
		if (function->hidden || !(function->totals.count || function->unpaired_returns))
			continue;
		TRY_ALLOC(
			vector_push(&layout->functions,
				    (struct ranked_function){ function, key_of(function, view) }));
		for (size_t ending = 0; ending < ENDING_COUNT; ending++)
			layout->endings[ending] += function->endings[ending];
	}
	vector_sort(&layout->functions, compare_functions);
	return lay_out_tree(layout, view->summary);
}

void calls_layout_deinit(struct calls_layout *layout)
{
	vector_deinit(&layout->functions);
	vector_deinit(&layout->tree);
}

size_t function_buckets(const struct called_function *function, struct bucket buckets[BUCKETS_MAX])
{
	struct bucket bucket = { 0, 1 };
	size_t count = 0;

	vector_for_each(duration, &function->durations) {
		while (*duration >= bucket.until && bucket.until != UINT64_MAX) {
			if (count || bucket.count)
				buckets[count++] = bucket;
			bucket = (struct bucket){ bucket.until,
						  saturating_add(bucket.until, bucket.until) };
		}
		bucket.count++;
	}
	if (bucket.count)
		buckets[count++] = bucket;
	return count;
}
