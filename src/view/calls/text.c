#include "base/text.h"

#include <inttypes.h>

#include "base/formats/text_table.h"
#include "view/calls/layout.h"

enum {
	BAR_WIDTH = 40,
	DEEPEST_INDENT = 40
};

static void add_totals(const struct call_totals *totals, struct text_table *table)
{
	output_unsigned(text_table_cell(table), totals->count, 0);
	text_table_add(table, text_duration(totals->total).text);
	text_table_add(table, text_duration(totals->own).text);
}

static void write_function(const struct called_function *function, struct output *text)
{
	output_printf(text, "%s (%s)", function->name, function->object);
	for (size_t ending = ENDING_RETURN + 1; ending < ENDING_COUNT; ending++)
		if (function->endings[ending])
			output_printf(text, " [%" PRIu64 " %s]", function->endings[ending],
				      ending_words[ending].key);
	if (function->unpaired_returns)
		output_printf(text, " [%" PRIu64 " unpaired]", function->unpaired_returns);
}

static void print_functions(const struct calls_view *view, const struct calls_layout *layout,
			    struct output *output)
{
	static const unsigned percentiles[] = { 50, 99, 100 };
	bool untimed = !view->summary->has_times;
	struct text_column columns[] = {
		{ "Calls", 9 },
		{ "Total", 8, .hidden = untimed },
		{ "Own", 8, .hidden = untimed },
		{ "Median", 8, .hidden = untimed },
		{ "p99", 8, .hidden = untimed },
		{ "Max", 8, .hidden = untimed },
		{ "Function", .left = true },
	};
	struct text_table table = TEXT_TABLE(columns);

	vector_for_each(ranked, &layout->functions) {
		const struct called_function *function = ranked->function;

		add_totals(&function->totals, &table);
		for (size_t i = 0; i < ARRAY_SIZE(percentiles); i++)
			text_table_add(
				&table,
				text_duration(function_percentile(function, percentiles[i])).text);
		write_function(function, text_table_cell(&table));
	}
	text_table_print(&table, output);
}

static void print_histogram(const struct called_function *function, struct output *output)
{
	struct text_column columns[] = { { .width = 20 }, { .width = 8 }, { .left = true } };
	struct text_table table = TEXT_TABLE(columns);
	struct bucket buckets[BUCKETS_MAX];
	size_t count = function_buckets(function, buckets);
	uint64_t largest = 1;

	if (!count)
		return;
	output_char(output, '\n');
	output_line(output, "%s (%s)", function->name, function->object);
	for (size_t i = 0; i < count; i++)
		largest = MAX(largest, buckets[i].count);
	for (const struct bucket *bucket = buckets; bucket < buckets + count; bucket++) {
		output_printf(text_table_cell(&table), "%s to %7s",
			      text_duration(bucket->from).text, text_duration(bucket->until).text);
		output_unsigned(text_table_cell(&table), bucket->count, 0);
		output_repeat(text_table_cell(&table), '#',
			      (size_t)((bucket->count * BAR_WIDTH + largest - 1) / largest));
	}
	text_table_print(&table, output);
}

static void print_tree(const struct call_summary *summary, const struct calls_layout *layout,
		       struct output *output)
{
	struct text_column columns[] = {
		{ "Calls", 9 },
		{ "Total", 8, .hidden = !summary->has_times },
		{ "Own", 8, .hidden = !summary->has_times },
		{ "Function", .left = true },
	};
	struct text_table table = TEXT_TABLE(columns);

	vector_for_each(placed, &layout->tree) {
		add_totals(&placed->node->totals, &table);
		struct output *name = text_table_cell(&table);

		output_repeat(name, ' ', 2 * (size_t)MIN(placed->depth, DEEPEST_INDENT));
		if (placed->depth > DEEPEST_INDENT)
			output_printf(name, "[%" PRIu32 "] ", placed->depth);
		output_string(name, summary->functions.items[placed->node->function].name);
	}
	output_string(output, "\nCall tree\n");
	text_table_print(&table, output);
}

static void print_slowest(const struct call_summary *summary, struct output *output)
{
	struct text_column columns[] = {
		{ "Took", 9 },
		{ "Start" },
		{ "Pid/Tid" },
		{ "Thread", .left = true },
		{ "Function", .left = true },
	};
	struct text_table table = TEXT_TABLE(columns);

	vector_for_each(call, &summary->slowest) {
		text_table_add(&table, text_duration(call->duration).text);
		output_printf(text_table_cell(&table), "%" PRIu64 ".%06" PRIu64,
			      call->start / NS_PER_SECOND, call->start % NS_PER_SECOND / NS_PER_US);
		output_printf(text_table_cell(&table), "%d/%d", call->pid, call->tid);
		text_table_add(&table, call->comm);
		output_printf(text_table_cell(&table),
			      call->ending == ENDING_RETURN ? "%s" : "%s [%s]",
			      summary->functions.items[call->function].name,
			      ending_words[call->ending].key);
	}
	output_string(output, "\nSlowest calls\n");
	text_table_print(&table, output);
}

static void print_note(uint64_t count, const char *noun, const char *phrase, bool *first,
		       struct output *output)
{
	if (!count)
		return;
	output_printf(output, "%s%" PRIu64 " %s%s %s\n", *first ? "\n" : "", count, noun,
		      text_plural(count), phrase);
	*first = false;
}

static void print_notes(const struct call_summary *summary, const struct calls_layout *layout,
			struct output *output)
{
	bool first = true;

	for (size_t ending = ENDING_RETURN + 1; ending < ENDING_COUNT; ending++)
		print_note(layout->endings[ending], "call", ending_words[ending].phrase, &first,
			   output);
	print_note(summary->inherited, "call",
		   "went on in a forked child: timed there too, but counted once", &first, output);
	print_note(summary->unpaired_returns, "return",
		   "unpaired: the call came before the recording, or was lost", &first, output);
	print_note(summary->undecoded, "sample",
		   "in code that cannot be read (put the programs in place, or use --symfs)",
		   &first, output);
	print_note(summary->lost_records, "record",
		   "lost (record with a larger -m, or fewer functions)", &first, output);
	if (!summary->has_times)
		output_string(output,
			      "\nThe recording has no timestamps, so calls are only counted.\n");
}

struct error *calls_print(const struct calls_view *view, struct output *output)
{
	CLEANUP(calls_layout_deinit) struct calls_layout layout = { 0 };

	TRY(calls_layout_init(&layout, view));
	if (layout.functions.count)
		print_functions(view, &layout, output);
	else
		output_string(output,
			      "No call was seen. A function that the compiler has inlined is "
			      "never called.\n");
	vector_for_each(ranked, &layout.functions)
		if (view->histograms)
			print_histogram(ranked->function, output);
	if (layout.tree.count)
		print_tree(view->summary, &layout, output);
	if (view->summary->slowest.count)
		print_slowest(view->summary, output);
	print_notes(view->summary, &layout, output);
	return NULL;
}
