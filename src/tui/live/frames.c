#include "tui/live/frames.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/formats/text_table.h"
#include "base/text.h"
#include "profile/doubt.h"
#include "tui/keys.h"

static void add_row(const struct table *table, const struct table_row *row, struct text_table *text)
{
	const struct sort_keys *keys = &table->options.keys;

	output_printf(text_table_cell(text), "%.2f%%",
		      percent_of(row->own.weight, table->total.weight));
	output_printf(text_table_cell(text), "%.2f%%",
		      percent_of(row->inclusive.weight, table->total.weight));
	for (size_t i = 0; i < keys->count; i++)
		key_write_value(table, row, keys->items[i], text_table_cell(text));
}

static struct error *print_table(const struct profile *profile, uint32_t event,
				 const struct frames_options *options, struct output *output)
{
	const struct sort_keys *keys = &options->keys;
	CLEANUP(table_deinit) struct table table = { 0 };
	struct text_column columns[2 + SORT_KEY_COUNT] = { { "#  Self" }, { "Total" } };
	struct text_table text = TEXT_TABLE(columns);

	TRY(table_init(&table, profile,
		       &(struct table_options){
			       *keys, event, .inclusive = true, .threads = 1,
			       .order = { { SORT_CHILDREN }, options->order_by_inclusive } }));
	if (!table.rows.count)
		return NULL;
	output_line(output, "# Event: %s", profile->events.items[event].name);
	text.column_count = 2 + keys->count;
	for (size_t i = 0; i < keys->count; i++)
		columns[2 + i] = (struct text_column){ key_kinds[keys->items[i]].title,
						       (size_t)key_kinds[keys->items[i]].width,
						       .left = true };
	for (size_t i = 0; i < table.rows.count && (!options->rows || i < options->rows); i++)
		if (table.rows.items[i].own.samples || options->order_by_inclusive)
			add_row(&table, &table.rows.items[i], &text);
	text_table_print(&text, output);
	return NULL;
}

static struct error *print_tables(const struct profile *profile,
				  const struct frames_options *options, struct output *output)
{
	CLEANUP(doubts_deinit) struct doubts doubts = { 0 };

	for (uint32_t event = 0; event < profile->events.count; event++)
		TRY(print_table(profile, event, options, output));
	TRY(doubts_init(&doubts, profile));
	doubts_print(&doubts, "# ", output);
	output_char(output, '\n');
	return output_flush(output);
}

struct error *frames_print(struct live *live, const struct frames_options *options,
			   struct output *output)
{
	AUTO(recent) struct recent *recent = NULL;
	uint64_t start = clock_read(CLOCK_MONOTONIC);
	bool ended = false;

	for (uint64_t frame = 1; !ended && (!options->count || frame <= options->count); frame++) {
		AUTO(recent) struct recent *previous = TAKE(recent);

		ended = live_ends_within(live, options->interval);
		TRY(live_advance(live, previous, &recent));
		struct recorder_totals totals = recorder_totals(live_recorder(live));

		output_printf(output,
			      "# Frame %" PRIu64 " at %.1f s: %" PRIu64 " samples so far, %" PRIu64
			      " lost\n",
			      frame, (double)(clock_read(CLOCK_MONOTONIC) - start) / NS_PER_SECOND,
			      totals.samples, totals.lost);
		TRY(print_tables(recent->profile, options, output));
	}
	return NULL;
}
