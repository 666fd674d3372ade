/* An annotation in the layout of `perf annotate --stdio`. */
#include <inttypes.h>
#include <stdio.h>

#include "base/text.h"
#include "view/annotate/listing.h"

#define MARGIN "         :"

static struct error *print_heading(const struct annotation *annotation, bool counts,
				   struct output *output)
{
	CLEANUP(output_deinit) struct output line = OUTPUT_TO_MEMORY;
	const struct annotated_instruction *first = annotation->instructions.items;

	output_printf(&line, " %s |\tSource code & Disassembly of ",
		      counts ? "Samples" : "Percent");
	output_line(&line, "%s for %s (%" PRIu64 " samples, percent: local period)",
		    annotation->object.name, annotation->event, annotation->amount.samples);
	TRY(output_flush(&line));
	output_bytes(output, line.bytes, line.size);
	output_repeat(output, '-', line.size + 4);
	/* The numbers are those of the lines in objdump's output, which perf passes on. */
	output_string(output, "\n" MARGIN "\n" MARGIN "\n" MARGIN "\n");
	output_string(output, MARGIN " 3    Disassembly of section .text:\n" MARGIN "\n");
	output_line(output, MARGIN " 5    %016" PRIx64 " <%s>:",
		    annotation->instructions.count ? first->address : 0, annotation->name);
	return NULL;
}

static void write_instruction(const struct annotated_instruction *instruction, bool raw_bytes,
			      struct output *text)
{
	for (size_t i = 0; raw_bytes && i < instruction->size; i++)
		output_printf(text, "%02x ", instruction->bytes[i]);
	output_printf(text, *instruction->operands ? "%-6s " : "%s", instruction->mnemonic);
	if (instruction->is_direct && text_starts_with(instruction->operands, "0x"))
		output_string(text, instruction->operands + 2);
	else
		output_string(text, instruction->operands);
	if (instruction->has_target && !instruction->is_direct)
		output_printf(text, "        # %" PRIx64, instruction->target_address);
	if (instruction->target_name)
		output_printf(text, " <%s>", instruction->target_name);
}

static void write_row(const struct annotation *annotation, struct listing_row row,
		      const struct annotate_options *options, bool counts, struct output *text)
{
	const struct annotated_instruction *instruction =
		&annotation->instructions.items[row.instruction];
	int address_width =
		snprintf(NULL, 0, "%" PRIx64, vector_last(&annotation->instructions)->address);

	if (row.kind == LISTING_INLINED) {
		output_printf(text, MARGIN " %-4" PRIu32 " %s():", instruction->inlined->line,
			      instruction->inlined->function);
	} else if (row.kind == LISTING_SOURCE) {
		const struct annotated_line *line = &annotation->lines.items[instruction->line];

		output_printf(text, MARGIN " %-4" PRIu32 " ", line->number);
		listing_write_source(line->text ?: text_base_name(line->file), text);
	} else {
		if (counts)
			output_unsigned(text, instruction->amount.samples, 8);
		else
			output_hundredths(
				text,
				percent_of(instruction->amount.weight, annotation->amount.weight),
				8);
		output_printf(text, " :   %*" PRIx64 ":   ", address_width, instruction->address);
		if (instruction->mnemonic)
			write_instruction(instruction, options->raw_bytes, text);
	}
}

struct error *annotation_print_as_perf(const struct annotation *annotation,
				       const struct annotate_options *options, bool counts,
				       struct output *output)
{
	CLEANUP(output_deinit) struct output text = OUTPUT_TO_MEMORY;
	AUTO_VECTOR struct listing_rows rows = { 0 };

	TRY(listing_rows_fill(&rows, annotation, true));
	TRY(print_heading(annotation, counts, output));
	vector_for_each(row, &rows) {
		text.size = 0;
		write_row(annotation, *row, options, counts, &text);
		TRY_ALLOC(output_text(&text));
		output_line(output, "%s", text.bytes);
	}
	return NULL;
}
