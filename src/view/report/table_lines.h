/* The rows of a table as lines of perf's text. Many are measured and written on all threads. */
#pragma once

#include "view/report/perf_table.h"

/* Room for the texts of one line. */
struct line_cells {
	struct output texts[SORT_KEY_COUNT];
	const char
		*names[SORT_KEY_COUNT]; /* what a text was made from, if that is all; else NULL */
	struct output scratch;
};

void line_cells_init(struct line_cells *cells);
void line_cells_deinit(struct line_cells *cells);

/* Widens the columns for the first `count` rows. */
MUST_USE struct error *table_lines_fit(struct perf_table *layout, const struct table *table,
				       size_t count);
MUST_USE struct error *table_lines_print(const struct perf_table *layout, const struct table *table,
					 size_t count, struct output *output);
MUST_USE struct error *table_line_print(const struct perf_table *layout, const struct table *table,
					size_t row, struct line_cells *cells,
					struct output *output);
