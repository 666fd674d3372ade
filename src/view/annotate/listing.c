#include "view/annotate/listing.h"

#include <inttypes.h>

#include "base/formats/text_table.h"
#include "base/text.h"

enum {
	HOTTEST_LINES = 5,
	TAB_COLUMNS = 4,
	LONGEST_SOURCE_LINE = 500, /* in bytes; a minified script is one line */
	BYTES_SHOWN = 8, /* a longer instruction pushes its text to the right */
};

/* A runtime's line without samples, from a source that could not be read. */
static bool is_only_a_number(const struct annotation *annotation,
			     const struct annotated_instruction *row)
{
	return annotation_is_by_line(annotation) && !row->amount.samples &&
	       row->line != PROFILE_NONE && !annotation->lines.items[row->line].text;
}

struct error *listing_rows_fill(struct listing_rows *rows, const struct annotation *annotation,
				bool with_source)
{
	const struct inlined_call *inlined = NULL;
	uint32_t line = PROFILE_NONE;

	rows->count = 0;
	with_source &= !annotation_is_by_line(annotation);
	for (uint32_t i = 0; i < annotation->instructions.count; i++) {
		const struct annotated_instruction *instruction =
			&annotation->instructions.items[i];
		bool other_call = instruction->inlined != inlined;

		if (is_only_a_number(annotation, instruction))
			continue;
		if (with_source && other_call && instruction->inlined)
			TRY_ALLOC(vector_push(rows, (struct listing_row){ LISTING_INLINED, i }));
		if (with_source && instruction->line != PROFILE_NONE &&
		    (other_call || instruction->line != line))
			TRY_ALLOC(vector_push(rows, (struct listing_row){ LISTING_SOURCE, i }));
		TRY_ALLOC(vector_push(rows, (struct listing_row){ LISTING_INSTRUCTION, i }));
		inlined = instruction->inlined;
		line = instruction->line;
	}
	return NULL;
}

static void write_source(const char *line, size_t tab_columns, struct output *text)
{
	for (const char *at = line; *at; at++) {
		bool continues_character = (*at & 0xc0) == 0x80;

		if (at - line >= LONGEST_SOURCE_LINE && !continues_character) {
			output_string(text, "...");
			return;
		}
		output_repeat(text, *at == '\t' ? ' ' : *at, *at == '\t' ? tab_columns : 1);
	}
}

void listing_write_source(const char *line, struct output *text)
{
	write_source(line + strspn(line, " \t"), 1, text);
}

static void write_line(const struct annotated_line *line, struct output *text)
{
	output_printf(text, "%s:%" PRIu32, text_base_name(line->file), line->number);
	if (!line->text)
		return;
	output_string(text, "  ");
	listing_write_source(line->text, text);
}

static void write_calls(const struct annotation *annotation, const struct inlined_call *innermost,
			struct output *text)
{
	for (const struct inlined_call *call = innermost; call; call = call->caller) {
		if (call == innermost)
			output_printf(text, "inlined %s",
				      annotation_short_name(annotation, call->function));
		if (call->caller)
			output_printf(text, ", in %s",
				      annotation_short_name(annotation, call->caller->function));
		if (call->file)
			output_printf(text, "%s at %s:%" PRIu32, call->caller ? "" : ", called",
				      text_base_name(call->file), call->line);
	}
}

static void write_bytes(const struct annotated_instruction *instruction, struct output *text)
{
	for (size_t i = 0; i < instruction->size; i++)
		output_printf(text, "%02x ", instruction->bytes[i]);
	output_repeat(text, ' ', 3 * (size_t)(BYTES_SHOWN - MIN(instruction->size, BYTES_SHOWN)));
}

static void write_instruction(const struct annotation *annotation,
			      const struct annotated_instruction *instruction, bool raw_bytes,
			      struct output *text)
{
	output_printf(text, "%c %6" PRIx64 ":", instruction->is_target ? '>' : ' ',
		      instruction->address);
	if (!instruction->mnemonic)
		return;
	output_string(text, "  ");
	if (raw_bytes)
		write_bytes(instruction, text);
	output_printf(text, *instruction->operands ? "%-7s %s" : "%s%s", instruction->mnemonic,
		      instruction->operands);
	if (instruction->has_target && !instruction->is_direct)
		output_printf(text, "  # 0x%" PRIx64, instruction->target_address);
	if (instruction->target_name)
		output_printf(text, " <%s%s>",
			      annotation_short_name(annotation, instruction->target_symbol),
			      instruction->target_name + strlen(instruction->target_symbol));
}

