#include "view/common/branch.h"
#include "view/script/printer.h"

static struct error *print_end(struct printer *printer, const struct resolved_sample *resolved,
			       uint64_t address, uint32_t fields)
{
	struct stack_address at = address_in_any_space(resolved, address);
	struct output *text = printer->text;

	if (fields & FIELD_BRSTACKSYM) {
		TRY(location_texts_print(printer->locations, resolved, &at, 1, LOCATION_SYMBOL,
					 FIELD_SYM | FIELD_SYMOFF, text));
	} else {
		output_string(text, "0x");
		output_hex(text,
			   fields & FIELD_BRSTACK ? address
						  : address_location(resolved, &at).offset,
			   0);
	}
	if (fields & FIELD_DSO)
		TRY(location_texts_print(printer->locations, resolved, &at, 1, LOCATION_FILE, 0,
					 text));
	output_char(text, '/');
	return NULL;
}

static void print_flags(struct output *text, struct branch_flags flags)
{
	if (flags.predicted)
		output_string(text, "P/");
	else
		output_string(text, flags.mispredicted ? "M/" : "-/");
	output_string(text, flags.in_transaction ? "X/" : "-/");
	output_string(text, flags.aborted ? "A/" : "-/");
	output_unsigned(text, flags.cycles, 0);
	output_char(text, '/');
	output_string(text, flags.type);
	output_char(text, ' ');
}

struct error *print_branches(struct printer *printer, const struct resolved_sample *resolved,
			     uint32_t fields)
{
	const struct sample *sample = resolved->sample;

	/* Of several forms, perf prints only the first. */
	if (fields & FIELD_BRSTACK)
		fields &= ~(uint32_t)FIELD_BRSTACKSYM;
	for (uint32_t i = 0; i < sample->branch_count; i++) {
		const struct branch *branch = &sample->branches[i];

		if (!(fields & FIELD_BRSTACKSYM))
			output_char(printer->text, ' ');
		TRY(print_end(printer, resolved, branch->from, fields));
		TRY(print_end(printer, resolved, branch->to, fields));
		print_flags(printer->text, branch_flags(branch));
	}
	return NULL;
}
