/* The counts of two commands side by side. perf has nothing like it, so the forms are ours. */
#include <inttypes.h>
#include <math.h>

#include "base/formats/json.h"
#include "base/formats/text_table.h"
#include "base/text.h"
#include "view/stat/stat.h"

static void add_row(const struct compared_count *row, struct text_table *table)
{
	struct count_change change = comparison_change(row);
	int decimals = strcmp(row->unit, "msec") ? 0 : 2;

	text_table_add(table, change.is_real ? "" : "~");
	for (int side = 0; side < 2; side++)
		output_printf(text_table_cell(table), "%'.*f", decimals, row->sides[side].mean);
	text_table_add(table, row->unit);
	struct output *text = text_table_cell(table);

	if (isfinite(change.percent))
		output_printf(text, "%+.1f%%", change.percent);
	text = text_table_cell(table);
	if (isfinite(change.margin))
		output_printf(text, "%+.1f%% to %+.1f%%", change.percent - change.margin,
			      change.percent + change.margin);
	text_table_add(table, row->name);
}

static void write_text(const char *const commands[2], const struct comparison *comparison,
		       struct output *output)
{
	struct text_column columns[] = { { "", 1 },
					 { "A", 12 },
					 { "B", 12 },
					 { "", .left = true },
					 { "Change" },
					 { "95% interval" },
					 { "Counter", .left = true } };
	struct text_table table = TEXT_TABLE(columns);
	const char *lead = "Not counted here: ";

	_Static_assert(COMPARISON_CONFIDENCE_PERCENT == 95, "the title must follow");
	output_line(output, "A: %s", commands[0]);
	output_line(output, "B: %s", commands[1]);
	output_printf(output, "Means of %" PRIu64 " run%s of each, taken in turns.\n\n",
		      comparison->pairs, text_plural(comparison->pairs));
	vector_for_each(row, &comparison->rows)
		if (row->differences.count)
			add_row(row, &table);
	text_table_print(&table, output);
	output_string(output, "\n~ marks a change that chance could explain\n");
	vector_for_each(row, &comparison->rows) {
		if (row->differences.count)
			continue;
		output_string(output, lead);
		output_escaped(output, row->name);
		lead = ", ";
	}
	if (*lead == ',')
		output_char(output, '\n');
}

static void write_csv(const char *gap, const struct comparison *comparison, struct output *output)
{
	vector_for_each(row, &comparison->rows) {
		struct count_change change = comparison_change(row);
		const double numbers[] = { row->sides[0].mean, row->sides[1].mean, change.percent,
					   change.margin };

		for (size_t i = 0; i < ARRAY_SIZE(numbers); i++) {
			if (row->differences.count && isfinite(numbers[i]))
				output_printf(output, "%.2f", numbers[i]);
			output_string(output, gap);
		}
		output_printf(output, "%s%s", row->unit, gap);
		output_line(output, "%s", row->name);
	}
}

static void write_json(const char *const commands[2], const struct comparison *comparison,
		       struct output *output)
{
	struct json json = { .output = output };

	json_begin_object(&json, NULL);
	json_string(&json, "before", commands[0]);
	json_string(&json, "after", commands[1]);
	json_unsigned(&json, "runs", comparison->pairs);
	json_unsigned(&json, "confidence_percent", COMPARISON_CONFIDENCE_PERCENT);
	json_begin_array(&json, "counters");
	vector_for_each(row, &comparison->rows) {
		struct count_change change = comparison_change(row);

		json_begin_object(&json, NULL);
		json_string(&json, "event", row->name);
		json_string(&json, "unit", row->unit);
		json_real(&json, "before", row->differences.count ? row->sides[0].mean : NAN);
		json_real(&json, "after", row->differences.count ? row->sides[1].mean : NAN);
		json_real(&json, "change_percent", change.percent);
		json_real(&json, "margin_percent", change.margin);
		json_bool(&json, "within_noise", !change.is_real);
		json_end_object(&json);
	}
	json_end_array(&json);
	json_end_document(&json);
}

void stat_print_comparison(const struct stat_view *view, const char *const commands[2],
			   const struct comparison *comparison, struct output *output)
{
	if (view->json)
		write_json(commands, comparison, output);
	else if (view->separator)
		write_csv(view->separator, comparison, output);
	else
		write_text(commands, comparison, output);
}
