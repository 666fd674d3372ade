#include "view/report/perf_table.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/text.h"

enum {
	TASK_ID_WIDTH = 7
};

static const char *title_of(enum sort_key column)
{
	return key_kinds[column].perf_title ?: key_kinds[column].title;
}

/* With a single value to filter by, perf names it above the table and drops its column. */
static const char *sole_value(const struct filter *filter, enum sort_key column)
{
	const char *list = NULL;

	if (column == SORT_COMM)
		list = filter->comms;
	else if (column == SORT_DSO)
		list = filter->objects;
	else if (column == SORT_SYMBOL)
		list = filter->symbols;
	return list && !strchr(list, ',') ? list : NULL;
}

static void drop_sole_values(struct perf_table *layout)
{
	const struct report_options *options = layout->report->options;
	struct sort_keys kept = { 0 };
	bool has_key = false;

	for (size_t i = 0; i < layout->shown.count; i++) {
		enum sort_key column = layout->shown.items[i];

		if (sole_value(&options->filter, column))
			continue;
		sort_keys_add(&kept, column);
		has_key |= !key_is_measure(column);
	}
	if (has_key && !options->json)
		layout->shown = kept;
}

static struct sort_keys default_measures(const struct report_options *options, bool inclusive)
{
	struct sort_keys measures = { 0 };

	if (inclusive)
		sort_keys_add(&measures, SORT_CHILDREN);
	sort_keys_add(&measures, SORT_OVERHEAD);
	if (options->show_samples)
		sort_keys_add(&measures, SORT_SAMPLES);
	if (options->show_period)
		sort_keys_add(&measures, SORT_PERIOD);
	return measures;
}

void perf_table_init(struct perf_table *layout, const struct report *report,
		     const struct sort_keys *defaults, bool inclusive)
{
	const struct report_options *options = report->options;
	bool only_fields = options->fields.count && !options->fields.extends_defaults;
	struct sort_keys keys = { 0 }, shown = { 0 };

	*layout = (struct perf_table){ .report = report, .inclusive = inclusive };
	if (options->sort.extends_defaults || (!options->sort.count && !only_fields))
		keys = *defaults;
	sort_keys_add_all(&keys, &options->sort);
	if (!only_fields) {
		shown = default_measures(options, inclusive);
		if (inclusive && (!options->json || options->children == REPORT_YES))
			sort_keys_add(&layout->order, SORT_CHILDREN);
		if (!keys.count || !key_is_measure(keys.items[0]))
			sort_keys_add(&layout->order, SORT_OVERHEAD);
	}
	sort_keys_add_all(&shown, &options->fields);
	sort_keys_add_all(&shown, &keys);
	sort_keys_add_all(&layout->order, &keys);
	sort_keys_add_all(&layout->order, &options->fields);
	for (size_t i = 0; i < shown.count; i++)
		if (inclusive || shown.items[i] != SORT_CHILDREN)
			sort_keys_add(&layout->shown, shown.items[i]);
	layout->starts_with_symbol = !options->fields.count && keys.items[0] == SORT_SYMBOL;
	drop_sole_values(layout);
}

void perf_table_print_opening(const struct perf_table *layout, struct json *json)
{
	const struct report *report = layout->report;
	struct output *output = json->output;

	if (report->options->json)
		report_json_begin(report, json);
	if (report->options->json || report->options->quiet)
		return;
	output_string(output, "# To display the perf.data header info, please use "
			      "--header/--header-only options.\n#\n");
	for (size_t i = 0; i < layout->order.count; i++) {
		const char *value = sole_value(&report->options->filter, layout->order.items[i]);

		if (value)
			output_line(output, "# %s: %s", key_kinds[layout->order.items[i]].name,
				    value);
	}
	output_printf(output, "#\n# Total Lost Samples: %" PRIu64 "\n#\n",
		      report->profile->lost_samples);
}

void perf_table_print_closing(const struct perf_table *layout, struct json *json)
{
	const struct report *report = layout->report;

	if (report->options->json) {
		report_json_end(report, json);
	} else if (!report->options->quiet && report->doubts->list.count) {
		output_string(json->output, "#\n");
		doubts_print(report->doubts, "# ", json->output);
		output_string(json->output, "#\n");
	}
}

void perf_table_start_event(struct perf_table *layout, struct amount whole)
{
	layout->whole = whole;
	for (enum sort_key column = SORT_PROCESS; column < SORT_KEY_COUNT; column++) {
		layout->widths[column] = (size_t)key_kinds[column].perf_width;
		perf_table_widen(layout, column, strlen(title_of(column)));
	}
}

void perf_table_widen(struct perf_table *layout, enum sort_key column, size_t width)
{
	layout->widths[column] = MAX(layout->widths[column], width);
}

void perf_table_fit(struct perf_table *layout, const struct perf_table_line *line)
{
	for (size_t i = 0; i < layout->shown.count; i++) {
		enum sort_key column = layout->shown.items[i];

		if (!key_is_measure(column))
			perf_table_widen(layout, column, text_escaped_length(line->cells[column]));
	}
}

static void print_counts(const struct perf_table *layout, const char *event_name,
			 const char *counted, struct output *output)
{
	const char *times = layout->report->options->filter.times;
	uint64_t samples = layout->whole.samples;
	const char *unit = " KMG";

	for (; samples > 1000 && unit[1]; unit++)
		samples /= 1000;
	output_line(output,
		    times ? "# Samples: %" PRIu64 "%c of event '%s' (time slices: %s)"
			  : "# Samples: %" PRIu64 "%c of event '%s'",
		    samples, *unit, event_name, times);
	output_printf(output, "# Event count (approx.): %" PRIu64 "\n", layout->whole.weight);
	if (counted)
		output_printf(output, "# Counted: %s, in nanoseconds\n", counted);
	output_string(output, "#\n");
}

