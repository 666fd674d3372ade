/* The report that fits a screen: the functions with the most weight of their own. */
#include <inttypes.h>

#include "base/text.h"
#include "view/report/hottest.h"
#include "view/report/inline_hosts.h"

enum {
	ROWS_IN_ALL = 15,
	ROWS_AT_LEAST = 4,
	GROUPS_SHOWN = 8,
	NAME_WIDTH_MIN = 13, /* of the longer heading */
	NAME_WIDTH_MAX = 24,
	SYMBOL_WIDTH_MIN = 20,
};

enum summary_column {
	SUMMARY_SELF,
	SUMMARY_TOTAL,
	SUMMARY_TIME,
	SUMMARY_ACTIVITY,
	SUMMARY_COMM,
	SUMMARY_DSO,
	SUMMARY_LINE,
	SUMMARY_SYMBOL,
	SUMMARY_COLUMNS,
};

static const char *const titles[SUMMARY_COLUMNS] = {
	"Self", "Total", "Time", "Activity", "Command", "Shared Object", "Line", "Symbol",
};

struct summary {
	const struct report *report;
	const char *group_title;
	struct hottest hottest;
	size_t row_count;
	const char *(*cells)[SUMMARY_COLUMNS]; /* escaped; the titles come first */
	struct inline_host *hosts; /* by row */
	struct output value;
	struct output draft;
	struct arena arena;
};

static void summary_deinit(struct summary *summary)
{
	hottest_deinit(&summary->hottest);
	free((void *)summary->cells);
	free(summary->hosts);
	output_deinit(&summary->value);
	output_deinit(&summary->draft);
	arena_deinit(&summary->arena);
}

static void write_comm(struct summary *summary, const struct table_row *row)
{
	uint32_t others;

	output_escaped(&summary->draft, hottest_comm(&summary->hottest, row, &others) ?: "-");
	if (others)
		output_printf(&summary->draft, " +%" PRIu32, others);
}

static void write_value(struct summary *summary, const struct table *table,
			const struct table_row *row, enum sort_key key, struct output *text)
{
	summary->value.size = 0;
	table_write_value(table, row, key, &summary->value);
	output_escaped(text, output_text(&summary->value) ?: "?");
}

static void write_symbol(struct summary *summary, const struct table_row *row)
{
	const struct profile *profile = summary->report->profile;
	const struct inline_host *host =
		&summary->hosts[row - summary->hottest.functions.rows.items];
	struct output *text = &summary->draft;

	output_printf(text, "[%c] ", report_level_of(profile, row->frame));
	if (table_joins(&summary->hottest.functions, row->frame))
		output_string(text, "[unnamed]");
	else
		report_write_function(text, profile, row->frame);
	if (!host->count)
		return;
	output_string(text, " in ");
	output_escaped(text, profile->functions.items[host->function].name);
	if (host->count > 1)
		output_printf(text, " +%" PRIu32, host->count - 1);
}

static void write_cell(struct summary *summary, const struct table_row *row,
		       enum summary_column column)
{
	const struct profile *profile = summary->report->profile;
	struct output *text = &summary->draft;

	switch (column) {
	case SUMMARY_SELF:
	case SUMMARY_TOTAL:
		output_printf(
			text, "%6.2f%%",
			percent_of(column == SUMMARY_SELF ? row->own.weight : row->inclusive.weight,
				   summary->hottest.whole.weight));
		break;
	case SUMMARY_TIME:
		report_write_weight(text, row->own.weight, UNIT_NANOSECONDS);
		break;
	case SUMMARY_ACTIVITY:
		output_string(text, activity_names[profile->labels.items[row->label].activity]);
		break;
	case SUMMARY_COMM:
		if (summary->group_title)
			write_value(summary, &summary->hottest.functions, row,
				    summary->hottest.group_key, text);
		else
			write_comm(summary, row);
		break;
	case SUMMARY_DSO:
		output_escaped(text, profile_object_of(profile, row->frame)->name);
		break;
	case SUMMARY_LINE:
		if (profile->frames.items[row->frame].file)
			write_value(summary, &summary->hottest.functions, row, SORT_SRCLINE, text);
		else
			output_char(text, '-');
		break;
	default:
		write_symbol(summary, row);
	}
}

static struct error *make_cells(struct summary *summary, size_t most_rows)
{
	most_rows = MIN(most_rows, summary->hottest.functions.rows.count);
	TRY_ALLOC(summary->cells = calloc(most_rows + 1, sizeof(*summary->cells)));
	TRY_ALLOC(summary->hosts = calloc(most_rows + 1, sizeof(*summary->hosts)));
	TRY(inline_hosts_find(&summary->hottest.functions, summary->hosts, most_rows));
	memcpy((void *)summary->cells[0], (const void *)titles, sizeof(titles));
	if (summary->group_title)
		summary->cells[0][SUMMARY_COMM] = summary->group_title;
	vector_for_each(row, &summary->hottest.functions.rows) {
		if (summary->row_count == most_rows || !row->own.samples)
			break;
		summary->row_count++;
		for (enum summary_column column = 0; column < SUMMARY_COLUMNS; column++) {
			const char **cell = &summary->cells[summary->row_count][column];

			summary->draft.size = 0;
			write_cell(summary, row, column);
			TRY_ALLOC(output_text(&summary->draft));
			TRY_ALLOC(*cell = arena_string(&summary->arena, summary->draft.bytes));
		}
	}
	return NULL;
}

