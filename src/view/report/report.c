#include <inttypes.h>

#include "base/text.h"
#include "format/parts/recorder.h"
#include "view/diff/amount.h"
#include "view/report/views.h"

static bool has_column(const struct report_options *options, enum sort_key column)
{
	return sort_keys_have(&options->sort, column) || sort_keys_have(&options->fields, column);
}

bool report_has_perf_flags(const struct report_options *options)
{
	return options->perf_table || options->sort.count || options->fields.count ||
	       options->children != REPORT_DEFAULT || options->graph.given ||
	       options->has_percent_limit || options->separator || options->show_samples ||
	       options->show_period || options->hide_unresolved ||
	       (options->relative && !report_shapes_summary(options)) || options->quiet ||
	       options->branches;
}

bool report_is_summary(const struct report_options *options)
{
	return !report_subject(options) && !options->json && !report_has_perf_flags(options);
}

bool report_shortens_names(const struct report_options *options)
{
	return !options->whole_names && !options->json &&
	       (report_subject(options) || report_is_summary(options));
}

bool report_shapes_summary(const struct report_options *options)
{
	return options->group_by || options->by_line || options->limit != REPORT_ONE_SCREEN;
}

void report_take_perf_defaults(struct report_options *options, const struct recording *recording,
			       bool may_count_branches)
{
	bool has_keys = options->sort.count || options->fields.count;
	bool has_copies = false, has_branches = false, only_tracepoints = true;

	if (options->json || report_subject(options) || report_shapes_summary(options))
		return;
	options->perf_table = true;
	if (!recording)
		return;
	vector_for_each(event, &recording->schema.events) {
		const struct event_attr *attr = &(*event)->attr;

		if (attr->type == WIRE_TYPE_SOFTWARE && attr->config == WIRE_SOFTWARE_DUMMY)
			continue;
		has_copies |= !!(attr->sample_type & WIRE_SAMPLE_STACK_USER);
		has_branches |= attr->sample_type & WIRE_SAMPLE_BRANCH_STACK &&
				!(attr->branch_sample_type & WIRE_BRANCH_CALL_STACK);
		only_tracepoints &= attr->type == WIRE_TYPE_TRACEPOINT;
	}
	if (options->inlines == REPORT_DEFAULT && !has_copies &&
	    !recorder_unwound_stacks(recording))
		options->inlines = REPORT_NO;
	options->branches |= has_branches && may_count_branches && !has_keys;
	if (only_tracepoints && !has_keys && !options->branches)
		sort_keys_add(&options->sort, SORT_TRACE);
}

struct error *report_check(const struct report_options *options)
{
	const char *inquiry = options->callees ? "--callees" : "--callers";

	if (options->callers && options->callees)
		return error_with_remedy(
			error_new(ERROR_ARGUMENT, "--callers does not go with --callees"),
			"Ask for one at a time. On a terminal, + in `perfline report` shows both.");
	if (report_shapes_summary(options) && report_subject(options))
		return error_with_remedy(
			error_new(ERROR_ARGUMENT,
				  "%s does not go with --group-by, --lines or --limit", inquiry),
			"Narrow it with --tid, --comms or --percent-limit. For the lines of the "
			"calls, use --no-children -g callee,srcline.");
	if (report_shapes_summary(options) && report_has_perf_flags(options))
		return error_with_remedy(
			error_new(ERROR_ARGUMENT, "--group-by, --lines and --limit do not go with "
						  "the flags of perf's tables"),
			"There, use --sort with tid, process, image, host or srcline, and "
			"--percent-limit.");
	if (options->separator && (!*options->separator || strcmp(options->separator, ".") == 0))
		return error_with_remedy(error_new(ERROR_ARGUMENT, "\"%s\" cannot separate fields",
						   options->separator),
					 "A dot stands in for the separator within a field.");
	if (report_subject(options) &&
	    (options->branches || options->sort.count || options->fields.count ||
	     options->graph.given || options->separator))
		return error_with_remedy(error_new(ERROR_ARGUMENT,
						   "%s does not go with -b, -F, -g, -s or -t",
						   inquiry),
					 "For perf's graph of %s.",
					 options->callees ? "callees, use --children -g caller"
							  : "callers, use --no-children -g callee");
	for (enum sort_key column = 0; column < SORT_KEY_COUNT; column++)
		if (key_kinds[column].source == KEY_OF_BRANCH && has_column(options, column) &&
		    !options->branches)
			return error_with_remedy(error_new(ERROR_ARGUMENT,
							   "%s is a key of branches",
							   key_kinds[column].name),
						 "Add -b.");
	return filter_check(&options->filter);
}

static bool shows_code(const struct report_options *options)
{
	bool has_defaults = !(options->sort.count || options->fields.count) ||
			    options->sort.extends_defaults || options->fields.extends_defaults;

	return has_defaults || has_column(options, SORT_DSO) || has_column(options, SORT_SYMBOL) ||
	       has_column(options, SORT_SRCLINE) || has_column(options, SORT_SRCFILE);
}

struct aggregate_options report_needs(const struct report_options *options)
{
	bool perf_text = report_has_perf_flags(options) && !report_subject(options);
	bool draws = options->graph.style != GRAPH_NONE && (options->graph.given || !options->json);
	bool stacks =
		!perf_text || (!options->branches && (options->children != REPORT_NO || draws));

