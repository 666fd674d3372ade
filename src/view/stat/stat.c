#include "view/stat/stat.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "base/formats/json.h"
#include "base/percent.h"
#include "base/text.h"

enum {
	VALUE_WIDTH = 18,
	LEAST_UNIT_WIDTH = 4,
	EVENT_WIDTH = 32,
	FIGURE_UNIT_WIDTH = 23,
	FIGURE_WIDTH = 35,
	INTERVALS_PER_HEADING = 25,
};

struct stat_line {
	const struct stat_view *view;
	const struct count *row;
	struct derived_figure figure;
	const char *time; /* of an interval; else NULL */
	uint64_t runs;
	int unit_width;
	struct output *output;
};

static const char *why_missing(const struct count *row)
{
	if (row->value.count)
		return NULL;
	return row->supported ? "<not counted>" : "<not supported>";
}

static int decimals_of(const struct count *row)
{
	return floor(row->scale) == row->scale ? 0 : 2;
}

static double relative_error(const struct spread *spread)
{
	return spread->mean ? 100 * spread_standard_error(spread) / spread->mean : 0;
}

static double percent_running(const struct count *row)
{
	return row->running == row->enabled ? 100 : percent_of(row->running, row->enabled);
}

static void write_noise(const struct spread *spread, struct output *output)
{
	if (relative_error(spread))
		output_printf(output, "  ( +-%6.2f%% )", relative_error(spread));
}

static void write_text(const struct stat_line *line)
{
	const struct derived_figure *figure = &line->figure;
	const struct count *row = line->row;
	struct output *output = line->output;

	if (line->time)
		output_printf(output, "%s ", line->time);
	if (row->cpu >= 0)
		output_printf(output, "CPU%-7d ", row->cpu);
	if (row->tid) {
		output_escaped_padded(output, row->comm, 16);
		output_printf(output, "-%-8" PRId32 " ", row->tid);
	}
	if (why_missing(row))
		output_printf(output, "%*s ", VALUE_WIDTH, why_missing(row));
	else
		output_printf(output, line->view->plain_numbers ? "%*.*f " : "%'*.*f ", VALUE_WIDTH,
			      decimals_of(row), row->value.mean * row->scale);
	output_escaped_padded(output, row->unit, -line->unit_width);
	output_char(output, ' ');
	output_escaped_padded(output, row->event, -EVENT_WIDTH);
	if (row->cgroup) {
		output_char(output, ' ');
		output_escaped(output, row->cgroup);
	}
	if (figure->unit)
		output_printf(output, " # %*.*f%s %-*s", 5 + figure->decimals, figure->decimals,
			      figure->value,
			      figure->is_percent     ? "%"
			      : figure->decimals < 3 ? " "
						     : "",
			      FIGURE_UNIT_WIDTH, figure->unit);
	else
		output_repeat(output, ' ', FIGURE_WIDTH);
	write_noise(&row->value, output);
	if (row->running != row->enabled)
		output_printf(output, "  (%.2f%%)", percent_running(row));
}

/* perf quotes nothing, so a name that holds the separator would shift the fields. */
static void write_field(const struct stat_line *line, const char *text, bool is_event)
{
	size_t start = line->output->size;

	output_escaped(line->output, text);
	for (size_t i = start; !is_event && i < line->output->size; i++)
		if (line->output->bytes[i] == *line->view->separator)
			line->output->bytes[i] = '_';
}

static void write_csv(const struct stat_line *line)
{
	const char *gap = line->view->separator;
	const struct count *row = line->row;
	struct output *output = line->output;

	if (line->time)
		output_printf(output, "%s%s", line->time, gap);
	if (row->cpu >= 0)
		output_printf(output, "CPU%d%s", row->cpu, gap);
	if (row->tid) {
		write_field(line, row->comm, false);
		output_printf(output, "-%" PRId32 "%s", row->tid, gap);
	}
	if (why_missing(row))
		output_string(output, why_missing(row));
	else
		output_printf(output, "%.*f", decimals_of(row), row->value.mean * row->scale);
	output_printf(output, "%s%s%s", gap, row->unit, gap);
	write_field(line, row->event, true);
	if (row->cgroup) {
		output_string(output, gap);
		write_field(line, row->cgroup, false);
	}
	if (line->view->repeated)
		output_printf(output, "%s%.2f%%", gap, relative_error(&row->value));
	output_printf(output, "%s%" PRIu64 "%s%.2f%s", gap, row->running / line->runs, gap,
		      percent_running(row), gap);
	if (line->figure.unit)
		output_printf(output, "%.*f", line->figure.decimals, line->figure.value);
	output_printf(output, "%s%s", gap, line->figure.unit ?: "");
}

