#include <inttypes.h>

#include "base/text.h"
#include "view/info/info.h"

enum {
	LABEL_WIDTH = 12,
	COUNT_WIDTH = 12,
	EXECS_SHOWN = 10,
};

static void print_label(struct output *output, const char *label)
{
	output_printf(output, "%-*s", LABEL_WIDTH, label);
}

static void print_text(struct output *output, const char *label, const char *text)
{
	if (!text)
		return;
	print_label(output, label);
	output_escaped(output, text);
	output_char(output, '\n');
}

static void print_form(const struct recording *recording, struct output *output)
{
	const struct recording_form *form = &recording->form;

	print_label(output, "Form");
	output_printf(output, "%s, version %u, %s-endian%s, %" PRIu64 " bytes\n",
		      info_form_name(form->kind), form->version,
		      form->big_endian ? "big" : "little", form->compressed ? ", compressed" : "",
		      form->size);
	print_label(output, "State");
	output_string(output, form->unfinished ? "unfinished"
			      : form->cut      ? "cut short"
					       : "complete");
	if (form->damaged_places || form->damaged_features.count)
		output_string(output, ", damaged");
	if (form->has_hardware_trace)
		output_string(output, ", with a hardware trace that was skipped");
	output_char(output, '\n');
}

static void print_header(const struct recording_header *header, struct output *output)
{
	print_text(output, "Host", header->hostname);
	print_text(output, "Kernel", header->kernel_release);
	print_text(output, "Machine", header->machine);
	print_text(output, "Processor", header->cpu_description);
	if (header->cpus_available) {
		print_label(output, "CPUs");
		output_printf(output, "%" PRIu32 " online of %" PRIu32 "\n", header->cpus_online,
			      header->cpus_available);
	}
	print_text(output, header->from_simpleperf ? "simpleperf" : "Recorder",
		   header->tool_version);
	for (size_t i = 0; i < header->command_line.count; i++) {
		if (!i)
			print_label(output, "Command");
		output_escaped(output, header->command_line.items[i]);
		output_char(output, i + 1 < header->command_line.count ? ' ' : '\n');
	}
	print_label(output, "Build ids");
	output_printf(output, "%zu in the header\n", header->build_ids.count);
}

static void print_totals(const struct recording *recording, struct output *output)
{
	const struct recording_totals *totals = &recording->totals;

	print_label(output, "Samples");
	output_unsigned(output, totals->samples, 0);
	if (!recording->has_timestamps)
		output_string(output, ", without timestamps");
	else if (totals->samples)
		output_printf(
			output, " in %s",
			text_duration(totals->last_sample_time - totals->first_sample_time).text);
	output_char(output, '\n');
	print_label(output, "Losses");
	output_printf(output,
		      "%" PRIu64 " lost, %" PRIu64 " throttles, %" PRIu64 " malformed, %" PRIu64
		      " of unknown type\n",
		      totals->lost, totals->throttles, totals->malformed, totals->unknown);
}

static void print_event(const struct info *info, const struct event *event, struct output *output)
{
	const struct schema *schema = &info->analysis->recording->schema;

	output_unsigned(output, info->events.items[event->index].samples, COUNT_WIDTH);
	output_string(output, "  ");
	output_escaped(output, event->name);
	output_printf(output,
		      attr_has(&event->attr, ATTR_FREQ) ? ", at %" PRIu64 " Hz"
							: ", every %" PRIu64,
		      event->attr.sample_period);
	if (event->leader != event->index) {
		output_string(output, ", in the group of ");
		output_escaped(output, schema->events.items[event->leader]->name);
	}
	output_string(output, ", with");
	for (unsigned bit = 0; info_field_name(bit); bit++)
		if (event->attr.sample_type >> bit & 1)
			output_printf(output, " %s", info_field_name(bit));
	output_char(output, '\n');
}

static void print_records(const struct recording_form *form, struct output *output)
{
	output_string(output, "\nRecords\n");
	vector_for_each(each, &form->records) {
		output_unsigned(output, each->count, COUNT_WIDTH);
		if (record_type_name(each->type))
			output_printf(output, "  %s\n", record_type_name(each->type));
		else
			output_printf(output, "  unknown type %" PRIu32 "\n", each->type);
	}
}

static void print_execs(const struct info *info, struct output *output)
{
	const struct exec_counts *counts = &info->analysis->execs;

	output_printf(output,
		      "\nExecs: %" PRIu64 " flagged, %" PRIu64 " inferred, %" PRIu64 " in doubt\n",
		      counts->flagged, counts->inferred, counts->doubtful);
	for (size_t i = 0; i < MIN(info->execs.count, EXECS_SHOWN); i++) {
		const struct image *image = info->execs.items[i];

		output_signed(output, image->process->pid, COUNT_WIDTH);
		output_printf(output, "  %-8s  ",
			      image->origin == IMAGE_EXEC_FLAGGED ? "flagged" : "inferred");
		output_escaped(output, image->name ? image->name : "[unknown]");
		output_char(output, '\n');
	}
	if (info->execs.count > EXECS_SHOWN)
		output_printf(output, "%*s  and %zu more: see --json, or `perfline tasks`\n",
			      COUNT_WIDTH, "", info->execs.count - EXECS_SHOWN);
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

	print_form(recording, output);
	print_header(&recording->header, output);
	print_totals(recording, output);
	output_string(output, "\nSamples by event\n");
	vector_for_each(event, &recording->schema.events)
		print_event(info, *event, output);
	print_records(&recording->form, output);
	print_execs(info, output);
	print_skipped(&recording->form, output);
}