/* With its indentation, which in some languages is its meaning. */
static void write_whole_line(const struct annotation *annotation, uint32_t index,
			     struct output *text)
{
	if (index == PROFILE_NONE) {
		output_string(text, "(no line)");
		return;
	}
	const struct annotated_line *line = &annotation->lines.items[index];

	output_printf(text, "%5" PRIu32 "%s", line->number, line->text && *line->text ? "  " : "");
	write_source(line->text ?: "", TAB_COLUMNS, text);
}

void listing_write_row(const struct annotation *annotation, struct listing_row row, bool raw_bytes,
		       struct output *text)
{
	const struct annotated_instruction *instruction =
		&annotation->instructions.items[row.instruction];

	output_string(text, instruction->inlined ? "| " : "  ");
	if (annotation_is_by_line(annotation))
		write_whole_line(annotation, instruction->line, text);
	else if (row.kind == LISTING_INLINED)
		write_calls(annotation, instruction->inlined, text);
	else if (row.kind == LISTING_SOURCE)
		write_line(&annotation->lines.items[instruction->line], text);
	else
		write_instruction(annotation, instruction, raw_bytes, text);
}

/* Gives the last cell of the row. */
static struct output *add_amount(const struct annotation *annotation, struct amount amount,
				 struct text_table *table)
{
	if (amount.samples) {
		output_printf(text_table_cell(table), "%.2f%%",
			      percent_of(amount.weight, annotation->amount.weight));
		output_unsigned(text_table_cell(table), amount.samples, 0);
	} else {
		text_table_add(table, "");
		text_table_add(table, "");
	}
	return text_table_cell(table);
}

static int compare_lines(const void *left, const void *right)
{
	const struct annotated_line *a = left, *b = right;

	if (a->amount.weight != b->amount.weight)
		return COMPARE(b->amount.weight, a->amount.weight);
	return strcmp(a->file, b->file) ?: COMPARE(a->number, b->number);
}

struct error *annotation_print(const struct annotation *annotation,
			       const struct annotate_options *options, struct output *output)
{
	struct text_column columns[] = { { "Percent", 8 },
					 { "Samples" },
					 { "  Hottest lines", .left = true } };
	struct text_table table = TEXT_TABLE(columns);
	AUTO_VECTOR VECTOR(struct annotated_line) lines = { 0 };
	AUTO_VECTOR struct listing_rows rows = { 0 };

	TRY(listing_rows_fill(&rows, annotation, true));
	vector_for_each(line, &annotation->lines)
		if (line->amount.samples)
			TRY_ALLOC(vector_push(&lines, *line));
	vector_sort(&lines, compare_lines);
	output_line(output, "%s in %s: %" PRIu64 " samples, %.2f%% of %s",
		    annotation_short_name(annotation, annotation->name), annotation->object.path,
		    annotation->amount.samples,
		    percent_of(annotation->amount.weight, annotation->whole.weight),
		    annotation->has_waits ? "the time" : annotation->event);
	output_char(output, '\n');
	table.gap = 1;
	for (size_t i = 0; i < lines.count && i < HOTTEST_LINES; i++) {
		struct output *text = add_amount(annotation, lines.items[i].amount, &table);

		output_string(text, "  ");
		write_line(&lines.items[i], text);
	}
	if (lines.count) {
		text_table_print(&table, output);
		output_char(output, '\n');
	}
	columns[2].title = annotation_is_by_line(annotation) ? "  Source"
			   : annotation->has_code	     ? "  Code"
							     : "  Addresses (the code is missing)";
	vector_for_each(row, &rows) {
		struct amount amount = { 0 };

		if (row->kind == LISTING_INSTRUCTION)
			amount = annotation->instructions.items[row->instruction].amount;
		listing_write_row(annotation, *row, options->raw_bytes,
				  add_amount(annotation, amount, &table));
	}
	text_table_print(&table, output);
	return NULL;
}
