/* The layout of perf's tables: the comments around them, the columns and their widths. */
#pragma once

#include "view/report/views.h"

struct sheet {
	const struct report *report;
	struct columns shown;
	struct columns order;
	bool inclusive; /* there is a column of inclusive weights */
	bool starts_with_symbol; /* perf then leaves a graph's first line out */
	/* Of the event at hand. */
	size_t widths[COLUMN_COUNT];
	struct amount whole;
};

struct sheet_line {
	struct amount own;
	struct amount inclusive;
	const char *cells[COLUMN_COUNT]; /* raw, for the keys that are shown */
};

/* Settles the columns from the options. `defaults` are the keys if the options name none. */
void sheet_init(struct sheet *sheet, const struct report *report, const struct columns *defaults,
		bool inclusive);

void sheet_print_opening(const struct sheet *sheet, struct output *output);
void sheet_print_closing(const struct sheet *sheet, struct output *output);

/* For each event: start, fit every line, print the heading and the lines, and end. */
void sheet_start_event(struct sheet *sheet, struct amount whole);
void sheet_widen(struct sheet *sheet, enum column column, size_t width);
void sheet_fit(struct sheet *sheet, const struct sheet_line *line);
void sheet_print_heading(const struct sheet *sheet, const char *event_name, struct output *output);
void sheet_print_line(const struct sheet *sheet, const struct sheet_line *line,
		      struct output *output);
void sheet_end_event(struct output *output);

bool sheet_is_above_limit(const struct sheet *sheet, struct amount own, struct amount inclusive);
/* What a column of measures shows of a line, before it is made a share. */
uint64_t sheet_measure(enum column column, struct amount own, struct amount inclusive);
/* "[.] main", or for code without a name its offset. Raw. */
void sheet_write_symbol(struct output *text, char level, const char *name, uint64_t offset);
