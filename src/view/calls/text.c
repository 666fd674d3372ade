#include "base/text.h"

#include <inttypes.h>

#include "view/calls/layout.h"

enum {
	BAR_WIDTH = 40,
	DEEPEST_INDENT = 40
};

static void print_time(const struct calls_view *view, uint64_t time, struct output *output)
{
	if (view->summary->has_times)
		output_printf(output, " %9s", text_duration(time).text);
}

static void print_titles(const struct calls_view *view, const char *time_titles,
			 struct output *output)
{
	output_printf(output, "%9s%s  Function\n", "Calls",
		      view->summary->has_times ? time_titles : "");
}

static void print_totals(const struct calls_view *view, const struct call_totals *totals,
			 struct output *output)
{
	output_unsigned(output, totals->count, 9);
	print_time(view, totals->total, output);
	print_time(view, totals->own, output);
}

static void print_name(const struct called_function *function, struct output *output)
{
	output_escaped(output, function->name);
	output_string(output, " (");
	output_escaped(output, function->object);
	output_char(output, ')');
}

static void print_function(const struct calls_view *view, const struct called_function *function,
			   struct output *output)
{
	static const unsigned percentiles[] = { 50, 99, 100 };

	print_totals(view, &function->totals, output);
	for (size_t i = 0; i < ARRAY_SIZE(percentiles); i++)
		print_time(view, function_percentile(function, percentiles[i]), output);
	output_string(output, "  ");
	print_name(function, output);
	for (size_t ending = ENDING_RETURN + 1; ending < ENDING_COUNT; ending++)
		if (function->endings[ending])
			output_printf(output, " [%" PRIu64 " %s]", function->endings[ending],
				      ending_words[ending].key);
	if (function->unpaired_returns)
		output_printf(output, " [%" PRIu64 " unpaired]", function->unpaired_returns);
	output_char(output, '\n');
}

static void print_histogram(const struct called_function *function, struct output *output)
{
	struct bucket buckets[BUCKETS_MAX];
	size_t count = function_buckets(function, buckets);
	uint64_t largest = 1;

	if (!count)
		return;
	output_char(output, '\n');
	print_name(function, output);
	output_char(output, '\n');
	for (size_t i = 0; i < count; i++)
		largest = MAX(largest, buckets[i].count);
	for (const struct bucket *bucket = buckets; bucket < buckets + count; bucket++) {
		output_printf(output, "%9s to %7s %9" PRIu64 "%s", text_duration(bucket->from).text,
			      text_duration(bucket->until).text, bucket->count,
			      bucket->count ? "  " : "");
		output_repeat(output, '#',
			      (size_t)((bucket->count * BAR_WIDTH + largest - 1) / largest));
		output_char(output, '\n');
	}
}

static void print_tree(const struct calls_view *view, const struct calls_layout *layout,
		       struct output *output)
{
	output_string(output, "\nCall tree\n");
	print_titles(view, "     Total       Own", output);
	vector_for_each(placed, &layout->tree) {
		print_totals(view, &placed->node->totals, output);
		output_repeat(output, ' ', 2 + 2 * (size_t)MIN(placed->depth, DEEPEST_INDENT));
		if (placed->depth > DEEPEST_INDENT)
			output_printf(output, "[%" PRIu32 "] ", placed->depth);
		output_escaped(output, view->summary->functions.items[placed->node->function].name);
		output_char(output, '\n');
	}
}

static void print_slowest(const struct call_summary *summary, struct output *output)
{
	output_printf(output, "\nSlowest calls\n%9s %17s %15s  %-15s  Function\n", "Took", "Start",
		      "Pid/Tid", "Thread");
	vector_for_each(call, &summary->slowest) {
		output_printf(output, "%9s %10" PRIu64 ".%06" PRIu64 " %7d/%-7d  ",
			      text_duration(call->duration).text, call->start / NS_PER_SECOND,
			      call->start % NS_PER_SECOND / NS_PER_US, call->pid, call->tid);
		output_escaped_column(output, call->comm, 15);
		output_string(output, "  ");
		output_escaped(output, summary->functions.items[call->function].name);
		if (call->ending != ENDING_RETURN)
			output_printf(output, " [%s]", ending_words[call->ending].key);
		output_char(output, '\n');
	}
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
		print_titles(view, "     Total       Own    Median       p99       Max", output);
	else
		output_string(output,
			      "No call was seen. A function that the compiler has inlined is "
			      "never called.\n");
	vector_for_each(ranked, &layout.functions)
		print_function(view, ranked->function, output);
	vector_for_each(ranked, &layout.functions)
		if (view->histograms)
			print_histogram(ranked->function, output);
	if (layout.tree.count)
		print_tree(view, &layout, output);
	if (view->summary->slowest.count)
		print_slowest(view->summary, output);
	print_notes(view->summary, &layout, output);
	return NULL;
}
