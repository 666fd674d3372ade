/* Every row of each event's table, as perf's text or as JSON. */
#include "profile/event_split.h"
#include "view/report/graphs.h"
#include "view/report/table_lines.h"

struct report_listing {
	const struct report *report;
	struct perf_table layout;
	struct table table;
	bool draws_graphs;
	const char **task_names; /* by task: its last name. NULL without a timeline. */
	struct line_cells cells;
	struct output value;
	struct json json;
};

static void listing_deinit(struct report_listing *listing)
{
	table_deinit(&listing->table);
	free((void *)listing->task_names);
	line_cells_deinit(&listing->cells);
	output_deinit(&listing->value);
}

static int compare_depths(const void *left, const void *right, void *context)
{
	const struct table_row *a = left, *b = right;
	const struct report_listing *listing = context;
	int order = graphs_put_callers_first(&listing->layout)
			    ? COMPARE(b->depth_below, a->depth_below)
			    : COMPARE(a->depth_above, b->depth_above);

	return order ?: COMPARE(a->rank, b->rank);
}

static uint32_t task_of(const struct report_listing *listing, const struct table_row *row)
{
	return listing->report->profile->labels.items[row->label].task;
}

/* Among neighbours of one thread that weigh the same, perf puts the caller above its callee. */
static void put_callers_first(struct report_listing *listing)
{
	struct table_row *rows = listing->table.rows.items;
	size_t count = listing->table.rows.count;

	for (size_t start = 0, end = 0; start < count; start = end) {
		while (end < count && rows[end].inclusive.weight == rows[start].inclusive.weight &&
		       task_of(listing, &rows[end]) == task_of(listing, &rows[start]))
			end++;
		qsort_r(rows + start, end - start, sizeof(*rows), compare_depths, listing);
	}
}

static struct error *make_table(struct report_listing *listing, uint32_t event)
{
	const struct report_options *options = listing->report->options;
	const struct sort_keys *order = &listing->layout.order;
	struct table *table = &listing->table;
	struct table_options wanted = {
		.event = event,
		.inclusive = listing->layout.inclusive,
		.order = *order,
		.full_source_path = options->full_source_path,
		.task_names = listing->task_names,
		.threads = options->threads,
	};

	for (size_t i = 0; i < order->count; i++)
		if (!key_is_measure(order->items[i]))
			sort_keys_add(&wanted.keys, order->items[i]);
	wanted.own_skips_inlined = options->inlines == REPORT_DEFAULT &&
				   report_has_perf_flags(options) &&
				   !sort_keys_have(&wanted.keys, SORT_SRCLINE) &&
				   !sort_keys_have(&wanted.keys, SORT_SRCFILE);
	table_deinit(table);
	TRY(table_init(table, listing->report->profile, &wanted));
	if (order->items[0] == SORT_CHILDREN && listing->draws_graphs)
		put_callers_first(listing);
	return NULL;
}

/* Holds until the next call. */
static const char *value_of(struct report_listing *listing, const struct table_row *row,
			    enum sort_key column)
{
	listing->value.size = 0;
	table_write_value(&listing->table, row, column, &listing->value);
	return output_text(&listing->value);
}

/* Moves the rows to be shown to the front, and gives their number. */
static struct error *choose_rows(struct report_listing *listing, size_t *count)
{
	const struct report *report = listing->report;
	struct table_row *rows = listing->table.rows.items;
	size_t wanted = 0;

	for (size_t i = 0; i < listing->table.rows.count; i++)
		if (!report->options->hide_unresolved ||
		    profile_function_of(report->profile, rows[i].frame)->named)
			rows[wanted++] = rows[i];
	TRY(table_lines_fit(&listing->layout, &listing->table, wanted));
	*count = 0;
	for (size_t i = 0; i < wanted; i++)
		if (perf_table_is_above_limit(&listing->layout, rows[i].own, rows[i].inclusive))
			rows[(*count)++] = rows[i];
	return NULL;
}

static struct error *write_key(struct report_listing *listing, const struct table_row *row,
			       enum sort_key column)
{
	const struct profile *profile = listing->report->profile;
	const struct profile_label *label = &profile->labels.items[row->label];
	const char *value = value_of(listing, row, column);
	struct json *json = &listing->json;

