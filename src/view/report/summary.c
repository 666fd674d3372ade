/* The report that fits a screen: the functions with the most weight of their own. */
#include <inttypes.h>

#include "base/formats/text_table.h"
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

static void add_share(const struct hottest *hottest, uint64_t weight, struct text_table *table)
{
	output_printf(text_table_cell(table), "%6.2f%%", percent_of(weight, hottest->whole.weight));
}

static void write_comm(const struct hottest *hottest, const struct table_row *row,
		       struct output *text)
{
	uint32_t others = 0;

	if (hottest->has_groups)
		table_write_value(&hottest->functions, row, hottest->group_key, text);
	else
		output_string(text, hottest_comm(hottest, row, &others) ?: "-");
	if (others)
		output_printf(text, " +%" PRIu32, others);
}

static void write_symbol(const struct hottest *hottest, const struct table_row *row,
			 const struct inline_host *host, struct output *text)
{
	const struct profile *profile = hottest->report->profile;

	output_printf(text, "[%c] %s%s", report_level_of(profile, row->frame),
		      hottest_name(hottest, row),
		      profile_function_of(profile, row->frame)->inlined ? " (inlined)" : "");
	if (host->count)
		output_printf(text, " in %s",
			      profile_short_name(&profile->functions.items[host->function]));
	if (host->count > 1)
		output_printf(text, " +%" PRIu32, host->count - 1);
}

/* Prints the first `count` rows. */
static void print_functions(const struct hottest *hottest, const struct inline_host *hosts,
			    size_t count, struct output *output)
{
	const struct report_options *options = hottest->report->options;
	const struct profile *profile = hottest->report->profile;
	size_t most = options->line_width ? NAME_WIDTH_MAX : 0;
	struct text_column columns[] = {
		{ "Self" },
		{ "Total", .hidden = !profile->has_stacks },
		{ "Time", .hidden = hottest->event->unit != UNIT_NANOSECONDS },
		{ "Activity", .left = true, .hidden = !hottest->by_activity },
		{ hottest->has_groups ? key_kinds[hottest->group_key].title : "Command", 0, most,
		  NAME_WIDTH_MIN, .left = true },
		{ "Shared Object", 0, most, NAME_WIDTH_MIN, .left = true },
		{ "Line", .left = true, .hidden = !options->by_line },
		{ "Symbol", SYMBOL_WIDTH_MIN, .left = true },
	};
	struct text_table table = TEXT_TABLE(columns);

	table.line_width = options->line_width;
	for (size_t i = 0; i < count; i++) {
		const struct table_row *row = &hottest->functions.rows.items[i];

		add_share(hottest, row->own.weight, &table);
		add_share(hottest, row->inclusive.weight, &table);
		text_table_add(&table, text_duration(row->own.weight).text);
		text_table_add(&table, activity_names[profile->labels.items[row->label].activity]);
		write_comm(hottest, row, text_table_cell(&table));
		text_table_add(&table, profile_object_of(profile, row->frame)->name);
		if (options->by_line && profile->frames.items[row->frame].file)
			table_write_value(&hottest->functions, row, SORT_SRCLINE,
					  text_table_cell(&table));
		else
			text_table_add(&table, "-");
		write_symbol(hottest, row, &hosts[i], text_table_cell(&table));
	}
	text_table_print(&table, output);
}

static void print_activities(const struct hottest *hottest, struct output *output)
{
	uint64_t weights[ACTIVITY_RUNNABLE + 1] = { 0 };
	const char *separator = " (";

	vector_for_each(row, &hottest->functions.rows)
		weights[hottest->report->profile->labels.items[row->label].activity] +=
			row->own.weight;
	for (enum activity activity = 0; activity <= ACTIVITY_RUNNABLE; activity++) {
		if (!weights[activity])
			continue;
		output_printf(output, "%s%s %s", separator, text_duration(weights[activity]).text,
			      activity_names[activity]);
		separator = ", ";
	}
	if (hottest->functions.total.weight)
		output_char(output, ')');
}

static void print_heading(const struct hottest *hottest, uint32_t event, struct output *output)
{
	const struct profile *profile = hottest->report->profile;
	const char *counted = report_time_counted(hottest->report, event);
	struct amount total = hottest->functions.total;

	output_printf(output, "%" PRIu64 " sample%s", total.samples, text_plural(total.samples));
	if (profile_event_is_nameless(hottest->event))
		return;
	output_string(output, " of ");
	output_escaped(output, hottest->event->name);
	if (profile->end_time > profile->start_time)
		output_printf(output, " over %s",
			      text_duration(profile->end_time - profile->start_time).text);
	output_string(output, ": ");
	report_write_weight(output, total.weight, hottest->event->unit);
	output_printf(output, counted ? " of %s" : " %s", counted ?: "in all");
	if (hottest->by_activity)
		print_activities(hottest, output);
}