static void write_member(struct output *output, const char *key, const char *text)
{
	output_printf(output, "\"%s\" : ", key);
	json_string(&(struct json){ .output = output }, NULL, text);
	output_string(output, ", ");
}

static void write_json(const struct stat_line *line)
{
	const struct count *row = line->row;
	struct output *output = line->output;
	char text[128];

	output_char(output, '{');
	if (line->time)
		output_printf(output, "\"interval\" : %s, ", line->time + strspn(line->time, " "));
	if (row->cpu >= 0)
		output_printf(output, "\"cpu\" : \"%d\", ", row->cpu);
	if (row->tid) {
		snprintf(text, sizeof(text), "%s-%" PRId32, row->comm, row->tid);
		write_member(output, "thread", text);
	}
	/* Clients look for these words as they are, where json_string() would escape the "<". */
	snprintf(text, sizeof(text), "%f", row->value.mean * row->scale);
	output_printf(output, "\"counter-value\" : \"%s\", ", why_missing(row) ?: text);
	write_member(output, "unit", row->unit);
	write_member(output, "event", row->event);
	if (row->cgroup)
		write_member(output, "cgroup", row->cgroup);
	if (line->view->repeated)
		output_printf(output, "\"variance\" : %.2f, ", relative_error(&row->value));
	output_printf(output,
		      "\"event-runtime\" : %" PRIu64 ", \"pcnt-running\" : %.2f, "
		      "\"metric-value\" : %f, \"metric-unit\" : \"%s\"}",
		      row->running / line->runs, percent_running(row), line->figure.value,
		      line->figure.unit ?: "");
}

static bool is_text(const struct stat_view *view)
{
	return !view->json && !view->separator;
}

static void write_rows(const struct stat_view *view, const struct counts *counts, const char *time,
		       struct output *output)
{
	CLEANUP(output_deinit) struct output text = OUTPUT_TO_MEMORY;
	struct stat_line line = { view, .time = time, .runs = MAX(counts->elapsed.count, 1),
				  .unit_width = LEAST_UNIT_WIDTH, .output = &text };

	vector_for_each(row, &counts->rows)
		line.unit_width = MAX(line.unit_width, (int)strlen(row->unit));
	vector_for_each(row, &counts->rows) {
		line.row = row;
		line.figure = counts_derive(counts, row);
		(view->json ? write_json : view->separator ? write_csv : write_text)(&line);
		output_char(&text, '\n');
	}
	output_bytes(output, text.bytes, text.size);
	output->errno_value = output->errno_value ?: text.errno_value;
}

static void write_times(const struct stat_view *view, const struct counts *counts,
			struct output *output)
{
	double seconds = counts->elapsed.mean / NS_PER_SECOND;
	double error = spread_standard_error(&counts->elapsed) / NS_PER_SECOND;

	if (view->repeated) {
		/* Enough decimals for three digits of the error. */
		int decimals = error ? MAX(0, 2 - (int)floor(log10(error))) : 9;

		output_printf(output, " %17.*f +- %.*f seconds time elapsed", decimals, seconds,
			      decimals, error);
		write_noise(&counts->elapsed, output);
		output_string(output, "\n\n");
		return;
	}
	output_printf(output, " %17.9f seconds time elapsed\n\n", seconds);
	if (counts->user_time.count)
		output_printf(output, " %17.9f seconds user\n %17.9f seconds sys\n\n\n",
			      counts->user_time.mean / NS_PER_SECOND,
			      counts->system_time.mean / NS_PER_SECOND);
}

void stat_print(const struct stat_view *view, const struct counts *counts, struct output *output)
{
	if (is_text(view)) {
		output_string(output, "\n Performance counter stats for ");
		output_escaped(output, view->title);
		if (view->repeated)
			output_printf(output, " (%" PRIu64 " runs)", counts->elapsed.count);
		output_string(output, ":\n\n");
	}
	write_rows(view, counts, NULL, output);
	if (!is_text(view))
		return;
	if (counts->rows.count)
		output_char(output, '\n');
	write_times(view, counts, output);
}

void stat_print_interval(const struct stat_view *view, const struct counts *counts, uint64_t number,
			 uint64_t time, struct output *output)
{
	const struct count *first = counts->rows.items;
	char stamp[32];

	if (is_text(view) && counts->rows.count && number % INTERVALS_PER_HEADING == 0)
		output_printf(output, "#           time %scounts unit events\n",
			      first->cpu >= 0 ? "CPU                    "
			      : first->tid    ? "            comm-pid                  "
					      : "            ");
	snprintf(stamp, sizeof(stamp), "%6" PRIu64 ".%09" PRIu64, time / NS_PER_SECOND,
		 time % NS_PER_SECOND);
	write_rows(view, counts, stamp, output);
}
