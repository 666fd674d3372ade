#include <stdio.h>

#include "base/text.h"
#include "view/common/branch.h"
#include "view/script/printer.h"

enum {
	SOFTWARE_PAGE_FAULTS = 2,
	SOFTWARE_PAGE_FAULTS_MINOR = 5,
	SOFTWARE_PAGE_FAULTS_MAJOR = 6,
	PERIOD_WIDTH = 10,
	NUMBER_WIDTH = 16,
};

static void print_start(struct printer *printer, const struct resolved_sample *resolved,
			const struct raw_record *raw, uint32_t fields)
{
	const struct sample *sample = resolved->sample;
	const char *name = resolved->moment.name;
	struct output *text = printer->text;
	char placeholder[16];

	if (!name) {
		snprintf(placeholder, sizeof(placeholder), ":%d", sample->origin.tid);
		name = placeholder;
	}
	print_origin(printer, &sample->origin, name, raw);
	if (fields & FIELD_PERIOD) {
		output_unsigned(text, sample->period, PERIOD_WIDTH);
		output_char(text, ' ');
	}
	if (fields & FIELD_EVENT) {
		output_escaped_padded(text, sample->origin.event->name,
				      printer->script->event_name_width);
		output_string(text, ": ");
	}
}

/* As in perf, the limit holds apart for the recorded frames and for the unwound ones. */
static struct error *print_stack(struct printer *printer, struct resolved_sample *resolved,
				 uint32_t fields)
{
	size_t limit = (size_t)MIN(printer->script->options->max_stack, PROFILE_DEPTH_MAX);
	const struct stack_address *addresses;
	size_t recorded = 0, unwound;

	TRY(resolver_stack(printer->resolver, resolved, 0));
	output_char(printer->text, '\n');
	if (!resolved->depth)
		return NULL;
	addresses = resolved->addresses;
	if (resolved->depth <= limit)
		return location_texts_print(printer->locations, resolved, addresses,
					    resolved->depth, LOCATION_FRAME, fields, printer->text);
	while (recorded < resolved->depth && !addresses[recorded].unwound)
		recorded++;
	unwound = resolved->depth - recorded;
	printer->counts.cut_stacks += recorded > limit || unwound > limit;
	TRY(location_texts_print(printer->locations, resolved, addresses, MIN(recorded, limit),
				 LOCATION_FRAME, fields, printer->text));
	return location_texts_print(printer->locations, resolved, addresses + recorded,
				    MIN(unwound, limit), LOCATION_FRAME, fields, printer->text);
}

static struct error *print_code(struct printer *printer, struct resolved_sample *resolved,
				const struct event_layout *layout)
{
	if (!(layout->fields & FIELD_IP))
		return NULL;
	if (layout->shows_stack)
		return print_stack(printer, resolved, layout->fields);
	output_char(printer->text, ' ');
	output_hex(printer->text, resolved->sample->ip, NUMBER_WIDTH);
	return location_texts_print(printer->locations, resolved, &resolved->leaf, 1,
				    LOCATION_SUFFIX, layout->fields, printer->text);
}

static bool address_has_name(const struct event *event)
{
	uint64_t config = event->attr.config;

	if (event->attr.type != WIRE_TYPE_SOFTWARE)
		return event_traces_branches(event);
	return config == SOFTWARE_PAGE_FAULTS || config == SOFTWARE_PAGE_FAULTS_MINOR ||
	       config == SOFTWARE_PAGE_FAULTS_MAJOR;
}

static struct error *print_address(struct printer *printer, const struct resolved_sample *resolved,
				   uint32_t fields)
{
	const struct sample *sample = resolved->sample;
	struct stack_address at = address_in_any_space(resolved, sample->address);

	output_hex(printer->text, sample->address, NUMBER_WIDTH);
	if (!address_has_name(sample->origin.event))
		return NULL;
	return location_texts_print(printer->locations, resolved, &at, 1, LOCATION_SUFFIX,
				    fields & ~(uint32_t)FIELD_SRCLINE, printer->text);
}

static struct error *print_traced_branch(struct printer *printer, struct resolved_sample *resolved,
					 const struct event_layout *layout)
{
	TRY(print_code(printer, resolved, layout));
	if (!(layout->fields & FIELD_ADDR))
		return NULL;
	output_string(printer->text, " => ");
	return print_address(printer, resolved, layout->fields);
}

static struct error *print_payload(struct printer *printer, struct resolved_sample *resolved,
				   const struct raw_record *raw, const struct event_layout *layout)
{
	const struct script *script = printer->script;
	const struct sample *sample = resolved->sample;
	enum architecture architecture = script->analysis->recording->header.architecture;
	uint32_t fields = layout->fields;

	if (fields & FIELD_TRACE)
		tracepoints_print(script->tracepoints, sample, printer->text);
	if (fields & FIELD_ADDR)
		TRY(print_address(printer, resolved, fields));
	if (fields & FIELD_WEIGHT)
		output_unsigned(printer->text, sample->weight, NUMBER_WIDTH);
	TRY(print_code(printer, resolved, layout));
	if (fields & FIELD_IREGS)
		print_registers(printer->text, sample_interrupt_registers(sample, raw),
				architecture);
	if (fields & FIELD_UREGS)
		print_registers(printer->text, sample_user_registers(sample), architecture);
	if (fields & (FIELD_BRSTACK | FIELD_BRSTACKSYM | FIELD_BRSTACKOFF))
		TRY(print_branches(printer, resolved, fields));
	return NULL;
}

struct error *print_sample(struct printer *printer, const struct raw_record *raw)
{
	const struct script *script = printer->script;
	const struct event_layout *layout;
	struct resolved_sample resolved;
	struct sample sample;
	bool passes;

	if (!sample_decode(&script->analysis->recording->schema, raw, &sample))
		return NULL;
	layout = layout_of(printer, &sample.origin);
	resolver_sample(printer->resolver, &sample, &resolved);
	TRY(selection_try_sample(&script->selection, printer->resolver, &resolved, &passes));
	if (!layout->fields || !passes)
		return NULL;
	printer->counts.samples++;
	print_start(printer, &resolved, raw, layout->fields);
	if (event_traces_branches(sample.origin.event))
		TRY(print_traced_branch(printer, &resolved, layout));
	else
		TRY(print_payload(printer, &resolved, raw, layout));
	output_char(printer->text, '\n');
	return NULL;
}