static void print_rest(const struct hottest *hottest, size_t shown, struct output *output)
{
	const struct table *functions = &hottest->functions;
	uint64_t weight = 0;
	size_t count = 0;

	for (size_t i = shown; i < functions->rows.count; i++) {
		weight += functions->rows.items[i].own.weight;
		count +=
			functions->rows.items[i].own.samples || functions->rows.items[i].own.weight;
	}
	if (count)
		output_printf(output, "%6.2f%%  in %zu more %s%s\n",
			      percent_of(weight, hottest->whole.weight), count,
			      hottest->report->options->by_line ? "line" : "function",
			      text_plural(count));
}

static void print_groups(const struct hottest *hottest, struct output *output)
{
	const struct table *groups = &hottest->groups;
	uint64_t limit = hottest->report->options->limit;
	size_t shown = limit == REPORT_ONE_SCREEN ? GROUPS_SHOWN
						  : (size_t)MIN(limit ?: SIZE_MAX, SIZE_MAX);
	struct text_column columns[] = {
		{ "Share" },
		{ "Time", 8, .hidden = hottest->event->unit != UNIT_NANOSECONDS },
		{ key_kinds[hottest->group_key].title, .left = true },
	};
	struct text_table table = TEXT_TABLE(columns);
	uint64_t rest = groups->total.weight;

	shown = MIN(shown, groups->rows.count);
	for (size_t i = 0; i < shown; i++) {
		const struct table_row *row = &groups->rows.items[i];

		add_share(hottest, row->own.weight, &table);
		text_table_add(&table, text_duration(row->own.weight).text);
		table_write_value(groups, row, hottest->group_key, text_table_cell(&table));
		rest -= row->own.weight;
	}
	text_table_print(&table, output);
	if (shown < groups->rows.count)
		output_printf(output, "%6.2f%%  in %zu more\n",
			      percent_of(rest, hottest->whole.weight), groups->rows.count - shown);
	output_char(output, '\n');
}

static struct error *print_event(const struct report *report, uint32_t event, size_t most_rows,
				 struct output *output)
{
	CLEANUP(hottest_deinit) struct hottest hottest = { 0 };
	const struct table *functions = &hottest.functions;
	size_t shown = 0;

	TRY(hottest_init(&hottest, report, event));
	while (shown < MIN(most_rows, functions->rows.count) &&
	       (functions->rows.items[shown].own.samples ||
		functions->rows.items[shown].own.weight))
		shown++;
	AUTO_FREE struct inline_host *hosts = calloc(shown + 1, sizeof(*hosts));

	TRY_ALLOC(hosts);
	TRY(inline_hosts_find(functions, hosts, shown));
	print_heading(&hottest, event, output);
	output_char(output, '\n');
	report_write_whole(report, event, functions->total, output);
	output_char(output, '\n');
	if (hottest.has_groups)
		print_groups(&hottest, output);
	print_functions(&hottest, hosts, shown, output);
	print_rest(&hottest, shown, output);
	output_char(output, '\n');
	return python_print(report->profile, event, hottest.whole.weight, output);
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
	CLEANUP(event_split_deinit) struct event_split split = { profile };
	struct report of_event = *report;
	bool has_probes = false;
	size_t count = 0;

	TRY_ALLOC(sampled);
	vector_for_each(row, &profile->rows)
		sampled[profile_label_of(profile, row)->event] = true;
	for (uint32_t event = 0; event < profile->events.count; event++) {
		has_probes |= sampled[event] && !hottest_shows_event(report, event);
		sampled[event] &= hottest_shows_event(report, event);
		count += sampled[event];
	}
	for (uint32_t event = 0; event < profile->events.count && count; event++) {
		if (!sampled[event])
			continue;
		TRY(event_split_take(&split, event, &of_event.profile));
		TRY(print_event(&of_event, event, rows_an_event(report->options, count), output));
	}
	if (has_probes)
		output_string(output, "`perfline calls` shows what the probes of --calls saw.\n");
	if (count || !has_probes)
		print_next_step(report, output);
	doubts_print(report->doubts, "", output);
	return NULL;
}
