#include "view/diff/perf_diff.h"

#include <assert.h>
#include <math.h>

#include "base/text.h"
#include "view/report/perf_table.h"

struct matched_row {
	const char *cells; /* those of the keys, each ended by a NUL */
	size_t cells_size;
	bool is_in[PERF_DIFF_FILES_MAX];
	uint64_t weights[PERF_DIFF_FILES_MAX];
};

enum diff_column_kind {
	COLUMN_SHARE,
	COLUMN_CHANGE,
	COLUMN_PERIOD,
	COLUMN_KEY,
};

struct diff_column {
	enum diff_column_kind kind;
	size_t index; /* of the file, or of the key */
	const char *title;
	size_t width;
};

/* Of one event. */
struct perf_comparison {
	const struct perf_diff_file *files;
	size_t count;
	const struct perf_diff_options *options;
	uint64_t totals[PERF_DIFF_FILES_MAX];
	uint64_t dropped; /* of the baseline's. As in perf, its shares leave that out, and changes
			     not. */
	struct interner keys;
	VECTOR(struct matched_row) rows; /* by the id of their cells, until they are sorted */
	VECTOR(struct diff_column) columns;
	struct arena arena;
	struct output cell;
};

static void comparison_deinit(struct perf_comparison *comparison)
{
	interner_deinit(&comparison->keys);
	vector_deinit(&comparison->rows);
	vector_deinit(&comparison->columns);
	arena_deinit(&comparison->arena);
	output_deinit(&comparison->cell);
}

struct aggregate_options perf_diff_needs(const struct perf_diff_options *options,
					 const struct filter *filter)
{
	struct report_options report = REPORT_DEFAULTS;

	report.filter = *filter;
	report.sort = options->keys;
	report.children = report.inlines = REPORT_NO;
	report.graph.style = GRAPH_NONE;
	return report_needs(&report);
}

/* Events that differ only in their modifiers count the same thing. */
static uint32_t counterpart(const struct profile *profile, const char *name)
{
	size_t length = strcspn(name, ":");
	uint32_t found = PROFILE_NONE;

	for (uint32_t event = 0; event < profile->events.count; event++) {
		const char *other = profile->events.items[event].name;

		if (!strcmp(other, name))
			return event;
		if (found == PROFILE_NONE && !strncmp(other, name, length) &&
		    (!other[length] || other[length] == ':') &&
		    !name[length + strspn(name + length, ":ukhpPGH")])
			found = event;
	}
	return found;
}

static struct error *add_file(struct perf_comparison *comparison, size_t file, uint32_t event)
{
	const struct profile *profile = comparison->files[file].profile;
	const struct sort_keys *keys = &comparison->options->keys;
	CLEANUP(table_deinit) struct table table = { 0 };
	CLEANUP(output_deinit) struct output value = OUTPUT_TO_MEMORY;
	struct output *cells = &comparison->cell;
	uint32_t id;

	TRY(table_init(&table, profile, &(struct table_options){ *keys, event }));
	comparison->totals[file] =
		MAX(table.total.weight, profile_unfiltered_weight(profile, event));
	vector_for_each(row, &table.rows) {
		cells->size = 0;
		for (size_t i = 0; i < keys->count; i++) {
			TRY(perf_table_write_cell(&table, row, keys->items[i], &value, cells));
			output_char(cells, '\0');
		}
		TRY_ALLOC(output_text(cells) &&
			  interner_add(&comparison->keys, cells->bytes, cells->size, &id));
		if (id == comparison->rows.count)
			TRY_ALLOC(vector_push(
				&comparison->rows,
				(struct matched_row){ interner_key(&comparison->keys, id),
						      cells->size }));
		comparison->rows.items[id].is_in[file] = true;
		comparison->rows.items[id].weights[file] += row->own.weight;
	}
	return NULL;
}

static double share_of(const struct perf_comparison *comparison, const struct matched_row *row,
		       size_t file)
{
	return percent_of(row->weights[file], comparison->totals[file]);
}

/* NaN where there is nothing to set it against. */
static double change_of(const struct perf_comparison *comparison, const struct matched_row *row,
			size_t file)
{
	const struct perf_diff_options *options = comparison->options;
	double before = (double)row->weights[0], after = (double)row->weights[file];

	if (options->compute <= PERF_DIFF_DELTA)
		return share_of(comparison, row, file) - share_of(comparison, row, 0);
	if (!row->weights[0])
		return NAN;
	if (options->compute == PERF_DIFF_RATIO)
		return after / before;
	return after * (double)options->other_factor - before * (double)options->baseline_factor;
}

