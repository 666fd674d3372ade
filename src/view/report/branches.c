/* The report of -b: a row for each branch, by where it came from and where it went. */
#include "analysis/file/selection.h"
#include "view/report/branch_counts.h"
#include "view/report/perf_table.h"

struct branch_listing {
	struct perf_table layout;
	struct branch_counts counts;
	struct output symbols[2]; /* the cells of the source and of the target */
	struct json json;
};

static void branch_listing_deinit(struct branch_listing *listing)
{
	branch_counts_deinit(&listing->counts);
	output_deinit(&listing->symbols[0]);
	output_deinit(&listing->symbols[1]);
}

static struct error *make_line(struct branch_listing *listing, const struct branch_count *row,
			       struct perf_table_line *line)
{
	line->own = line->inclusive = (struct amount){ row->count, row->count };
	for (size_t i = 0; i < listing->counts.keys.count; i++) {
		enum sort_key column = listing->counts.keys.items[i];
		const struct branch_value *value = &row->values[i];
		struct output *cell = &listing->symbols[column == SORT_SYMBOL_TO];

		line->cells[column] = value->text;
		if (column != SORT_SYMBOL_FROM && column != SORT_SYMBOL_TO)
			continue;
		cell->size = 0;
		perf_table_write_symbol(cell, value->level, value->text, value->offset);
		TRY_ALLOC(line->cells[column] = output_text(cell));
	}
	return NULL;
}

static void write_json_row(struct branch_listing *listing, const struct branch_count *row)
{
	struct json *json = &listing->json;

	json_begin_object(json, NULL);
	for (size_t i = 0; i < listing->counts.keys.count; i++) {
		enum sort_key column = listing->counts.keys.items[i];
		const struct branch_value *value = &row->values[i];
		const char *key = key_kinds[column].name;

		if (column == SORT_CYCLES)
			json_signed(json, key, -value->rank);
		else if (key_is_thread(column))
			json_signed(json, "tid", value->rank);
		else if (column == SORT_CPU)
			json_signed(json, key, strtol(value->text, NULL, 10));
		else if (value->text)
			json_string(json, key, value->text);
		else
			json_address(json, key, value->offset);
	}
	report_json_amount(json, "self", (struct amount){ row->count, row->count },
			   listing->layout.whole.weight);
	json_end_object(json);
}

static struct error *print_event(struct branch_listing *listing, const struct branch_count *rows,
				 size_t count, struct output *output)
{
	struct perf_table *layout = &listing->layout;
	const struct report *report = layout->report;
	const struct event *event = report->analysis->recording->schema.events.items[rows->event];
	const char *name = event_counted_as(&report->options->filter, event).name;
	uint64_t unfiltered = listing->counts.unfiltered[rows->event];
	struct amount total = { 0 };
	struct perf_table_line line;

	perf_table_start_event(layout, (struct amount){ unfiltered, unfiltered });
	for (size_t i = 0; i < count; i++) {
		TRY(make_line(listing, &rows[i], &line));
		perf_table_fit(layout, &line);
		amount_add(&total, line.own);
	}
	if (report->options->relative)
		layout->whole = total;
	perf_table_print_heading(layout, &(struct profile_event){ name }, NULL, total,
				 &listing->json);
	for (size_t i = 0; i < count; i++) {
		TRY(make_line(listing, &rows[i], &line));
		if (!perf_table_is_above_limit(layout, line.own, line.own))
			break;
		if (report->options->json)
			write_json_row(listing, &rows[i]);
		else
			perf_table_print_line(layout, &line, output);
	}
	perf_table_end_event(layout, &listing->json);
	return NULL;
}

static bool has_branch_stacks(const struct analysis *analysis)
{
	vector_for_each(event, &analysis->recording->schema.events)
		if ((*event)->attr.sample_type & WIRE_SAMPLE_BRANCH_STACK)
			return true;
	return false;
}

struct error *branches_print(const struct report *report, struct output *output)
{
	struct aggregate_options needs = report_needs(report->options);
	static const struct sort_keys defaults = {
		{ SORT_COMM, SORT_DSO_FROM, SORT_SYMBOL_FROM, SORT_SYMBOL_TO, SORT_CYCLES }, 5
	};
	CLEANUP(branch_listing_deinit)
	struct branch_listing listing = { .symbols = { OUTPUT_TO_MEMORY, OUTPUT_TO_MEMORY },
					  .json = { output } };
	const struct branch_counts *counts = &listing.counts;

	if (!report->analysis || !has_branch_stacks(report->analysis))
		return error_with_remedy(
			error_new(ERROR_UNSUPPORTED, "the recording has no branch stacks"),
			"Record with `perf record -b`, on a processor that keeps them.");
	perf_table_init(&listing.layout, report, &defaults, false);
	TRY(branch_counts_init(&listing.counts, report->analysis, &needs.filter,
			       &listing.layout.order));
	perf_table_print_opening(&listing.layout, &listing.json);
	for (size_t start = 0, end = 0; start < counts->rows.count; start = end) {
		while (end < counts->rows.count &&
		       counts->rows.items[end].event == counts->rows.items[start].event)
			end++;
		TRY(print_event(&listing, &counts->rows.items[start], end - start, output));
	}
	perf_table_print_closing(&listing.layout, &listing.json);
	return NULL;
}
