/* The report that fits a screen: the functions with the most weight of their own. */
#include <inttypes.h>

#include "base/map.h"
#include "base/text.h"
#include "view/report/inline_hosts.h"
#include "view/report/views.h"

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

static const struct group_kind {
	enum sort_key key;
	const char *title; /* NULL if there are no groups */
} group_kinds[GROUPING_COUNT] = {
	[GROUPING_PROCESS] = { SORT_PROCESS, "Process" },
	[GROUPING_IMAGE] = { SORT_PROGRAM, "Image" },
	[GROUPING_THREAD] = { SORT_THREAD, "Thread" },
	[GROUPING_HOST] = { SORT_HOST, "Host" },
};

struct summary {
	const struct report *report;
	const struct profile_event *event;
	const struct group_kind *grouping;
	struct table groups;
	struct table functions;
	struct table by_comm; /* the same, split by thread name */
	/* By row key: the label of its heaviest name, and how many names it has. */
	struct map comms;
	struct amount whole;
	size_t row_count;
	const char *(*cells)[SUMMARY_COLUMNS]; /* escaped; the titles come first */
	struct inline_host *hosts; /* by row */
	struct output value;
	struct output draft;
	struct arena arena;
};

static void summary_deinit(struct summary *summary)
{
	table_deinit(&summary->groups);
	table_deinit(&summary->functions);
	free((void *)summary->cells);
	free(summary->hosts);
	output_deinit(&summary->value);
	table_deinit(&summary->by_comm);
	map_deinit(&summary->comms);
	output_deinit(&summary->draft);
	arena_deinit(&summary->arena);
}

/* A merged profile may have waits and also events that count no time. */
static bool counts_waits(const struct summary *summary)
{
	return summary->report->profile->has_waits && summary->event->unit == UNIT_NANOSECONDS;
}

static bool shows_activity(const struct summary *summary)
{
	return counts_waits(summary) &&
	       summary->report->options->filter.time_spent != TIME_SPENT_CPU;
}

static struct error *make_tables(struct summary *summary, uint32_t event)
{
	const struct report *report = summary->report;
	struct table_options options = {
		.keys = { { SORT_DSO, SORT_SYMBOL }, 2 },
		.event = event,
		.inclusive = report->profile->has_stacks,
		.waits_skip_kernel = true,
		.joins_addresses = true,
		.full_source_path = report->options->full_source_path,
		.threads = report->options->threads,
	};

	if (shows_activity(summary))
		sort_keys_add(&options.keys, SORT_ACTIVITY);
	if (report->options->by_line)
		sort_keys_add(&options.keys, SORT_SRCLINE);
	if (summary->grouping->title)
		sort_keys_add(&options.keys, summary->grouping->key);
	TRY(table_init(&summary->functions, report->profile, &options));
	options.inclusive = false;
	if (summary->grouping->title) {
		options.keys = (struct sort_keys){ { summary->grouping->key }, 1 };
		return table_init(&summary->groups, report->profile, &options);
	}
	sort_keys_add(&options.keys, SORT_COMM);
	return table_init(&summary->by_comm, report->profile, &options);
}

static struct error *count_comms(struct summary *summary)
{
	vector_for_each(part, &summary->by_comm.rows) {
		struct map_entry *entry =
			map_insert(&summary->comms,
				   table_row_key(&summary->functions, part->label, part->frame));

		TRY_ALLOC(entry);
		entry->value = entry->value ? entry->value + 1 : map_pair(part->label, 1);
	}
	return NULL;
}

/* The name under which the function ran most, and how many others there are. */
static void write_comm(struct summary *summary, const struct table_row *row)
{
	const struct table *functions = &summary->functions;
	const struct map_entry *entry =
		map_find(&summary->comms, table_row_key(functions, row->label, row->frame));

	if (!entry)
		return;
	output_escaped(&summary->draft,
		       functions->profile->labels.items[entry->value >> 32].comm ?: "-");
	if ((uint32_t)entry->value > 1)
		output_printf(&summary->draft, " +%" PRIu32, (uint32_t)entry->value - 1);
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
	const struct inline_host *host = &summary->hosts[row - summary->functions.rows.items];
	struct output *text = &summary->draft;

	output_printf(text, "[%c] ", report_level_of(profile, row->frame));
	if (table_joins(&summary->functions, row->frame))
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
				   summary->whole.weight));
		break;
	case SUMMARY_TIME:
		report_write_weight(text, row->own.weight, UNIT_NANOSECONDS);
		break;
	case SUMMARY_ACTIVITY:
		output_string(text, activity_name(profile->labels.items[row->label].activity));
		break;
	case SUMMARY_COMM:
		if (summary->grouping->title)
			write_value(summary, &summary->functions, row, summary->grouping->key,
				    text);
		else
			write_comm(summary, row);
		break;
	case SUMMARY_DSO:
		output_escaped(text, profile_object_of(profile, row->frame)->name);
		break;
	case SUMMARY_LINE:
		if (profile->frames.items[row->frame].file)
			write_value(summary, &summary->functions, row, SORT_SRCLINE, text);
		else
			output_char(text, '-');
		break;
	default:
		write_symbol(summary, row);
	}
}

