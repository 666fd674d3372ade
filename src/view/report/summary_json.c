/* The rows of the summary, with the members that the rows of a listing have. */
#include "view/report/hottest.h"

static void write_group(const struct hottest *hottest, const struct profile_label *label,
			struct json *json)
{
	enum sort_key grouping = hottest->group_key;

	json_string(json, grouping_names[grouping],
		    hottest->task_names && label->task != PROFILE_NONE
			    ? hottest->task_names[label->task]
			    : key_text(grouping, label));
	if (grouping == SORT_THREAD)
		json_id(json, "tid", label->tid);
	if (grouping == SORT_THREAD || grouping == SORT_PROCESS)
		json_id(json, "pid", label->pid);
}

static struct error *write_row(const struct hottest *hottest, const struct table_row *row,
			       struct json *json)
{
	const struct report *report = hottest->report;
	const struct profile *profile = report->profile;
	const struct profile_label *label = &profile->labels.items[row->label];
	CLEANUP(output_deinit) struct output line = OUTPUT_TO_MEMORY;
	uint32_t others;

	json_begin_object(json, NULL);
	if (hottest->has_groups)
		write_group(hottest, label, json);
	else
		json_string(json, "comm", hottest_comm(hottest, row, &others));
	json_string(json, "dso", profile_object_of(profile, row->frame)->name);
	report_json_function_as(json, profile, row->frame, hottest_name(hottest, row));
	if (report->options->by_line && profile->frames.items[row->frame].file) {
		table_write_value(&hottest->functions, row, SORT_SRCLINE, &line);
		TRY_ALLOC(output_text(&line));
	}
	if (report->options->by_line)
		json_string(json, "srcline", line.bytes);
	if (hottest->by_activity)
		json_string(json, "activity", activity_names[label->activity]);
	report_json_amount(json, "self", row->own, hottest->whole.weight);
	if (profile->has_stacks)
		report_json_amount(json, "total", row->inclusive, hottest->whole.weight);
	json_end_object(json);
	return NULL;
}

static struct error *write_event(const struct report *report, uint32_t event, struct json *json)
{
	CLEANUP(hottest_deinit) struct hottest hottest = { 0 };
	uint64_t left = report->options->limit ?: UINT64_MAX;

	TRY(hottest_init(&hottest, report, event));
	if (!hottest.whole.samples && !hottest.whole.weight)
		return NULL;
	report_json_begin_event(json, hottest.event, hottest.functions.total, hottest.whole);
	json_begin_array(json, "rows");
	vector_for_each(row, &hottest.functions.rows) {
		if (!left-- || !(row->own.samples || row->own.weight))
			break;
		TRY(write_row(&hottest, row, json));
	}
	json_end_array(json);
	json_end_object(json);
	return NULL;
}

struct error *summary_to_json(const struct report *report, struct output *output)
{
	CLEANUP(event_split_deinit) struct event_split split = { report->profile };
	struct report of_event = *report;
	struct json json = { output };

	report_json_begin(report, &json);
	for (uint32_t event = 0; event < report->profile->events.count; event++) {
		if (!hottest_shows_event(report, event))
			continue;
		TRY(event_split_take(&split, event, &of_event.profile));
		TRY(write_event(&of_event, event, &json));
	}
	report_json_end(report, &json);
	return NULL;
}
