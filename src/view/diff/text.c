#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

#include "base/formats/text_table.h"
#include "base/text.h"
#include "profile/doubt.h"
#include "view/diff/amount.h"
#include "view/diff/diff_view.h"

enum {
	GROUP_WIDTH_MAX = 24
};

static const char *style_of(const struct diff_view *view, const struct diff_amounts *amounts)
{
	if (!view->colour)
		return NULL;
	return diff_is_noise(amounts) ? "2" : diff_change(amounts) > 0 ? "1;31" : "1;36";
}

static uint32_t runs_in_mean(const struct diff *diff, enum diff_side side)
{
	return MAX(diff->options.runs[side], 1) - !!diff->outliers[side];
}

static void write_totals(const struct diff_view *view, struct output *output)
{
	const struct diff *diff = view->diff;
	enum weight_unit unit = diff_event(diff)->unit;
	struct text_column columns[] = { { .left = true }, { .width = 9 }, { .left = true } };
	struct text_table table = TEXT_TABLE(columns);

	for (enum diff_side side = 0; side < DIFF_SIDES; side++) {
		const struct profile_event *event =
			&diff->profiles[side]->events.items[diff->events[side]];
		bool named = !profile_event_is_nameless(event);

		text_table_add(&table, side == DIFF_BEFORE ? "Before" : "After");
		text_table_add(&table, amount_text((double)diff->total.weight[side], unit).text);
		struct output *cell = text_table_cell(&table);

		output_printf(cell, "%s: %" PRIu64 " samples%s%s", view->names[side],
			      diff->total.samples[side], named ? " of " : "",
			      named ? event->name : "");
		if (diff->options.runs[side] > 1)
			output_printf(cell, "; the mean of %" PRIu32 " runs",
				      runs_in_mean(diff, side));
		if (diff->outliers[side])
			output_printf(cell, ", without an outlier of %s",
				      amount_text((double)diff->outliers[side], unit).text);
	}
	text_table_add(&table, "Change");
	table.style = style_of(view, &diff->total);
	text_table_add(&table, amount_change_text(&diff->total, unit).text);
	output_printf(text_table_cell(&table), "%s, %s %s (%s either way)",
		      amount_growth_text(&diff->total).text,
		      diff_is_noise(&diff->total) ? "within" : "beyond", diff_noise_name(diff),
		      amount_text(diff_noise(&diff->total), unit).text);
	text_table_print(&table, output);
	if (diff->total.runnable[DIFF_BEFORE] || diff->total.runnable[DIFF_AFTER])
		output_printf(output, "Of that, waiting for a CPU: %s before, %s after\n",
			      amount_text((double)diff->total.runnable[DIFF_BEFORE], unit).text,
			      amount_text((double)diff->total.runnable[DIFF_AFTER], unit).text);
}

static void add_row(const struct diff_view *view, const struct diff_row *row,
		    struct text_table *table)
{
	const struct diff_amounts *amounts = &row->amounts;
	enum weight_unit unit = diff_event(view->diff)->unit;

	table->style = style_of(view, amounts);
	text_table_add(table, diff_is_noise(amounts) ? "~" : "");
	text_table_add(table, amount_change_text(amounts, unit).text);
	text_table_add(table, amount_growth_text(amounts).text);
	table->style = NULL;
	for (enum diff_side side = 0; side < DIFF_SIDES; side++)
		text_table_add(table, amount_text((double)amounts->weight[side], unit).text);
	output_printf(text_table_cell(table), "%5.1f%% -> %5.1f%%",
		      diff_share(view->diff, amounts, DIFF_BEFORE),
		      diff_share(view->diff, amounts, DIFF_AFTER));
	text_table_add(table, row->group ?: "");
	text_table_add(table, row->short_name ?: "");
}

static void write_table(const struct diff_view *view, const struct diff_row *rows, size_t count,
			struct output *output)
{
	const struct diff_options *options = &view->diff->options;
	size_t shown = diff_view_rows(view, count), real = 0;
	char group_title[16];

	if (!count)
		return;
	snprintf(group_title, sizeof(group_title), "%s", grouping_names[options->group_by]);
	group_title[0] = (char)toupper(group_title[0]);
	struct text_column columns[] = {
		{ "", 1 },
		{ "Change", 8 },
		{ "", 7 },
		{ "Before", 8 },
		{ "After", 8 },
		{ "Share of the run" },
		{ group_title, 0, GROUP_WIDTH_MAX, .left = true, .hidden = !rows->group },
		{ options->children ? "Function, with its callees" : "Function", .left = true,
		  .hidden = !rows->name },
	};
	struct text_table table = TEXT_TABLE(columns);

	for (size_t i = 0; i < shown; i++)
		add_row(view, &rows[i], &table);
	output_char(output, '\n');
	text_table_print(&table, output);
	for (size_t i = shown; i < count; i++)
		real += !diff_is_noise(&rows[i].amounts);
	if (shown < count)
		output_printf(output,
			      "  and %zu more, %zu of them beyond noise (--limit 0 shows all)\n",
			      count - shown, real);
}

static bool is_filtered(const struct diff *diff, enum diff_side side)
{
	uint64_t all = profile_unfiltered_weight(diff->profiles[side], diff->events[side]);

	return diff->total.weight[side] < (all - diff->outliers[side]) / runs_in_mean(diff, side);
}

static struct error *write_doubts(const struct diff *diff, enum diff_side side,
				  struct output *output)
{
	CLEANUP(doubts_deinit) struct doubts doubts = { 0 };

	TRY(doubts_init(&doubts, diff->profiles[side]));
	doubts_print(&doubts, side == DIFF_BEFORE ? "before: " : "after: ", output);
	return NULL;
}

struct error *diff_write_text(const struct diff_view *view, struct output *output)
{
	const struct diff *diff = view->diff;

	write_totals(view, output);
	write_table(view, diff->groups.items, diff->groups.count, output);
	write_table(view, diff->rows.items, diff->rows.count, output);
	output_printf(output, "\n~ marks a change within %s\n", diff_noise_name(diff));
	if (is_filtered(diff, DIFF_BEFORE) || is_filtered(diff, DIFF_AFTER))
		output_string(output, "Totals and shares are of what the filters pass.\n");
	TRY(write_doubts(diff, DIFF_BEFORE, output));
	return write_doubts(diff, DIFF_AFTER, output);
}
