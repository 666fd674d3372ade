#include <inttypes.h>

#include "base/formats/date.h"
#include "base/formats/text_table.h"
#include "base/text.h"
#include "format/parts/thinned.h"
#include "format/pieces/span.h"
#include "view/info/coverage.h"
#include "view/info/info.h"

enum {
	COUNT_WIDTH = 12,
	EXECS_SHOWN = 10,
};

/* Gives where to write the value. */
static struct output *add_label(struct text_table *table, const char *label)
{
	text_table_add(table, label);
	return text_table_cell(table);
}

static void add_text(struct text_table *table, const char *label, const char *text)
{
	if (text)
		output_string(add_label(table, label), text);
}

static const char *state_of(const struct recording *recording)
{
	if (recording->form.unfinished)
		return "unfinished";
	if (recording->form.cut)
		return "cut short";
	vector_for_each(piece, &recording->pieces)
		if (piece->unfinished)
			return "with an unfinished piece";
	return "complete";
}

static void add_form(const struct recording *recording, struct text_table *table)
{
	const struct recording_form *form = &recording->form;
	const char *state = state_of(recording);

	output_printf(add_label(table, "Form"), "%s, version %u, %s-endian%s, %" PRIu64 " bytes",
		      info_form_name(form->kind), form->version,
		      form->big_endian ? "big" : "little", form->compressed ? ", compressed" : "",
		      form->size);
	output_printf(add_label(table, "State"), "%s%s%s", state,
		      form->damaged_places || form->damaged_features.count ? ", damaged" : "",
		      form->has_hardware_trace ? ", with a hardware trace that was skipped" : "");
}

static void add_header(const struct recording_header *header, struct text_table *table)
{
	struct output *command = NULL;

	add_text(table, "Host", header->hostname);
	add_text(table, "Kernel", header->kernel_release);
	add_text(table, "Machine", header->machine);
	add_text(table, "Processor", header->cpu_description);
	if (header->cpus_available)
		output_printf(add_label(table, "CPUs"), "%" PRIu32 " online of %" PRIu32,
			      header->cpus_online, header->cpus_available);
	add_text(table, header->from_simpleperf ? "simpleperf" : "Recorder", header->tool_version);
	for (size_t i = 0; i < header->command_line.count; i++) {
		command = command ?: add_label(table, "Command");
		output_printf(command, "%s%s", i ? " " : "", header->command_line.items[i]);
	}
	output_printf(add_label(table, "Build ids"), "%zu in the header", header->build_ids.count);
}

static void print_facts(const struct info *info, struct output *output)
{
	const struct recording *recording = info->analysis->recording;
	const struct recording_totals *totals = &recording->totals;
	struct text_column columns[] = { { .width = 10, .left = true }, { .left = true } };
	struct text_table table = TEXT_TABLE(columns);

	add_form(recording, &table);
	add_header(&recording->header, &table);
	if (recording->header.clock.anchors.count)
		output_printf(add_label(&table, "Covers"), "%s to %s",
			      date_to_text(recording_day_span(recording).since).text,
			      date_to_text(recording_day_span(recording).until).text);
	struct output *samples = add_label(&table, "Samples");

	output_unsigned(samples, recording->has_chosen_span ? info->samples : totals->samples, 0);
	if (recording->has_chosen_span)
		output_string(samples, " in the chosen span");
	else if (!recording->has_timestamps)
		output_string(samples, ", without timestamps");
	else if (totals->samples)
		output_printf(
			samples, " in %s",
			text_duration(totals->last_sample_time - totals->first_sample_time).text);
	output_printf(add_label(&table, "Losses"),
		      "%" PRIu64 " lost, %" PRIu64 " throttles, %" PRIu64 " malformed, %" PRIu64
		      " of unknown type",
		      totals->lost, totals->throttles, totals->malformed, totals->unknown);
	uint64_t thinned = recording_thinned_samples(recording);

	if (thinned)
		output_printf(add_label(&table, "Thinned"),
			      "%" PRIu64 " samples were left out, and others carry their weight",
			      thinned);
	text_table_print(&table, output);
}

