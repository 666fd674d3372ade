#include "view/diff/gate.h"

#include <math.h>

#include "base/statistics.h"
#include "profile/owner.h"
#include "view/diff/amount.h"

/* A smaller function can double and change nothing that anyone would feel. */
#define LEAST_SHARE_PERCENT 1.0

struct gate {
	const struct diff *diff;
	const struct gate_options *options;
	struct notices *verdicts;
	bool fails;
};

static bool is_past_limit(const struct gate *gate, const struct diff_amounts *amounts)
{
	return diff_change_percent(amounts) > gate->options->limit;
}

static struct error *judge(struct gate *gate, const struct diff_amounts *amounts, const char *name,
			   bool is_noise)
{
	const char *remedy = diff_has_runs(gate->diff)
				     ? "Record more runs, or on a quieter machine, to tell."
				     : "Record for longer, or with a higher -F, to tell.";

	if (!is_past_limit(gate, amounts))
		return NULL;
	gate->fails |= !is_noise;
	TRY_ALLOC(notices_add(
		gate->verdicts, is_noise ? remedy : NULL,
		"%sthe change in %s (%s) is past %g%%%s%s", is_noise ? "" : "regression: ", name,
		amount_growth_text(amounts).text, gate->options->limit,
		is_noise ? ", but within " : "", is_noise ? diff_noise_name(gate->diff) : ""));
	return NULL;
}

static bool matters(const struct diff *diff, const struct diff_row *row)
{
	return fmax(diff_share(diff, &row->amounts, DIFF_BEFORE),
		    diff_share(diff, &row->amounts, DIFF_AFTER)) >= LEAST_SHARE_PERCENT;
}

/* Each function is a chance of a false alarm, so the bar rises with their number (Bonferroni). */
static bool stands_out(const struct diff_amounts *amounts, size_t chances)
{
	double tail = DIFF_CHANCE_PERCENT / 100 / (double)chances;

	return !diff_is_noise(amounts) &&
	       diff_change(amounts) > student_critical(tail, amounts->degrees ?: INFINITY) *
					      sqrt(amounts->variance);
}

static struct error *judge_every_function(struct gate *gate)
{
	size_t chances = 0;

	vector_for_each(row, &gate->diff->rows)
		chances += matters(gate->diff, row);
	vector_for_each(row, &gate->diff->rows) {
		if (!matters(gate->diff, row) || !is_past_limit(gate, &row->amounts) ||
		    !stands_out(&row->amounts, chances))
			continue;
		if (gate->options->any_function) {
			TRY(judge(gate, &row->amounts, row->short_name, false));
			continue;
		}
		TRY_ALLOC(notices_add(gate->verdicts, "To fail on that, add --gate-any.",
				      "the total passes, though %s has changed (%s)",
				      row->short_name, amount_growth_text(&row->amounts).text));
		break;
	}
	return NULL;
}

/* The length of the name that starts a list and means a function with samples, or 0. A name may
 * itself hold commas. */
static size_t known_name_length(const struct diff *diff, const char *list)
{
	for (size_t length = strcspn(list, ",");; length += 1 + strcspn(list + length + 1, ",")) {
		for (enum diff_side side = 0; side < DIFF_SIDES; side++) {
			vector_for_each(function, &diff->profiles[side]->functions) {
				struct function_names names = profile_function_names(function);

				if (function_is_called(&names, list, length))
					return length;
			}
		}
		if (!list[length])
			return 0;
	}
}

static bool has_own_time(const struct diff *diff, const char *name, size_t length)
{
	for (enum diff_side side = 0; side < DIFF_SIDES; side++) {
		const struct profile *profile = diff->profiles[side];

		vector_for_each(row, &profile->rows) {
			uint32_t frame = row->frames[profile_own_position(profile, row)];
			struct function_names names =
				profile_function_names(profile_function_of(profile, frame));

			if (function_is_called(&names, name, length))
				return true;
		}
	}
	return false;
}

static struct error *refuse_idle(const char *name, size_t length)
{
	return error_with_remedy(
		error_new(ERROR_NOT_FOUND, "\"%.*s\" has no time of its own", (int)length, name),
		"To count its callees, add --children.");
}

/* A name that means nothing would pass for ever. */
static struct error *judge_named(struct gate *gate)
{
	bool found = false;

	for (const char *list = gate->options->functions; *list; list += *list == ',') {
		size_t length = known_name_length(gate->diff, list);

		if (!length)
			return error_with_remedy(
				error_new(ERROR_NOT_FOUND, "neither side has samples in \"%.*s\"",
					  (int)strcspn(list, ","), list),
				"Check the name. For a function that is inlined, add --inline.");
		if (!gate->diff->options.children && !has_own_time(gate->diff, list, length))
			return refuse_idle(list, length);
		list += length;
	}
	vector_for_each(row, &gate->diff->rows) {
		found |= row->is_named;
		if (row->is_named)
			TRY(judge(gate, &row->amounts, row->short_name,
				  diff_is_noise(&row->amounts)));
	}
	return found ? NULL
		     : refuse_idle(gate->options->functions, strlen(gate->options->functions));
}

/* An ending of `runs` that `others` lack though they know theirs, or 0. */
static uint32_t ending_of_its_own(const struct runs *runs, const struct runs *others)
{
	vector_for_each(ending, &runs->endings) {
		bool is_known = false, is_shared = false;

		vector_for_each(other, &others->endings) {
			is_known |= *other != 0;
			is_shared |= *other == *ending;
		}
		if (*ending && is_known && !is_shared)
			return *ending;
	}
	return 0;
}

static struct error *judge_endings(struct gate *gate, const struct diff_view *view)
{
	for (enum diff_side side = DIFF_SIDES; side-- && !gate->fails;) {
		uint32_t ending = ending_of_its_own(&view->runs[side], &view->runs[!side]);

		gate->fails = ending;
		TRY_ALLOC(!ending ||
			  notices_add(gate->verdicts, NULL,
				      "the sides ended differently: exit status %u is only in %s",
				      ending - 1, view->names[side]));
	}
	return NULL;
}

struct error *gate_judge(const struct diff_view *view, const struct gate_options *options,
			 struct notices *verdicts, bool *fails)
{
	CLEANUP(diff_deinit) struct diff judged = { 0 };
	struct diff_options rules = view->diff->options;
	struct gate gate = { &judged, options, verdicts };

	rules.named = options->functions;
	rules.skips_runnable = !options->counts_runnable;
	TRY(diff_init(&judged, view->diff->profiles[DIFF_BEFORE], view->diff->profiles[DIFF_AFTER],
		      &rules));
	TRY(judge_endings(&gate, view));
	if (options->functions)
		TRY(judge_named(&gate));
	if (!options->functions || options->any_function)
		TRY(judge(&gate, &judged.total, "total", diff_is_noise(&judged.total)));
	if (options->any_function || (!options->functions && !gate.fails))
		TRY(judge_every_function(&gate));
	*fails = gate.fails;
	return NULL;
}