	stacks |= options->counts_cut_stacks;
	struct aggregate_options needs = {
		.filter = options->filter,
		.stacks = stacks,
		.inlines = options->inlines == REPORT_YES ||
			   (options->inlines == REPORT_DEFAULT && stacks &&
			    (draws || shows_code(options))),
		.lines = options->by_line || has_column(options, SORT_SRCLINE) ||
			 has_column(options, SORT_SRCFILE) ||
			 (draws && options->graph.key != GRAPH_BY_FUNCTION),
		.by_cpu = has_column(options, SORT_CPU),
		.by_trace = has_column(options, SORT_TRACE),
		.by_waker = has_column(options, SORT_WAKER),
		.by_function = true,
		.perf_names = perf_text && !options->json,
		.max_depth = options->max_stack,
	};

	needs.filter.ignores_inlined =
		options->branches ? options->inlines != REPORT_YES : perf_text && !needs.inlines;
	return needs;
}

struct error *report_print(const struct report *report, struct output *output)
{
	const struct report_options *options = report->options;

	if (report_subject(options))
		return callers_print(report, output);
	if (options->branches)
		return branches_print(report, output);
	if (options->json && report_shapes_summary(options))
		return summary_to_json(report, output);
	return report_is_summary(options) ? summary_print(report, output)
					  : listing_print(report, output);
}

struct error *report_task_names(const struct report *report, const char ***names)
{
	if (!report->analysis)
		return NULL;
	const struct timeline *timeline = report->analysis->model.timeline;
	size_t count = timeline_task_count(timeline);

	TRY_ALLOC(*names = (const char **)calloc(count + 1, sizeof(const char *)));
	for (size_t id = 0; id < count; id++)
		(*names)[id] = task_last_name(timeline_task(timeline, id));
	return NULL;
}

struct amount report_event_whole(const struct report *report, uint32_t event, struct amount total)
{
	const struct profile *profile = report->profile;

	if (report->options->relative)
		return total;
	if (event < profile->unfiltered_samples.count)
		total.samples = MAX(total.samples, profile->unfiltered_samples.items[event]);
	total.weight = MAX(total.weight, profile_unfiltered_weight(profile, event));
	return total;
}

const char *report_time_counted(const struct report *report, uint32_t event)
{
	if (!profile_event_has_waits(report->profile, event))
		return NULL;
	switch (report->options->filter.time_spent) {
	case TIME_SPENT_CPU:
		return "time on the CPU";
	case TIME_SPENT_WAITING:
		return "time spent waiting";
	default:
		return "wall time";
	}
}

void report_write_whole(const struct report *report, uint32_t event, struct amount total,
			struct output *output)
{
	uint64_t whole = report_event_whole(report, event, total).weight;

	if (total.weight == whole)
		return;
	output_string(output, "Shares are of all ");
	report_write_weight(output, whole, report->profile->events.items[event].unit);
	output_printf(output, " in the %s, of which the filters pass %.2f%%.\n",
		      report->options->filter.times ? "chosen time" : "recording",
		      percent_of(total.weight, whole));
}

char report_level_of(const struct profile *profile, uint32_t frame)
{
	return profile_object_of(profile, frame)->kind == CODE_KERNEL ? 'k' : '.';
}

void report_write_function(struct output *output, const struct profile *profile, uint32_t frame)
{
	const struct profile_function *function = profile_function_of(profile, frame);

	output_escaped(output, profile_short_name(function));
	if (function->inlined)
		output_string(output, " (inlined)");
}

void report_write_weight(struct output *output, uint64_t weight, enum weight_unit unit)
{
	if (unit == UNIT_NANOSECONDS)
		output_string(output, text_duration(weight).text);
	else
		output_printf(output, "%" PRIu64 "%s", weight, unit == UNIT_BYTES ? " bytes" : "");
}

void report_json_begin(const struct report *report, struct json *json)
{
	static const char *const times[] = {
		[TIME_SPENT_DEFAULT] = "wall",
		[TIME_SPENT_CPU] = "cpu",
		[TIME_SPENT_WAITING] = "waiting",
		[TIME_SPENT_WALL] = "wall",
	};

	json_begin_object(json, NULL);
	json_string(json, "time_spent",
		    report->profile->has_waits ? times[report->options->filter.time_spent] : "cpu");
	json_unsigned(json, "lost_samples", report->profile->lost_samples);
	json_begin_array(json, "events");
}

void report_json_end(const struct report *report, struct json *json)
{
	json_end_array(json);
	doubts_to_json(report->doubts, json);
	json_end_document(json);
}

void report_json_begin_event(struct json *json, const struct profile_event *event,
			     struct amount total, struct amount whole)
{
	json_begin_object(json, NULL);
	json_string(json, "name", event->name);
	json_string(json, "unit", unit_names[event->unit]);
	json_unsigned(json, "samples", total.samples);
	json_unsigned(json, "weight", total.weight);
	json_unsigned(json, "whole_weight", whole.weight);
}

void report_json_amount(struct json *json, const char *key, struct amount amount, uint64_t whole)
{
	json_begin_object(json, key);
	json_real(json, "percent", percent_of(amount.weight, whole));
	json_unsigned(json, "samples", amount.samples);
	json_unsigned(json, "weight", amount.weight);
	json_end_object(json);
}

void report_json_function(struct json *json, const struct profile *profile, uint32_t frame)
{
	report_json_function_as(json, profile, frame, profile_function_of(profile, frame)->name);
}

void report_json_function_as(struct json *json, const struct profile *profile, uint32_t frame,
			     const char *name)
{
	const struct profile_function *function = profile_function_of(profile, frame);

	json_string(json, "symbol", name);
	json_bool(json, "named", function->named);
	json_bool(json, "inlined", function->inlined);
	json_bool(json, "kernel", report_level_of(profile, frame) == 'k');
}