static double rank_of(const struct perf_comparison *comparison, const struct matched_row *row)
{
	size_t file = (size_t)comparison->options->order;
	double change = change_of(comparison, row, file);

	if (isnan(change))
		return -INFINITY;
	return comparison->options->compute == PERF_DIFF_DELTA_ABS ? fabs(change) : change;
}

static int compare_rows(const void *left, const void *right, void *context)
{
	const struct perf_comparison *comparison = context;
	const struct matched_row *a = left, *b = right;
	size_t file = (size_t)comparison->options->order;
	int order = COMPARE(b->is_in[file], a->is_in[file]);

	if (!order && file && a->is_in[file])
		order = COMPARE(rank_of(comparison, b), rank_of(comparison, a));
	if (!order)
		order = COMPARE(b->weights[0], a->weights[0]);
	return order ?: memcmp(a->cells, b->cells, MIN(a->cells_size, b->cells_size));
}

static struct error *write_cell(struct perf_comparison *comparison, const struct matched_row *row,
				const struct diff_column *column)
{
	struct output *cell = &comparison->cell;
	const char *key = row->cells;
	size_t index = column->index;

	cell->size = 0;
	if (column->kind == COLUMN_KEY) {
		while (index--)
			key += strlen(key) + 1;
		output_string(cell, key);
	} else if (column->kind == COLUMN_PERIOD && (!index || row->is_in[index])) {
		output_unsigned(cell, row->weights[index], 0);
	} else if (column->kind == COLUMN_SHARE && row->is_in[index]) {
		output_printf(
			cell, "%.2f%s",
			percent_of(row->weights[0], comparison->totals[0] - comparison->dropped),
			comparison->options->separator ? "" : "%");
	} else if (column->kind == COLUMN_CHANGE && row->is_in[index]) {
		double change = change_of(comparison, row, index);

		if (isnan(change))
			output_string(cell, "N/A");
		else if (comparison->options->compute <= PERF_DIFF_DELTA)
			output_printf(cell, "%+.2f%%", change);
		else
			output_printf(cell, "%.*f",
				      comparison->options->compute == PERF_DIFF_RATIO ? 6 : 0,
				      change);
	}
	TRY_ALLOC(output_text(cell));
	return NULL;
}

static struct error *add_column(struct perf_comparison *comparison, struct diff_column column)
{
	if (comparison->count > 2 && column.kind != COLUMN_KEY)
		TRY_ALLOC(column.title = arena_printf(&comparison->arena, "%s/%zu", column.title,
						      column.index));
	column.width = MAX(column.width, strlen(column.title));
	vector_for_each(row, &comparison->rows) {
		if (column.kind != COLUMN_KEY)
			break;
		TRY(write_cell(comparison, row, &column));
		column.width = MAX(column.width, text_escaped_length(comparison->cell.bytes));
	}
	TRY_ALLOC(vector_push(&comparison->columns, column));
	return NULL;
}

static struct error *lay_out(struct perf_comparison *comparison)
{
	enum {
		SHARE_WIDTH = 7,
		NUMBER_WIDTH = 14
	};
	static const struct diff_column changes[] = {
		[PERF_DIFF_DELTA_ABS] = { COLUMN_CHANGE, 0, "Delta Abs", SHARE_WIDTH },
		[PERF_DIFF_DELTA] = { COLUMN_CHANGE, 0, "Delta", SHARE_WIDTH },
		[PERF_DIFF_RATIO] = { COLUMN_CHANGE, 0, "Ratio", NUMBER_WIDTH },
		[PERF_DIFF_WEIGHTED] = { COLUMN_CHANGE, 0, "Weighted diff", NUMBER_WIDTH },
	};
	const struct perf_diff_options *options = comparison->options;

	for (size_t file = 0; file < comparison->count; file++) {
		struct diff_column column = changes[options->compute];

		column.index = file;
		TRY(add_column(comparison,
			       file ? column
				    : (struct diff_column){ COLUMN_SHARE, 0, "Baseline" }));
		if (options->periods)
			TRY(add_column(comparison,
				       (struct diff_column){ COLUMN_PERIOD, file,
							     file ? "Period" : "Base period",
							     NUMBER_WIDTH }));
	}
	for (size_t i = 0; i < options->keys.count; i++) {
		const struct key_kind *kind = &key_kinds[options->keys.items[i]];

		TRY(add_column(
			comparison,
			(struct diff_column){ COLUMN_KEY, i, kind->perf_title ?: kind->title }));
	}
	return NULL;
}

