/* Prints rows of cells in aligned columns. Cells are raw text: they are escaped, and measured in
 * the columns of a terminal, when they are printed. No line ends in padding.
 *
 *	struct text_column columns[] = { { "Calls", 9 }, { "Function", .left = true } };
 *	struct text_table table = TEXT_TABLE(columns);
 *
 *	output_unsigned(text_table_cell(&table), count, 0);
 *	text_table_add(&table, name);
 *	text_table_print(&table, output);
 *
 * Every row has a cell for each column, hidden or not. A lack of memory sticks, and becomes the
 * failure of the output that the table is printed to. */
#pragma once

#include "base/containers/vector.h"
#include "base/output.h"

struct text_column {
	const char *title; /* if the first column has none, there is no row of titles */
	size_t width; /* the least; printing widens it to fit the cells */
	size_t most; /* it grows no wider, and a longer cell pushes the rest along; 0 for any */
	size_t gives_way_to; /* what it may shrink to, so that a row fits the line; 0 for never */
	bool left;
	bool hidden;
};

struct text_cell {
	size_t start;
	const char *style;
};

struct text_table {
	struct text_column *columns; /* not owned */
	size_t column_count;
	size_t gap;
	/* If not 0, a cell that is wider than its column is cut, and the last column gets what is
	 * left of the line, or else its least width. */
	size_t line_width;
	const char *style; /* for the cells that follow: the parameters of ESC [ m, or NULL */
	VECTOR(struct text_cell) cells;
	struct output texts;
};

#define TEXT_TABLE(array) \
	((struct text_table){ (array), ARRAY_SIZE(array), .gap = 2, .texts = OUTPUT_TO_MEMORY })

/* Starts the next cell, and gives where to write its text. */
struct output *text_table_cell(struct text_table *table);

static inline void text_table_add(struct text_table *table, const char *text)
{
	output_string(text_table_cell(table), text);
}

/* Prints the table, and frees its rows. */
void text_table_print(struct text_table *table, struct output *output);
