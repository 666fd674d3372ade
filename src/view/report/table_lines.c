#include "view/report/table_lines.h"

#include "base/text.h"
#include "base/workers.h"

enum {
	UNNAMED_DSO_WIDTH = 16,
	UNNAMED_SYMBOL_WIDTH = 22,
	ROWS_A_JOB = 512,
	/* So many jobs for each thread are held as text, before they are written. */
	JOBS_A_THREAD = 4,
	PREFETCH_DISTANCE = 4,
};

struct fitting {
	const struct table *table;
	size_t count;
	const struct perf_table *start;
	struct perf_table *layout;
	pthread_mutex_t lock; /* guards `layout` */
};

struct line_printing {
	const struct perf_table *layout;
	const struct table *table;
	size_t first;
	size_t count;
	struct output *texts; /* by job */
};

void line_cells_init(struct line_cells *cells)
{
	*cells = (struct line_cells){ .scratch = OUTPUT_TO_MEMORY };
	for (size_t i = 0; i < SORT_KEY_COUNT; i++)
		cells->texts[i] = OUTPUT_TO_MEMORY;
}

void line_cells_deinit(struct line_cells *cells)
{
	for (size_t i = 0; i < SORT_KEY_COUNT; i++)
		output_deinit(&cells->texts[i]);
	output_deinit(&cells->scratch);
}

/* A row leads to a frame, that to a function, and that to a name, each somewhere else in memory. */
static void prefetch_after(const struct table *table, size_t index)
{
	const struct profile *profile = table->profile;
	const struct table_row *row = &table->rows.items[index];
	const size_t step = PREFETCH_DISTANCE;

	if (index + 3 * step >= table->rows.count)
		return;
	__builtin_prefetch(&profile->frames.items[row[3 * step].frame]);
	__builtin_prefetch(profile_function_of(profile, row[2 * step].frame));
	__builtin_prefetch(profile_function_of(profile, row[step].frame)->name);
}

/* Neighbours mostly share their command and their object. NULL for the other columns. */
static const char *shared_name(const struct profile *profile, const struct table_row *row,
			       enum sort_key column)
{
	if (column == SORT_COMM)
		return profile->labels.items[row->label].comm;
	return column == SORT_DSO ? profile_object_of(profile, row->frame)->name : NULL;
}

static struct error *make_line(const struct perf_table *layout, const struct table *table,
			       size_t index, struct line_cells *cells, struct perf_table_line *line)
{
	const struct table_row *row = &table->rows.items[index];

	prefetch_after(table, index);
	line->own = row->own;
	line->inclusive = row->inclusive;
	for (size_t i = 0; i < layout->shown.count; i++) {
		enum sort_key column = layout->shown.items[i];
		struct output *cell = &cells->texts[column];

		if (key_is_measure(column))
			continue;
		const char *name = shared_name(table->profile, row, column);

		if (!name || name != cells->names[column]) {
			cell->size = 0;
			TRY(perf_table_write_cell(table, row, column, &cells->scratch, cell));
			cells->names[column] = name;
		}
		TRY_ALLOC(line->cells[column] = output_text(cell));
	}
	return NULL;
}

/* perf sizes its columns by more than it shows in them. */
static void fit_as_perf(struct perf_table *layout, const struct table *table,
			const struct table_row *row)
{
	const struct report_options *options = layout->report->options;
	const char *const *task_names = table->options.task_names;
	uint32_t task = table->profile->labels.items[row->label].task;

	if (!profile_function_of(table->profile, row->frame)->named) {
		perf_table_widen(layout, SORT_SYMBOL, UNNAMED_SYMBOL_WIDTH);
		if (!options->separator && !options->filter.objects)
			perf_table_widen(layout, SORT_DSO, UNNAMED_DSO_WIDTH);
	}
	if (task_names && task != PROFILE_NONE)
		perf_table_widen(layout, SORT_COMM, text_escaped_length(task_names[task]));
}

static struct error *fit_some(void *context, size_t job, UNUSED unsigned worker)
{
	struct fitting *fitting = context;
	struct perf_table own = *fitting->start;
	CLEANUP(line_cells_deinit) struct line_cells cells;
	struct perf_table_line line;

	line_cells_init(&cells);
	for (size_t i = job * ROWS_A_JOB; i < MIN((job + 1) * ROWS_A_JOB, fitting->count); i++) {
		TRY(make_line(&own, fitting->table, i, &cells, &line));
		perf_table_fit(&own, &line);
		fit_as_perf(&own, fitting->table, &fitting->table->rows.items[i]);
	}
	LOCKED(&fitting->lock);

	for (enum sort_key column = 0; column < SORT_KEY_COUNT; column++)
		perf_table_widen(fitting->layout, column, own.widths[column]);
	return NULL;
}

static size_t jobs_for(size_t rows)
{
	return (rows + ROWS_A_JOB - 1) / ROWS_A_JOB;
}

struct error *table_lines_fit(struct perf_table *layout, const struct table *table, size_t count)
{
	const struct perf_table start = *layout;
	struct fitting fitting = { table, count, &start, layout, PTHREAD_MUTEX_INITIALIZER };

	return workers_for_each(workers_count(table->options.threads), jobs_for(count), fit_some,
				&fitting);
}

struct error *table_line_print(const struct perf_table *layout, const struct table *table,
			       size_t row, struct line_cells *cells, struct output *output)
{
	struct perf_table_line line;

	TRY(make_line(layout, table, row, cells, &line));
	perf_table_print_line(layout, &line, output);
	return NULL;
}

static struct error *print_some(void *context, size_t job, UNUSED unsigned worker)
{
	const struct line_printing *printing = context;
	size_t first = printing->first + job * ROWS_A_JOB;
	CLEANUP(line_cells_deinit) struct line_cells cells;
	/* A copy, since neighbours in the array share a line of the cache. */
	struct output text = printing->texts[job];
	struct error *error = NULL;

	line_cells_init(&cells);
	text.size = 0;
	for (size_t i = first; !error && i < MIN(first + ROWS_A_JOB, printing->count); i++)
		error = table_line_print(printing->layout, printing->table, i, &cells, &text);
	printing->texts[job] = text;
	return error ?: output_flush(&text);
}

struct error *table_lines_print(const struct perf_table *layout, const struct table *table,
				size_t count, struct output *output)
{
	unsigned threads = workers_count(table->options.threads);
	size_t most = (size_t)threads * JOBS_A_THREAD;
	struct output texts[WORKERS_MAX * JOBS_A_THREAD];
	struct line_printing printing = { layout, table, 0, count, texts };
	struct error *error = NULL;

	for (size_t i = 0; i < most; i++)
		texts[i] = OUTPUT_TO_MEMORY;
	while (!error && printing.first < count && !output->errno_value) {
		size_t jobs = MIN(jobs_for(count - printing.first), most);

		error = workers_for_each(threads, jobs, print_some, &printing);
		for (size_t i = 0; !error && i < jobs; i++)
			output_bytes(output, texts[i].bytes, texts[i].size);
		printing.first += jobs * ROWS_A_JOB;
	}
	for (size_t i = 0; i < most; i++)
		output_deinit(&texts[i]);
	return error;
}