	TRY_ALLOC(value);
	if (column == SORT_SYMBOL) {
		report_json_function(json, profile, row->frame);
	} else if (column == SORT_CPU) {
		json_id(json, "cpu", (int32_t)label->cpu);
	} else if (key_is_thread(column)) {
		json_id(json, "tid", label->tid);
		json_string(json, "thread", label->tid < 0 ? value : strchr(value, ':') + 1);
	} else if (key_kinds[column].identity) {
		json_string(json, key_kinds[column].name, key_text(column, label));
	} else {
		json_string(json, key_kinds[column].name, value);
	}
	return NULL;
}

static struct error *write_json_row(struct report_listing *listing, size_t index,
				    struct graphs *graphs)
{
	const struct table_row *row = &listing->table.rows.items[index];
	const struct perf_table *layout = &listing->layout;
	struct json *json = &listing->json;
	bool has_pid = false;

	json_begin_object(json, NULL);
	for (size_t i = 0; i < layout->shown.count; i++) {
		enum sort_key column = layout->shown.items[i];

		if (key_is_measure(column) ||
		    (column == SORT_THREAD && sort_keys_have(&layout->shown, SORT_PID)))
			continue;
		TRY(write_key(listing, row, column));
		has_pid |= key_kinds[column].identity != 0;
	}
	if (has_pid)
		json_id(json, "pid", listing->report->profile->labels.items[row->label].pid);
	report_json_amount(json, "self", row->own, layout->whole.weight);
	if (layout->inclusive)
		report_json_amount(json, "total", row->inclusive, layout->whole.weight);
	if (graphs) {
		json_begin_array(json, "graph");
		TRY(graphs_print(graphs, index, json->output));
		json_end_array(json);
	}
	json_end_object(json);
	return NULL;
}

static struct error *write_rows(struct report_listing *listing, size_t count, struct graphs *graphs,
				struct output *output)
{
	bool as_json = listing->report->options->json;

	if (!graphs && !as_json)
		return table_lines_print(&listing->layout, &listing->table, count, output);
	for (size_t i = 0; i < count && !output->errno_value; i++) {
		if (as_json) {
			TRY(write_json_row(listing, i, graphs));
			continue;
		}
		TRY(table_line_print(&listing->layout, &listing->table, i, &listing->cells,
				     output));
		TRY(graphs_print(graphs, i, output));
	}
	return NULL;
}

static struct error *print_event(struct report_listing *listing, uint32_t id, struct output *output)
{
	const struct report *report = listing->report;
	const struct profile_event *event = &report->profile->events.items[id];
	AUTO(graphs) struct graphs *graphs = NULL;
	struct perf_table *layout = &listing->layout;
	size_t count;

	TRY(make_table(listing, id));
	perf_table_start_event(layout, report_event_whole(report, id, listing->table.total));
	if (!layout->whole.samples && !layout->whole.weight)
		return NULL;
	TRY(choose_rows(listing, &count));
	if (listing->draws_graphs)
		TRY(graphs_create(layout, &listing->table, count, &graphs));
	perf_table_print_heading(layout, event, report_time_counted(report, id),
				 listing->table.total, &listing->json);
	TRY(write_rows(listing, count, graphs, output));
	perf_table_end_event(layout, &listing->json);
	return NULL;
}

struct error *listing_print(const struct report *report, struct output *output)
{
	const struct report_options *options = report->options;
	struct sort_keys defaults = DEFAULT_SORT_KEYS;
	bool has_stacks = report->profile->has_stacks;
	CLEANUP(event_split_deinit) struct event_split split = { report->profile };
	struct report of_event = *report;
	CLEANUP(listing_deinit)
	struct report_listing listing = { &of_event, .value = OUTPUT_TO_MEMORY,
					  .json = { output } };

	line_cells_init(&listing.cells);
	if (report->profile->has_waits && options->filter.time_spent != TIME_SPENT_CPU)
		sort_keys_add(&defaults, SORT_ACTIVITY);
	perf_table_init(&listing.layout, report, &defaults,
			has_stacks && options->children != REPORT_NO);
	listing.draws_graphs = has_stacks && options->graph.style != GRAPH_NONE &&
			       (options->graph.given || !options->json);
	TRY(report_task_names(report, &listing.task_names));
	perf_table_print_opening(&listing.layout, &listing.json);
	for (uint32_t event = 0; event < report->profile->events.count; event++) {
		TRY(event_split_take(&split, event, &of_event.profile));
		TRY(print_event(&listing, event, output));
	}
	perf_table_print_closing(&listing.layout, &listing.json);
	return NULL;
}
