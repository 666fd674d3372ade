/* A row for each sample, in time order, as in RFC 4180 but with lines ended by LF alone. */
#include "base/text.h"
#include "profile/formats/pprof/wire.h"
#include "view/export/formats.h"

#define HEADER                                                                                  \
	"time_ns,period,samples,cpu,event,activity,host,pid,tid,process,image,comm,dso,symbol," \
	"srcfile,line,stack\n"

struct cells {
	const char *text;
	size_t size;
};

/* Cells are made once for each label, leaf and function. */
struct csv_table {
	const struct profile *profile;
	struct arena arena;
	struct cells *label_cells;
	struct cells *symbol_cells; /* by function */
	struct cells *stack_parts; /* by function */
	struct cells *line_cells; /* by frame */
	struct output text;
	struct output escaped;
	struct output name;
};

static void table_deinit(struct csv_table *table)
{
	arena_deinit(&table->arena);
	free(table->label_cells);
	free(table->symbol_cells);
	free(table->stack_parts);
	free(table->line_cells);
	output_deinit(&table->text);
	output_deinit(&table->escaped);
	output_deinit(&table->name);
}

static bool starts_formula(const char *text)
{
	/* With the full-width forms, which Excel takes too in East Asian locales. */
	static const char *const signs[] = { "=",      "+",	 "-",	   "@",
					     "\uff1d", "\uff0b", "\uff0d", "\uff20" };

	text += strspn(text, " \"");
	for (size_t i = 0; i < ARRAY_SIZE(signs); i++)
		if (text_starts_with(text, signs[i]))
			return true;
	return false;
}

/* Writes the inside of a quoted cell. In many locales a spreadsheet cuts cells at semicolons, and
 * then ignores our quotes, so what follows one is guarded like the start of a cell. */
static void put_guarded(struct csv_table *table)
{
	const char *text = output_text(&table->escaped);

	for (const char *at = text; at && *at; at++) {
		if ((at == text || at[-1] == ';') && starts_formula(at))
			output_char(&table->text, '\'');
		if (*at == '"')
			output_char(&table->text, '"');
		output_char(&table->text, *at);
	}
	table->escaped.size = 0;
}

/* What is unknown is an empty cell. */
static void put_cell(struct csv_table *table, const char *text)
{
	if (text) {
		output_char(&table->text, '"');
		output_escaped(&table->escaped, text);
		put_guarded(table);
		output_char(&table->text, '"');
	}
	output_char(&table->text, ',');
}

static void put_number(struct output *output, uint64_t number, bool known)
{
	if (known)
		output_unsigned(output, number, 0);
	output_char(output, ',');
}

static bool end_text(struct csv_table *table, struct cells *cells)
{
	cells->size = table->text.size;
	cells->text = arena_copy(&table->arena, table->text.bytes, cells->size);
	table->text.size = 0;
	return cells->text && !table->text.errno_value && !table->escaped.errno_value;
}

static struct error *prepare_labels(struct csv_table *table)
{
	struct cells *cell = table->label_cells;

	vector_for_each(label, &table->profile->labels) {
		put_cell(table, table->profile->events.items[label->event].name);
		put_cell(table, activity_names[label->activity]);
		put_cell(table, label->host);
		put_number(&table->text, (uint64_t)label->pid, label->pid >= 0);
		put_number(&table->text, (uint64_t)label->tid, label->tid >= 0);
		put_cell(table, label->process_name);
		put_cell(table, label->image_name);
		put_cell(table, label->comm);
		TRY_ALLOC(end_text(table, cell++));
	}
	return NULL;
}

static struct error *prepare_code(struct csv_table *table)
{
	const struct profile *profile = table->profile;
	struct cells *cell = table->line_cells;

	for (uint32_t i = 0; i < profile->functions.count; i++) {
		const struct profile_function *function = &profile->functions.items[i];
		const char *name = export_function_name(profile, i, &table->name);

		TRY_ALLOC(name);
		put_cell(table, profile->objects.items[function->object].name);
		put_cell(table, function->name);
		TRY_ALLOC(end_text(table, &table->symbol_cells[i]));
		export_folded_name(&table->escaped, name);
		put_guarded(table);
		TRY_ALLOC(end_text(table, &table->stack_parts[i]));
	}
	vector_for_each(frame, &profile->frames) {
		put_cell(table, frame->file);
		put_number(&table->text, frame->line, frame->line);
		TRY_ALLOC(end_text(table, cell++));
	}
	return NULL;
}

static void put_cells(struct cells cells, struct output *output)
{
	output_bytes(output, cells.text, cells.size);
}

static void put_row(const struct csv_table *table, const struct profile_row *row,
		    struct output *output)
{
	const struct profile_frame *frames = table->profile->frames.items;
	uint32_t own = profile_own_position(table->profile, row);
	uint32_t real = profile_real_position(table->profile, row, own);

	put_cells(table->label_cells[row->label], output);
	put_cells(table->symbol_cells[frames[row->frames[real]].function], output);
	put_cells(table->line_cells[row->frames[own]], output);
	output_char(output, '"');
	for (size_t left = row->depth; left--;) {
		put_cells(table->stack_parts[frames[row->frames[left]].function], output);
		output_char(output, left ? ';' : '"');
	}
	output_char(output, '\n');
}

struct error *export_csv(const struct export_job *job)
{
	const struct profile *profile = job->profile;
	struct output *output = job->output;
	CLEANUP(table_deinit)
	struct csv_table table = {
		.profile = profile,
		.label_cells = calloc(profile->labels.count + 1, sizeof(struct cells)),
		.symbol_cells = calloc(profile->functions.count + 1, sizeof(struct cells)),
		.stack_parts = calloc(profile->functions.count + 1, sizeof(struct cells)),
		.line_cells = calloc(profile->frames.count + 1, sizeof(struct cells)),
		.text = OUTPUT_TO_MEMORY,
		.escaped = OUTPUT_TO_MEMORY,
		.name = OUTPUT_TO_MEMORY,
	};

	TRY_ALLOC(table.label_cells && table.symbol_cells && table.stack_parts && table.line_cells);
	TRY(prepare_labels(&table));
	TRY(prepare_code(&table));
	output_string(output, HEADER);
	vector_for_each(sample, &profile->samples) {
		put_number(output, sample->time, export_has_times(job));
		put_number(output, sample->weight, true);
		put_number(output, export_sample_count(job, sample), true);
		put_number(output, sample->cpu, sample->cpu != PROFILE_NONE);
		put_row(&table, &profile->rows.items[sample->row], output);
		if (output->errno_value)
			break;
	}
	return NULL;
}