static bool shows_column(const struct summary *summary, enum summary_column column)
{
	if (column == SUMMARY_TOTAL)
		return summary->report->profile->has_stacks;
	if (column == SUMMARY_LINE)
		return summary->report->options->by_line;
	if (column == SUMMARY_TIME)
		return summary->hottest.event->unit == UNIT_NANOSECONDS;
	return column != SUMMARY_ACTIVITY || summary->hottest.by_activity;
}

/* Fills at most `width` columns with a cell, with "..." for the rest, and gives how many. */
static size_t print_cut(struct output *output, const char *cell, size_t width)
{
	size_t columns;

	if (!cell[text_fit(cell, width, &columns)]) {
		output_string(output, cell);
		return columns;
	}
	output_bytes(output, cell, text_fit(cell, width - strlen("..."), &columns));
	output_string(output, "...");
	return columns + strlen("...");
}

static void print_cells(const struct summary *summary, struct output *output)
{
	size_t line_width = summary->report->options->line_width;
	size_t widths[SUMMARY_COLUMNS] = { 0 }, used = 0;

	for (enum summary_column column = 0; column < SUMMARY_SYMBOL; column++) {
		for (size_t row = 0; row <= summary->row_count; row++)
			widths[column] = MAX(widths[column],
					     text_escaped_columns(summary->cells[row][column]));
		if (line_width && column != SUMMARY_LINE)
			widths[column] = MIN(widths[column], NAME_WIDTH_MAX);
		used += shows_column(summary, column) ? widths[column] + 2 : 0;
	}
	/* On a narrow terminal the names give way, so that a row does not wrap. */
	while (line_width && used + SYMBOL_WIDTH_MIN > line_width) {
		size_t *widest = &widths[widths[SUMMARY_COMM] > widths[SUMMARY_DSO] ? SUMMARY_COMM
										    : SUMMARY_DSO];

		if (*widest <= NAME_WIDTH_MIN)
			break;
		--*widest;
		used--;
	}
	widths[SUMMARY_SYMBOL] =
		line_width ? MAX(line_width, used + SYMBOL_WIDTH_MIN) - used : SIZE_MAX;
	for (size_t row = 0; row <= summary->row_count; row++) {
		for (enum summary_column column = 0; column < SUMMARY_SYMBOL; column++) {
			const char *cell = summary->cells[row][column];

			if (!shows_column(summary, column))
				continue;
			if (column <= SUMMARY_TIME)
				output_printf(output, "%*s  ", (int)widths[column], cell);
			else
				output_repeat(output, ' ',
					      widths[column] + 2 -
						      print_cut(output, cell, widths[column]));
		}
		print_cut(output, summary->cells[row][SUMMARY_SYMBOL], widths[SUMMARY_SYMBOL]);
		output_char(output, '\n');
	}
}

static void print_activities(const struct summary *summary, struct output *output)
{
	uint64_t weights[ACTIVITY_RUNNABLE + 1] = { 0 };
	const char *separator = " (";

	vector_for_each(row, &summary->hottest.functions.rows)
		weights[summary->report->profile->labels.items[row->label].activity] +=
			row->own.weight;
	for (enum activity activity = 0; activity <= ACTIVITY_RUNNABLE; activity++) {
		if (!weights[activity])
			continue;
		output_printf(output, "%s%s %s", separator, text_duration(weights[activity]).text,
			      activity_names[activity]);
		separator = ", ";
	}
	if (summary->hottest.functions.total.weight)
		output_char(output, ')');
}

static void print_heading(const struct summary *summary, struct output *output)
{
	const struct profile *profile = summary->report->profile;
	const char *counted =
		summary->hottest.counts_waits ? report_time_counted(summary->report) : NULL;
	struct amount total = summary->hottest.functions.total;

	output_printf(output, "%" PRIu64 " sample%s", total.samples, text_plural(total.samples));
	if (profile_event_is_nameless(summary->hottest.event) &&
	    total.weight == summary->hottest.whole.weight) {
		output_string(output, "\n\n");
		return;
	}
	output_string(output, " of ");
	output_escaped(output, summary->hottest.event->name);
	if (profile->end_time > profile->start_time)
		output_printf(output, " over %s",
			      text_duration(profile->end_time - profile->start_time).text);
	output_string(output, ": ");
	report_write_weight(output, total.weight, summary->hottest.event->unit);
	output_printf(output, counted ? " of %s" : " %s", counted ?: "in all");
	if (summary->hottest.by_activity)
		print_activities(summary, output);
	if (total.weight < summary->hottest.whole.weight)
		output_printf(output, ", %.2f%% of the recording",
			      percent_of(total.weight, summary->hottest.whole.weight));
	output_string(output, "\n\n");
}

