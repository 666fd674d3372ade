#include "base/formats/text_table.h"

#include <assert.h>
#include <errno.h>

#include "base/text.h"

#define ELLIPSIS "..."

struct output *text_table_cell(struct text_table *table)
{
	output_char(&table->texts, '\0');
	if (!vector_push(&table->cells, (struct text_cell){ table->texts.size, table->style }))
		output_fail(&table->texts, ENOMEM);
	return &table->texts;
}

/* Row 0 holds the titles. */
static const char *text_at(const struct text_table *table, size_t row, size_t column)
{
	if (!row)
		return table->columns[column].title ?: "";
	return table->texts.bytes +
	       table->cells.items[(row - 1) * table->column_count + column].start;
}

/* The widest columns give way first, so that a row does not wrap. */
static void fit_line(struct text_table *table)
{
	struct text_column *last = &table->columns[table->column_count - 1];

	for (;;) {
		struct text_column *widest = NULL;
		size_t used = 0;

		for (struct text_column *column = table->columns; column < last; column++) {
			if (column->hidden)
				continue;
			used += column->width + table->gap;
			if (column->gives_way_to && column->width > column->gives_way_to &&
			    (!widest || column->width >= widest->width))
				widest = column;
		}
		if (!widest || used + last->width <= table->line_width) {
			last->width = MAX(table->line_width, used + last->width) - used;
			return;
		}
		widest->width--;
	}
}

static void measure(struct text_table *table, size_t rows)
{
	bool last_is_free = table->columns[table->column_count - 1].left;

	for (size_t i = 0; i < table->column_count - last_is_free; i++) {
		struct text_column *column = &table->columns[i];

		for (size_t row = 0; row <= rows; row++)
			column->width =
				MAX(column->width, text_escaped_columns(text_at(table, row, i)));
		column->width = MIN(column->width, column->most ?: SIZE_MAX);
	}
	if (table->line_width)
		fit_line(table);
}

static void print_row(struct text_table *table, size_t row, struct output *output)
{
	size_t spaces = 0; /* owed, if any text follows */

	for (size_t i = 0; i < table->column_count; i++) {
		const struct text_column *column = &table->columns[i];
		const char *text = text_at(table, row, i);
		const char *style =
			row ? table->cells.items[(row - 1) * table->column_count + i].style : NULL;
		size_t width = text_escaped_columns(text), kept = 0;
		bool cut = table->line_width && width > MAX(column->width, strlen(ELLIPSIS));

		if (column->hidden)
			continue;
		if (cut) {
			kept = text_fit(text, column->width - MIN(column->width, strlen(ELLIPSIS)),
					&width);
			width += strlen(ELLIPSIS);
		}
		size_t padding = column->width - MIN(width, column->width);

		spaces += column->left ? 0 : padding;
		if (*text) {
			output_repeat(output, ' ', spaces);
			spaces = 0;
			if (style)
				output_printf(output, "\033[%sm", style);
			output_escaped_part(output, text, cut ? kept : SIZE_MAX);
			output_string(output, cut ? ELLIPSIS : "");
			output_string(output, style ? "\033[0m" : "");
		}
		spaces += table->gap + (column->left ? padding : 0);
	}
	output_char(output, '\n');
}

void text_table_print(struct text_table *table, struct output *output)
{
	size_t rows = table->cells.count / table->column_count;

	if (output_text(&table->texts)) {
		assert(table->cells.count % table->column_count == 0);
		measure(table, rows);
		for (size_t row = !table->columns->title; row <= rows; row++)
			print_row(table, row, output);
	} else {
		output_fail(output, ENOMEM);
	}
	vector_deinit(&table->cells);
	output_deinit(&table->texts);
}