static void write_event(const struct schema *schema, const struct event *event, struct output *text)
{
	output_printf(text,
		      attr_has(&event->attr, ATTR_FREQ) ? "%s, at %" PRIu64 " Hz"
							: "%s, every %" PRIu64,
		      event->name, event->attr.sample_period);
	if (event->leader != event->index)
		output_printf(text, ", in the group of %s",
			      schema->events.items[event->leader]->name);
	output_string(text, ", with");
	for (unsigned bit = 0; info_field_name(bit); bit++)
		if (event->attr.sample_type >> bit & 1)
			output_printf(text, " %s", info_field_name(bit));
}

static void print_counts(const struct info *info, struct output *output)
{
	const struct recording *recording = info->analysis->recording;
	const struct exec_counts *execs = &info->analysis->execs;
	struct text_column columns[] = { { .width = COUNT_WIDTH }, { .left = true } };
	struct text_table table = TEXT_TABLE(columns);

	output_string(output, "\nSamples by event\n");
	vector_for_each(event, &recording->schema.events) {
		output_unsigned(text_table_cell(&table),
				info->events.items[(*event)->index].samples, 0);
		write_event(&recording->schema, *event, text_table_cell(&table));
	}
	text_table_print(&table, output);
	output_string(output, "\nRecords\n");
	vector_for_each(each, &recording->form.records) {
		output_unsigned(text_table_cell(&table), each->count, 0);
		if (record_type_name(each->type))
			text_table_add(&table, record_type_name(each->type));
		else
			output_printf(text_table_cell(&table), "unknown type %" PRIu32, each->type);
	}
	text_table_print(&table, output);
	output_printf(output,
		      "\nExecs: %" PRIu64 " flagged, %" PRIu64 " inferred, %" PRIu64 " in doubt\n",
		      execs->flagged, execs->inferred, execs->doubtful);
	for (size_t i = 0; i < MIN(info->execs.count, EXECS_SHOWN); i++) {
		const struct image *image = info->execs.items[i];

		output_signed(text_table_cell(&table), image->process->pid, 0);
		output_printf(text_table_cell(&table), "%-8s  %s",
			      image->origin == IMAGE_EXEC_FLAGGED ? "flagged" : "inferred",
			      image->name ?: "[unknown]");
	}
	if (info->execs.count > EXECS_SHOWN)
		output_printf(add_label(&table, ""),
			      "and %zu more: see --json, or `perfline tasks`",
			      info->execs.count - EXECS_SHOWN);
	text_table_print(&table, output);
}

static void print_skipped(const struct recording_form *form, struct output *output)
{
	if (form->damaged_places || form->damaged_features.count || form->unknown_features.count)
		output_string(output, "\nSkipped\n");
	vector_for_each(damage, &form->damage) {
		output_printf(output, "  %" PRIu64 " damaged bytes at offset %" PRIu64,
			      damage->size, damage->offset);
		if (damage->file)
			output_printf(output, " of %s", damage->file);
		output_char(output, '\n');
	}
	if (form->damaged_places > form->damage.count)
		output_printf(output, "  damage in %" PRIu64 " more places\n",
			      form->damaged_places - form->damage.count);
	vector_for_each(id, &form->damaged_features)
		output_printf(output, "  damaged feature %" PRIu32 "\n", *id);
	vector_for_each(id, &form->unknown_features)
		output_printf(output, "  unknown feature %" PRIu32 "\n", *id);
}

void info_print(const struct info *info, struct output *output)
{
	const struct recording *recording = info->analysis->recording;

	print_facts(info, output);
	coverage_print(recording, output);
	print_counts(info, output);
	print_skipped(&recording->form, output);
}
