/* The layout of perf's tables: the comments around them, the columns and their widths. */
#pragma once

#include "view/report/views.h"

struct perf_table {
	const struct report *report;
	struct sort_keys shown;
	struct sort_keys order;
	bool inclusive; /* there is a column of inclusive weights */
	bool starts_with_symbol; /* perf then leaves a graph's first line out */
	/* Of the event at hand. */
	size_t widths[SORT_KEY_COUNT];
	struct amount whole;
};

struct perf_table_line {
	struct amount own;
	struct amount inclusive;
	const char *cells[SORT_KEY_COUNT]; /* raw, for the keys that are shown */
};

/* Settles the columns from the options. `defaults` are the keys if the options name none. */
void perf_table_init(struct perf_table *layout, const struct report *report,
		     const struct sort_keys *defaults, bool inclusive);

/* What takes `json` writes JSON if the options ask for it, and else text to its output. */
void perf_table_print_opening(const struct perf_table *layout, struct json *json);
void perf_table_print_closing(const struct perf_table *layout, struct json *json);

/* For each event: start, fit every line, print the heading and the lines, and end. */
void perf_table_start_event(struct perf_table *layout, struct amount whole);
void perf_table_widen(struct perf_table *layout, enum sort_key column, size_t width);
void perf_table_fit(struct perf_table *layout, const struct perf_table_line *line);
/* `counted` is as report_time_counted() gives it. */
void perf_table_print_heading(const struct perf_table *layout, const struct profile_event *event,
			      const char *counted, struct amount total, struct json *json);
void perf_table_print_line(const struct perf_table *layout, const struct perf_table_line *line,
			   struct output *output);
void perf_table_end_event(const struct perf_table *layout, struct json *json);

bool perf_table_is_above_limit(const struct perf_table *layout, struct amount own,
			       struct amount inclusive);
/* "[.] main", or for code without a name its offset. Raw. */
void perf_table_write_symbol(struct output *text, char level, const char *name, uint64_t offset);
/* Appends a row's cell for a key, raw. `scratch` is an output to memory. */
MUST_USE struct error *perf_table_write_cell(const struct table *table, const struct table_row *row,
					     enum sort_key column, struct output *scratch,
					     struct output *cell);
/* Escaped and, as in perf, with a dot for any `separator` within it. Gives the length. */
size_t perf_table_print_key(const char *cell, const char *separator, struct output *output);