static void print_heading(const struct perf_comparison *comparison, const char *event,
			  struct output *output)
{
	const char *separator = comparison->options->separator;

	output_line(output, "# Event '%s'", event);
	output_string(output, "#\n");
	if (comparison->count > 2) {
		output_string(output, "# Data files:\n");
		for (size_t file = 0; file < comparison->count; file++)
			output_line(output, "#  [%zu] %s %s", file, comparison->files[file].name,
				    file ? "" : "(Baseline)");
		output_string(output, "#\n");
	}
	vector_for_each(column, &comparison->columns) {
		int width = (int)column->width;

		output_string(output, column == comparison->columns.items ? "# " : separator ?: "  ");
		output_printf(output, "%*s", column->kind == COLUMN_KEY ? -width : width,
			      column->title);
	}
	output_char(output, '\n');
	if (separator)
		return;
	vector_for_each(column, &comparison->columns) {
		output_string(output, column == comparison->columns.items ? "# " : "  ");
		output_repeat(output, '.', column->width);
	}
	output_string(output, "\n#\n");
}

static struct error *print_row(struct perf_comparison *comparison, const struct matched_row *row,
			       struct output *output)
{
	const struct perf_diff_options *options = comparison->options;

	vector_for_each(column, &comparison->columns) {
		bool is_key = column->kind == COLUMN_KEY;
		bool is_left = is_key || options->separator;
		size_t width = column->width;

		TRY(write_cell(comparison, row, column));

		size_t gap = width - MIN(width, text_escaped_length(comparison->cell.bytes));

		if (column != comparison->columns.items || !options->separator)
			output_string(output, options->separator ?: "  ");
		output_repeat(output, ' ', is_left ? 0 : gap);
		perf_table_print_key(comparison->cell.bytes, is_key ? options->separator : NULL,
				     output);
		if (is_left && (column != vector_last(&comparison->columns) ||
				!key_kinds[options->keys.items[column->index]].ragged))
			output_repeat(output, ' ', gap);
	}
	output_char(output, '\n');
	return NULL;
}

static void keep_matched_rows(struct perf_comparison *comparison)
{
	size_t kept = 0;

	vector_for_each(row, &comparison->rows) {
		if (row->is_in[0] && memchr(row->is_in + 1, true, comparison->count - 1))
			comparison->rows.items[kept++] = *row;
		else
			comparison->dropped += row->weights[0];
	}
	comparison->rows.count = kept;
}

static struct error *match_rows(struct perf_comparison *comparison, uint32_t event)
{
	const char *name = comparison->files->profile->events.items[event].name;

	TRY(add_file(comparison, 0, event));
	for (size_t file = 1; file < comparison->count && comparison->rows.count; file++) {
		uint32_t other = counterpart(comparison->files[file].profile, name);

		if (other != PROFILE_NONE)
			TRY(add_file(comparison, file, other));
	}
	if (comparison->options->baseline_only)
		keep_matched_rows(comparison);
	if (comparison->rows.count)
		qsort_r(comparison->rows.items, comparison->rows.count, sizeof(struct matched_row),
			compare_rows, comparison);
	return lay_out(comparison);
}

struct error *perf_diff_print(const struct perf_diff_file *files, size_t count,
			      const struct perf_diff_options *options, struct output *output)
{
	bool is_first = true;

	assert(count <= PERF_DIFF_FILES_MAX && options->order < count);
	for (uint32_t event = 0; event < files->profile->events.count; event++) {
		CLEANUP(comparison_deinit)
		struct perf_comparison comparison = { files, count, options,
						      .cell = OUTPUT_TO_MEMORY };

		TRY(match_rows(&comparison, event));
		if (!comparison.rows.count && !comparison.dropped)
			continue;
		output_string(output, is_first || options->quiet ? "" : "\n");
		is_first = false;
		if (!options->quiet)
			print_heading(&comparison, files->profile->events.items[event].name,
				      output);
		vector_for_each(row, &comparison.rows)
			TRY(print_row(&comparison, row, output));
	}
	if (is_first)
		return error_with_remedy(
			error_new(ERROR_NOT_FOUND, "%s has no samples to compare", files->name),
			"Loosen the filters, or record for longer.");
	return NULL;
}
