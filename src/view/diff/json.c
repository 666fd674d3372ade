#include <math.h>

#include "profile/doubt.h"
#include "view/diff/amount.h"
#include "view/diff/diff_view.h"

static void write_amounts(struct json *json, const struct diff_amounts *amounts)
{
	json_unsigned(json, "before", amounts->weight[DIFF_BEFORE]);
	json_unsigned(json, "after", amounts->weight[DIFF_AFTER]);
	json_signed(json, "change",
		    (int64_t)(amounts->weight[DIFF_AFTER] - amounts->weight[DIFF_BEFORE]));
	json_real(json, "change_percent", diff_change_percent(amounts));
	json_real(json, "noise", round(diff_noise(amounts)));
	json_bool(json, "within_noise", diff_is_noise(amounts));
	json_unsigned(json, "before_samples", amounts->samples[DIFF_BEFORE]);
	json_unsigned(json, "after_samples", amounts->samples[DIFF_AFTER]);
}

static void write_rows(struct json *json, const char *key, const struct diff_view *view,
		       const struct diff_row *rows, size_t count)
{
	json_begin_array(json, key);
	for (size_t i = 0; i < diff_view_rows(view, count); i++) {
		const struct diff_amounts *amounts = &rows[i].amounts;

		json_begin_object(json, NULL);
		if (rows[i].group)
			json_string(json, "group", rows[i].group);
		if (rows[i].name) {
			json_string(json, "symbol", rows[i].name);
			json_string(json, "dso", rows[i].object);
		}
		write_amounts(json, amounts);
		json_real(json, "before_percent", diff_share(view->diff, amounts, DIFF_BEFORE));
		json_real(json, "after_percent", diff_share(view->diff, amounts, DIFF_AFTER));
		json_end_object(json);
	}
	json_end_array(json);
}

static struct error *write_side(struct json *json, const struct diff_view *view,
				enum diff_side side)
{
	const struct profile *profile = view->diff->profiles[side];
	CLEANUP(doubts_deinit) struct doubts doubts = { 0 };

	TRY(doubts_init(&doubts, profile));
	json_begin_object(json, side == DIFF_BEFORE ? "before" : "after");
	json_string(json, "file", view->names[side]);
	json_string(json, "event", profile->events.items[view->diff->events[side]].name);
	json_unsigned(json, "runs", view->runs[side].endings.count);
	json_if_known(json, "outlier", view->diff->outliers[side], view->diff->outliers[side]);
	json_unsigned(json, "runnable", view->diff->total.runnable[side]);
	json_begin_array(json, "exit_statuses");
	vector_for_each(ending, &view->runs[side].endings)
		json_if_known(json, NULL, *ending - 1, *ending);
	json_end_array(json);
	doubts_to_json(&doubts, json);
	json_end_object(json);
	return NULL;
}

struct error *diff_write_json(const struct diff_view *view, struct output *output)
{
	const struct diff *diff = view->diff;
	struct json json = { .output = output };

	json_begin_object(&json, NULL);
	TRY(write_side(&json, view, DIFF_BEFORE));
	TRY(write_side(&json, view, DIFF_AFTER));
	json_string(&json, "unit", unit_names[diff_event(diff)->unit]);
	json_string(&json, "group_by", grouping_names[MAX(diff->options.group_by, SORT_NONE)]);
	json_bool(&json, "children", diff->options.children);
	json_begin_object(&json, "total");
	write_amounts(&json, &diff->total);
	json_end_object(&json);
	write_rows(&json, "groups", view, diff->groups.items, diff->groups.count);
	write_rows(&json, "functions", view, diff->rows.items, diff->rows.count);
	json_end_document(&json);
	return NULL;
}