static struct error *make_cells(struct summary *summary, size_t most_rows)
{
	most_rows = MIN(most_rows, summary->functions.rows.count);
	TRY_ALLOC(summary->cells = calloc(most_rows + 1, sizeof(*summary->cells)));
	TRY_ALLOC(summary->hosts = calloc(most_rows + 1, sizeof(*summary->hosts)));
	TRY(inline_hosts_find(&summary->functions, summary->hosts, most_rows));
	memcpy((void *)summary->cells[0], (const void *)titles, sizeof(titles));
	if (summary->grouping->title)
		summary->cells[0][SUMMARY_COMM] = summary->grouping->title;
	vector_for_each(row, &summary->functions.rows) {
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
		return summary->event->unit == UNIT_NANOSECONDS;
	return column != SUMMARY_ACTIVITY || shows_activity(summary);
}

/* Fills at most `width` columns with a cell, with "..." for the rest, and gives how many. */
static size_t print_cut(struct output *output, const char *cell, size_t width)
{
	size_t columns = text_escaped_columns(cell);
	uint32_t code_point;
	size_t length;

	if (columns <= width) {
		output_string(output, cell);
		return columns;
	}
	for (columns = strlen("..."); (length = text_decode(cell, &code_point)); cell += length) {
		if (columns + text_character_columns(code_point) > width)
			break;
		columns += text_character_columns(code_point);
		output_bytes(output, cell, length);
	}
	output_string(output, "...");
	return columns;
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

	vector_for_each(row, &summary->functions.rows)
		weights[summary->report->profile->labels.items[row->label].activity] +=
			row->own.weight;
	for (enum activity activity = 0; activity <= ACTIVITY_RUNNABLE; activity++) {
		if (!weights[activity])
			continue;
		output_printf(output, "%s%s %s", separator, text_duration(weights[activity]).text,
			      activity_name(activity));
		separator = ", ";
	}
	if (summary->functions.total.weight)
		output_char(output, ')');
}

static void print_heading(const struct summary *summary, struct output *output)
{
	const struct profile *profile = summary->report->profile;
	const char *counted = counts_waits(summary) ? report_time_counted(summary->report) : NULL;
	struct amount total = summary->functions.total;

	output_printf(output, "%" PRIu64 " sample%s", total.samples, text_plural(total.samples));
	if (profile_event_is_nameless(summary->event) && total.weight == summary->whole.weight) {
		output_string(output, "\n\n");
		return;
	}
	output_string(output, " of ");
	output_escaped(output, summary->event->name);
	if (profile->end_time > profile->start_time)
		output_printf(output, " over %s",
			      text_duration(profile->end_time - profile->start_time).text);
	output_string(output, ": ");
	report_write_weight(output, total.weight, summary->event->unit);
	output_printf(output, counted ? " of %s" : " %s", counted ?: "in all");
	if (shows_activity(summary))
		print_activities(summary, output);
	if (total.weight < summary->whole.weight)
		output_printf(output, ", %.2f%% of the recording",
			      percent_of(total.weight, summary->whole.weight));
	output_string(output, "\n\n");
}

static void print_rest(const struct summary *summary, struct output *output)
{
	const struct table *functions = &summary->functions;
	uint64_t weight = 0;
	size_t count = 0;

	for (size_t i = summary->row_count; i < functions->rows.count; i++) {
		weight += functions->rows.items[i].own.weight;
		count += functions->rows.items[i].own.samples > 0;
	}
	if (count)
		output_printf(output, "%6.2f%%  in %zu more %s%s\n",
			      percent_of(weight, summary->whole.weight), count,
			      summary->report->options->by_line ? "line" : "function",
			      text_plural(count));
}

static void print_groups(struct summary *summary, struct output *output)
{
	const struct table *groups = &summary->groups;
	uint64_t limit = summary->report->options->limit;
	size_t shown = limit == REPORT_ONE_SCREEN ? GROUPS_SHOWN
						  : (size_t)MIN(limit ?: SIZE_MAX, SIZE_MAX);
	bool timed = shows_column(summary, SUMMARY_TIME);
	uint64_t rest = groups->total.weight;

	shown = MIN(shown, groups->rows.count);
	output_printf(output, "  Share  %s%s\n", timed ? "    Time  " : "",
		      summary->grouping->title);
	for (size_t i = 0; i < shown; i++) {
		const struct table_row *row = &groups->rows.items[i];

		output_printf(output, "%6.2f%%  ",
			      percent_of(row->own.weight, summary->whole.weight));
		if (timed)
			output_printf(output, "%8s  ", text_duration(row->own.weight).text);
		write_value(summary, groups, row, summary->grouping->key, output);
		output_char(output, '\n');
		rest -= row->own.weight;
	}
	if (shown < groups->rows.count)
		output_printf(output, "%6.2f%%  in %zu more\n",
			      percent_of(rest, summary->whole.weight), groups->rows.count - shown);
	output_char(output, '\n');
}

static struct error *print_event(const struct report *report, uint32_t event, size_t most_rows,
				 struct output *output)
{
	CLEANUP(summary_deinit)
	struct summary summary = { report, &report->profile->events.items[event],
				   &group_kinds[report->options->group_by],
				   .value = OUTPUT_TO_MEMORY, .draft = OUTPUT_TO_MEMORY };

	TRY(make_tables(&summary, event));
	TRY(count_comms(&summary));
	summary.whole = report_event_whole(report, event, summary.functions.total);
	TRY(make_cells(&summary, most_rows));
	print_heading(&summary, output);
	if (summary.grouping->title)
		print_groups(&summary, output);
	print_cells(&summary, output);
	print_rest(&summary, output);
	output_char(output, '\n');
	return python_print(report->profile, event, summary.whole.weight, output);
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
		output_printf(output, "More: %s--lines, --group-by thread, --limit 0.\n",
			      profile->has_stacks ? "--callers SYMBOL, " : "");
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
