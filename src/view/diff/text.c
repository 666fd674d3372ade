#include <inttypes.h>

#include "base/text.h"
#include "profile/doubt.h"
#include "view/diff/amount.h"
#include "view/diff/diff_view.h"

enum {
	GROUP_WIDTH_MAX = 24
};

static void begin_colour(const struct diff_view *view, const struct diff_amounts *amounts,
			 struct output *output)
{
	if (!view->colour)
		return;
	if (diff_is_noise(amounts))
		output_string(output, "\033[2m");
	else
		output_string(output, diff_change(amounts) > 0 ? "\033[1;31m" : "\033[1;36m");
}

static void end_colour(const struct diff_view *view, struct output *output)
{
	output_string(output, view->colour ? "\033[0m" : "");
}

static void write_totals(const struct diff_view *view, struct output *output)
{
	const struct diff *diff = view->diff;
	enum weight_unit unit = diff_event(diff)->unit;

	for (enum diff_side side = 0; side < DIFF_SIDES; side++) {
		const struct profile_event *event =
			&diff->profiles[side]->events.items[diff->events[side]];

		output_printf(output, "%-6s %10s  ", side == DIFF_BEFORE ? "Before" : "After",
			      amount_text((double)diff->total.weight[side], unit).text);
		output_escaped(output, view->names[side]);
		output_printf(output, ": %" PRIu64 " samples", diff->total.samples[side]);
		if (!profile_event_is_nameless(event)) {
			output_string(output, " of ");
			output_escaped(output, event->name);
		}
		output_char(output, '\n');
	}
	output_string(output, "Change ");
	begin_colour(view, &diff->total, output);
	output_printf(output, "%10s  %s", amount_change_text(&diff->total, unit).text,
		      amount_growth_text(&diff->total).text);
	end_colour(view, output);
	output_printf(output, ", %s sampling noise (%s either way)\n",
		      diff_is_noise(&diff->total) ? "within" : "beyond",
		      amount_text(diff_noise(&diff->total), unit).text);
}

static void write_row(const struct diff_view *view, const struct diff_row *row, size_t group_width,
		      struct output *output)
{
	const struct diff_amounts *amounts = &row->amounts;
	enum weight_unit unit = diff_event(view->diff)->unit;

	begin_colour(view, amounts, output);
	output_printf(output, "%c %9s %8s", diff_is_noise(amounts) ? '~' : ' ',
		      amount_change_text(amounts, unit).text, amount_growth_text(amounts).text);
	end_colour(view, output);
	for (enum diff_side side = 0; side < DIFF_SIDES; side++)
		output_printf(output, " %9s",
			      amount_text((double)amounts->weight[side], unit).text);
	output_printf(output, " %6.1f%% -> %5.1f%%", diff_share(view->diff, amounts, DIFF_BEFORE),
		      diff_share(view->diff, amounts, DIFF_AFTER));
	if (row->group) {
		output_string(output, "  ");
		output_escaped_column(output, row->group, row->name ? group_width : 0);
	}
	if (row->name) {
		output_string(output, "  ");
		output_escaped(output, row->name);
	}
	output_char(output, '\n');
}

static void write_table(const struct diff_view *view, const struct diff_row *rows, size_t count,
			struct output *output)
{
	const char *grouping = grouping_names[view->diff->options.group_by];
	size_t shown = diff_view_rows(view, count);
	size_t width = strlen(grouping), real = 0;

	if (!count)
		return;
	for (size_t i = 0; i < shown && rows[i].group; i++)
		width = MAX(width, MIN(text_escaped_columns(rows[i].group), GROUP_WIDTH_MAX));
	output_printf(output, "\n  %9s %8s %9s %9s %17s", "Change", "", "Before", "After",
		      "Share of the run");
	if (rows->group)
		output_printf(output, "  %c%-*s", grouping[0] - 'a' + 'A',
			      rows->name ? (int)width - 1 : 0, grouping + 1);
	if (rows->name)
		output_string(output, view->diff->options.children ? "  Function, with its callees"
								   : "  Function");
	output_char(output, '\n');
	for (size_t i = 0; i < shown; i++)
		write_row(view, &rows[i], width, output);
	for (size_t i = shown; i < count; i++)
		real += !diff_is_noise(&rows[i].amounts);
	if (shown < count)
		output_printf(output,
			      "  and %zu more, %zu of them beyond noise (--limit 0 shows all)\n",
			      count - shown, real);
}

static struct error *write_doubts(const struct diff *diff, enum diff_side side,
				  struct output *output)
{
	CLEANUP(doubts_deinit) struct doubts doubts = { 0 };

	TRY(doubts_init(&doubts, diff->profiles[side]));
	vector_for_each(doubt, &doubts.list) {
		output_printf(output, "%s: ", diff_side_name(side));
		output_escaped(output, doubt->line);
		output_char(output, '\n');
	}
	return NULL;
}

struct error *diff_write_text(const struct diff_view *view, struct output *output)
{
	const struct diff *diff = view->diff;

	write_totals(view, output);
	write_table(view, diff->groups.items, diff->groups.count, output);
	write_table(view, diff->rows.items, diff->rows.count, output);
	output_string(output, "\n~ marks a change within sampling noise\n");
	TRY(write_doubts(diff, DIFF_BEFORE, output));
	return write_doubts(diff, DIFF_AFTER, output);
}