static void print_rest(const struct summary *summary, struct output *output)
{
	const struct table *functions = &summary->hottest.functions;
	uint64_t weight = 0;
	size_t count = 0;

	for (size_t i = summary->row_count; i < functions->rows.count; i++) {
		weight += functions->rows.items[i].own.weight;
		count += functions->rows.items[i].own.samples > 0;
	}
	if (count)
		output_printf(output, "%6.2f%%  in %zu more %s%s\n",
			      percent_of(weight, summary->hottest.whole.weight), count,
			      summary->report->options->by_line ? "line" : "function",
			      text_plural(count));
}

static void print_groups(struct summary *summary, struct output *output)
{
	const struct table *groups = &summary->hottest.groups;
	uint64_t limit = summary->report->options->limit;
	size_t shown = limit == REPORT_ONE_SCREEN ? GROUPS_SHOWN
						  : (size_t)MIN(limit ?: SIZE_MAX, SIZE_MAX);
	bool timed = shows_column(summary, SUMMARY_TIME);
	uint64_t rest = groups->total.weight;

	shown = MIN(shown, groups->rows.count);
	output_printf(output, "  Share  %s%s\n", timed ? "    Time  " : "", summary->group_title);
	for (size_t i = 0; i < shown; i++) {
		const struct table_row *row = &groups->rows.items[i];

		output_printf(output, "%6.2f%%  ",
			      percent_of(row->own.weight, summary->hottest.whole.weight));
		if (timed)
			output_printf(output, "%8s  ", text_duration(row->own.weight).text);
		write_value(summary, groups, row, summary->hottest.group_key, output);
		output_char(output, '\n');
		rest -= row->own.weight;
	}
	if (shown < groups->rows.count)
		output_printf(output, "%6.2f%%  in %zu more\n",
			      percent_of(rest, summary->hottest.whole.weight),
			      groups->rows.count - shown);
	output_char(output, '\n');
}

static struct error *print_event(const struct report *report, uint32_t event, size_t most_rows,
				 struct output *output)
{
	CLEANUP(summary_deinit)
	struct summary summary = { report, key_kinds[report->options->group_by].title,
				   .value = OUTPUT_TO_MEMORY, .draft = OUTPUT_TO_MEMORY };

	TRY(hottest_init(&summary.hottest, report, event));
	TRY(make_cells(&summary, most_rows));
	print_heading(&summary, output);
	if (summary.group_title)
		print_groups(&summary, output);
	print_cells(&summary, output);
	print_rest(&summary, output);
	output_char(output, '\n');
	return python_print(report->profile, event, summary.hottest.whole.weight, output);
}

static size_t rows_an_event(const struct report_options *options, size_t events)
{
	if (options->limit == REPORT_ONE_SCREEN)
		return MAX(ROWS_IN_ALL / events, ROWS_AT_LEAST);
	return (size_t)MIN(options->limit ?: SIZE_MAX, SIZE_MAX);
}

static bool has_any_line(const struct profile *profile)
{
	vector_for_each(frame, &profile->frames)
		if (frame->file)
			return true;
	return false;
}

static void print_next_step(const struct report *report, struct output *output)
{
	const struct profile *profile = report->profile;

	if (!profile->rows.count && profile->recorded_samples)
		output_printf(output,
			      "No samples: none of the %" PRIu64
			      " passes the filters. Names must be whole, as a report without "
			      "filters shows them.\n",
			      profile->recorded_samples);
	else if (!profile->rows.count)
		output_string(output, "No samples. Record for longer, or with a higher -F.\n");
	else if (report->options->by_line && !has_any_line(profile))
		output_string(output,
			      "No line is known: build with -g, or install the debug packages.\n");
	else
		output_printf(output, "More: %s%s%s--limit %s.\n",
			      profile->has_stacks ? "--callers SYMBOL, " : "",
			      report->options->by_line ? "" : "--lines, ",
			      report->options->group_by ? "" : "--group-by thread, ",
			      report->options->limit ? "0" : "ROWS");
}

struct error *summary_print(const struct report *report, struct output *output)
{
	const struct profile *profile = report->profile;
	AUTO_FREE bool *sampled = calloc(profile->events.count + 1, sizeof(*sampled));
	size_t count = 0;

	TRY_ALLOC(sampled);
	vector_for_each(row, &profile->rows) {
		bool *seen = &sampled[profile_label_of(profile, row)->event];

		count += !*seen;
		*seen = true;
	}
	for (uint32_t event = 0; event < profile->events.count && count; event++)
		if (sampled[event])
			TRY(print_event(report, event, rows_an_event(report->options, count),
					output));
	print_next_step(report, output);
	report_write_doubts(report, "", output);
	return NULL;
}
