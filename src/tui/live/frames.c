#include "tui/live/frames.h"

#include <inttypes.h>

#include "analysis/live/clock.h"
#include "base/text.h"
#include "profile/doubt.h"
#include "tui/keys.h"

static struct error *print_row(const struct table *table, const struct table_row *row,
			       struct output *output)
{
	const struct sort_keys *keys = &table->options.keys;
	CLEANUP(output_deinit) struct output value = OUTPUT_TO_MEMORY;

	output_printf(output, "%6.2f%% %6.2f%%", percent_of(row->own.weight, table->total.weight),
		      percent_of(row->inclusive.weight, table->total.weight));
	for (size_t i = 0; i < keys->count; i++) {
		value.size = 0;
		key_write_value(table, row, keys->items[i], &value);
		TRY_ALLOC(output_text(&value));
		output_string(output, "  ");
		output_escaped_column(output, value.bytes,
				      i + 1 < keys->count ? (size_t)key_kinds[keys->items[i]].width
							  : 0);
	}
	output_char(output, '\n');
	return NULL;
}

static struct error *print_table(const struct profile *profile, uint32_t event,
				 const struct frames_options *options, struct output *output)
{
	const struct sort_keys *keys = &options->keys;
	CLEANUP(table_deinit) struct table table = { 0 };

	TRY(table_init(&table, profile,
		       &(struct table_options){
			       *keys, event, .inclusive = true, .threads = 1,
			       .order = { { SORT_CHILDREN }, options->order_by_inclusive } }));
	if (!table.rows.count)
		return NULL;
	output_string(output, "# Event: ");
	output_escaped(output, profile->events.items[event].name);
	output_string(output, "\n#  Self   Total");
	for (size_t i = 0; i < keys->count; i++)
		output_printf(output, "  %*s",
			      i + 1 < keys->count ? -key_kinds[keys->items[i]].width : 0,
			      key_kinds[keys->items[i]].title);
	output_char(output, '\n');
	for (size_t i = 0; i < table.rows.count && (!options->rows || i < options->rows); i++)
		if (table.rows.items[i].own.samples || options->order_by_inclusive)
			TRY(print_row(&table, &table.rows.items[i], output));
	return NULL;
}

static struct error *print_tables(const struct profile *profile,
				  const struct frames_options *options, struct output *output)
{
	CLEANUP(doubts_deinit) struct doubts doubts = { 0 };

	for (uint32_t event = 0; event < profile->events.count; event++)
		TRY(print_table(profile, event, options, output));
	TRY(doubts_init(&doubts, profile));
	vector_for_each(doubt, &doubts.list) {
		output_string(output, "# ");
		output_escaped(output, doubt->line);
		output_char(output, '\n');
	}
	output_char(output, '\n');
	return output_flush(output);
}

struct error *frames_print(struct live *live, const struct frames_options *options,
			   struct output *output)
{
	AUTO(recent) struct recent *recent = NULL;
	uint64_t start = record_clock_now();
	bool ended = false;

	for (uint64_t frame = 1; !ended && (!options->count || frame <= options->count); frame++) {
		AUTO(recent) struct recent *previous = TAKE(recent);

		ended = live_ends_within(live, options->interval);
		TRY(live_advance(live, previous, &recent));
		struct recorder_totals totals = recorder_totals(live_recorder(live));

		output_printf(output,
			      "# Frame %" PRIu64 " at %.1f s: %" PRIu64 " samples so far, %" PRIu64
			      " lost\n",
			      frame, (double)(record_clock_now() - start) / NS_PER_SECOND,
			      totals.samples, totals.lost);
		TRY(print_tables(recent->profile, options, output));
	}
	return NULL;
}