void perf_table_print_heading(const struct perf_table *layout, const struct profile_event *event,
			      const char *counted, struct amount total, struct json *json)
{
	const char *separator = layout->report->options->separator;
	struct output *output = json->output;

	if (layout->report->options->json) {
		report_json_begin_event(json, event, total, layout->whole);
		json_begin_array(json, "rows");
		return;
	}
	if (layout->report->options->quiet)
		return;
	print_counts(layout, event->name, counted, output);
	for (size_t i = 0; i < layout->shown.count; i++) {
		enum sort_key column = layout->shown.items[i];
		bool is_self = column == SORT_OVERHEAD && layout->inclusive;
		int width = (int)layout->widths[column];

		output_string(output, !i ? "# " : separator ?: "  ");
		output_printf(output, "%*s", key_is_measure(column) ? width : -width,
			      is_self ? "Self" : title_of(column));
	}
	output_char(output, '\n');
	if (separator)
		return;
	for (size_t i = 0; i < layout->shown.count; i++) {
		output_string(output, i ? "  " : "# ");
		output_repeat(output, '.', layout->widths[layout->shown.items[i]]);
	}
	output_string(output, "\n#\n");
}

static size_t print_measure(const struct perf_table *layout, const struct perf_table_line *line,
			    enum sort_key column, struct output *output)
{
	int width = layout->report->options->separator ? 0 : (int)layout->widths[column] - 1;
	uint64_t value = key_measure(column, line->own, line->inclusive);
	char text[48];

	if (column == SORT_OVERHEAD || column == SORT_CHILDREN) {
		output_char(output, ' ');
		size_t length = output_hundredths(output, percent_of(value, layout->whole.weight),
						  width ? width - 1 : 0);

		output_char(output, '%');
		return length + 2;
	}
	snprintf(text, sizeof(text), " %*" PRIu64, width, value);
	output_string(output, text);
	return strlen(text);
}

size_t perf_table_print_key(const char *cell, const char *separator, struct output *output)
{
	size_t length = text_escaped_length(cell);

	if (!output_room(output, length))
		return length;
	if (length == strlen(cell))
		output_bytes(output, cell, length);
	else
		output_escaped(output, cell);
	if (separator && output->size >= length)
		for (char *at = output->bytes + output->size - length;
		     at < output->bytes + output->size; at++)
			if (*at == *separator)
				*at = '.';
	return length;
}

void perf_table_print_line(const struct perf_table *layout, const struct perf_table_line *line,
			   struct output *output)
{
	const char *separator = layout->report->options->separator;

	for (size_t i = 0; i < layout->shown.count; i++) {
		enum sort_key column = layout->shown.items[i];
		bool is_last = i + 1 == layout->shown.count;
		size_t length;

		if (i || !separator)
			output_string(output, separator ?: "  ");
		if (key_is_measure(column))
			length = print_measure(layout, line, column, output);
		else
			length = perf_table_print_key(line->cells[column], separator, output);
		if (is_last && (key_kinds[column].ragged || key_is_measure(column)))
			break;
		if (length < layout->widths[column])
			output_repeat(output, ' ', layout->widths[column] - length);
	}
	output_char(output, '\n');
}

void perf_table_end_event(const struct perf_table *layout, struct json *json)
{
	if (layout->report->options->json) {
		json_end_array(json);
		json_end_object(json);
	} else {
		output_string(json->output, "\n\n");
	}
}

/* perf compares in single precision, which decides the rows that lie just at the limit. */
bool perf_table_is_above_limit(const struct perf_table *layout, struct amount own,
			       struct amount inclusive)
{
	uint64_t weight = layout->inclusive ? inclusive.weight : own.weight;

	return (float)percent_of(weight, layout->whole.weight) >=
	       (float)layout->report->options->percent_limit;
}

void perf_table_write_symbol(struct output *text, char level, const char *name, uint64_t offset)
{
	output_bytes(text, (char[]){ '[', level, ']', ' ' }, 4);
	if (name) {
		output_string(text, name);
		return;
	}
	/* As printf's %#.16x. */
	output_string(text, offset ? "0x" : "");
	output_repeat(text, '0', offset ? (size_t)__builtin_clzll(offset) / 4 : 15);
	output_hex(text, offset, 0);
}

struct error *perf_table_write_cell(const struct table *table, const struct table_row *row,
				    enum sort_key column, struct output *scratch,
				    struct output *cell)
{
	const struct profile *profile = table->profile;
	const struct profile_function *function = profile_function_of(profile, row->frame);

	scratch->size = 0;
	table_write_value(table, row, column, scratch);

	const char *value = output_text(scratch);

	TRY_ALLOC(value);
	if (column == SORT_SYMBOL) {
		bool is_address = !function->named && text_starts_with(value, "0x");

		perf_table_write_symbol(cell, report_level_of(profile, row->frame),
					is_address ? NULL : value, function->start);
		if (function->inlined)
			output_string(cell, " (inlined)");
		return NULL;
	}
	if (key_kinds[column].identity) {
		size_t digits = strspn(value, "0123456789");

		if (value[digits] == ':' && digits < TASK_ID_WIDTH)
			output_repeat(cell, ' ', TASK_ID_WIDTH - digits);
	}
	output_string(cell, value);
	return NULL;
}
