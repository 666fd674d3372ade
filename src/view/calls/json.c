#include "base/formats/json.h"

#include "base/text.h"
#include "view/calls/layout.h"

static void write_name(struct json *json, const struct called_function *function)
{
	json_string(json, "symbol", function->name);
	json_string(json, "dso", function->path ? text_base_name(function->path) : NULL);
}

static void write_totals(struct json *json, const struct calls_view *view,
			 const struct call_totals *totals)
{
	bool timed = view->summary->has_times;

	json_unsigned(json, "count", totals->count);
	json_if_known(json, "total_ns", totals->total, timed);
	json_if_known(json, "own_ns", totals->own, timed);
}

static void write_endings(struct json *json, const uint64_t endings[ENDING_COUNT])
{
	json_begin_object(json, "endings");
	for (size_t ending = 0; ending < ENDING_COUNT; ending++)
		json_unsigned(json, ending_words[ending].key, endings[ending]);
	json_end_object(json);
}

static void write_histogram(struct json *json, const struct called_function *function)
{
	struct bucket buckets[BUCKETS_MAX];
	size_t count = function_buckets(function, buckets);

	json_begin_array(json, "histogram");
	for (size_t i = 0; i < count; i++) {
		json_begin_object(json, NULL);
		json_unsigned(json, "from_ns", buckets[i].from);
		json_unsigned(json, "until_ns", buckets[i].until);
		json_unsigned(json, "count", buckets[i].count);
		json_end_object(json);
	}
	json_end_array(json);
}

static void write_function(struct json *json, const struct calls_view *view,
			   const struct called_function *function)
{
	bool timed = view->summary->has_times;

	json_begin_object(json, NULL);
	write_name(json, function);
	write_totals(json, view, &function->totals);
	json_if_known(json, "median_ns", function_percentile(function, 50), timed);
	json_if_known(json, "p99_ns", function_percentile(function, 99), timed);
	json_if_known(json, "max_ns", function_percentile(function, 100), timed);
	write_endings(json, function->endings);
	json_unsigned(json, "unpaired_returns", function->unpaired_returns);
	if (view->histograms)
		write_histogram(json, function);
	json_end_object(json);
}

/* A flat list with depths: a recursion would nest deeper than readers of JSON go. */
static void write_tree(struct json *json, const struct calls_view *view,
		       const struct calls_layout *layout)
{
	json_begin_array(json, "tree");
	vector_for_each(placed, &layout->tree) {
		json_begin_object(json, NULL);
		json_unsigned(json, "depth", placed->depth);
		write_name(json, &view->summary->functions.items[placed->node->function]);
		write_totals(json, view, &placed->node->totals);
		json_end_object(json);
	}
	json_end_array(json);
}

static void write_slowest(struct json *json, const struct call_summary *summary)
{
	json_begin_array(json, "slowest");
	vector_for_each(call, &summary->slowest) {
		json_begin_object(json, NULL);
		write_name(json, &summary->functions.items[call->function]);
		json_unsigned(json, "start_time", call->start);
		json_unsigned(json, "duration_ns", call->duration);
		json_signed(json, "pid", call->pid);
		json_signed(json, "tid", call->tid);
		json_string(json, "comm", call->comm);
		json_string(json, "ending", ending_words[call->ending].key);
		json_end_object(json);
	}
	json_end_array(json);
}

struct error *calls_print_json(const struct calls_view *view, struct output *output)
{
	CLEANUP(calls_layout_deinit) struct calls_layout layout = { 0 };
	const struct call_summary *summary = view->summary;
	struct json json = { .output = output };

	TRY(calls_layout_init(&layout, view));
	json_begin_object(&json, NULL);
	json_string(&json, "source", summary->from_branches ? "branches" : "probes");
	json_begin_array(&json, "functions");
	vector_for_each(ranked, &layout.functions)
		write_function(&json, view, ranked->function);
	json_end_array(&json);
	if (summary->wants_tree)
		write_tree(&json, view, &layout);
	if (summary->slowest_wanted)
		write_slowest(&json, summary);
	write_endings(&json, layout.endings);
	json_unsigned(&json, "inherited_calls", summary->inherited);
	json_unsigned(&json, "unpaired_returns", summary->unpaired_returns);
	json_unsigned(&json, "undecoded_samples", summary->undecoded);
	json_unsigned(&json, "lost_samples", summary->lost_records);
	json_end_document(&json);
	return NULL;
}
