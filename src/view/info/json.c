#include "base/formats/json.h"

#include <inttypes.h>
#include <stdio.h>

#include "format/parts/thinned.h"
#include "view/info/coverage.h"
#include "view/info/info.h"

static void write_form(struct json *json, const struct recording_form *form)
{
	json_string(json, "form", info_form_name(form->kind));
	json_unsigned(json, "format_version", form->version);
	json_string(json, "byte_order", form->big_endian ? "big" : "little");
	json_bool(json, "compressed", form->compressed);
	json_unsigned(json, "size", form->size);
	json_bool(json, "hardware_trace", form->has_hardware_trace);
}

static void write_header(struct json *json, const struct recording_header *header)
{
	json_begin_object(json, "header");
	json_string(json, "hostname", header->hostname);
	json_string(json, "kernel_release", header->kernel_release);
	json_string(json, "machine", header->machine);
	json_string(json, "cpu_description", header->cpu_description);
	json_if_known(json, "cpus_online", header->cpus_online, header->cpus_available);
	json_if_known(json, "cpus_available", header->cpus_available, header->cpus_available);
	json_string(json, "recorder_version", header->tool_version);
	json_begin_array(json, "command_line");
	vector_for_each(word, &header->command_line)
		json_string(json, NULL, *word);
	json_end_array(json);
	json_begin_array(json, "build_ids");
	vector_for_each(entry, &header->build_ids) {
		json_begin_object(json, NULL);
		json_string(json, "path", entry->path);
		json_string(json, "build_id", build_id_to_text(&entry->id).text);
		json_end_object(json);
	}
	json_end_array(json);
	json_end_object(json);
}

static void write_event(struct json *json, const struct event *event, const struct event_sum *sum)
{
	bool by_frequency = attr_has(&event->attr, ATTR_FREQ);

	json_begin_object(json, NULL);
	json_string(json, "name", event->name);
	json_unsigned(json, "type", event->attr.type);
	json_address(json, "config", event->attr.config);
	json_if_known(json, "frequency", event->attr.sample_period, by_frequency);
	json_if_known(json, "period", event->attr.sample_period, !by_frequency);
	json_unsigned(json, "group_leader", event->leader);
	json_begin_array(json, "fields");
	for (unsigned bit = 0; info_field_name(bit); bit++)
		if (event->attr.sample_type >> bit & 1)
			json_string(json, NULL, info_field_name(bit));
	json_end_array(json);
	json_unsigned(json, "samples", sum->samples);
	json_unsigned(json, "total_period", sum->period);
	json_end_object(json);
}

static void write_totals(struct json *json, const struct info *info)
{
	const struct recording *recording = info->analysis->recording;
	const struct recording_totals *totals = &recording->totals;
	bool timed = recording->has_timestamps && totals->samples;

	json_unsigned(json, "samples",
		      recording->has_chosen_span ? info->samples : totals->samples);
	json_if_known(json, "first_sample_time", totals->first_sample_time, timed);
	json_if_known(json, "last_sample_time", totals->last_sample_time, timed);
	json_unsigned(json, "lost_samples", totals->lost);
	json_unsigned(json, "throttles", totals->throttles);
	json_unsigned(json, "thinned_samples", recording_thinned_samples(recording));
	json_unsigned(json, "unknown_records", totals->unknown);
	json_begin_object(json, "records");
	vector_for_each(each, &recording->form.records) {
		char unknown[sizeof("UNKNOWN_4294967295")];

		snprintf(unknown, sizeof(unknown), "UNKNOWN_%" PRIu32, each->type);
		json_unsigned(json, record_type_name(each->type) ?: unknown, each->count);
	}
	json_end_object(json);
}

static void write_execs(struct json *json, const struct info *info)
{
	json_begin_object(json, "execs");
	json_unsigned(json, "flagged", info->analysis->execs.flagged);
	json_unsigned(json, "inferred", info->analysis->execs.inferred);
	json_unsigned(json, "doubtful", info->analysis->execs.doubtful);
	json_begin_array(json, "images");
	vector_for_each(each, &info->execs) {
		const struct image *image = *each;

		json_begin_object(json, NULL);
		json_signed(json, "pid", image->process->pid);
		json_string(json, "name", image->name);
		json_string(json, "origin",
			    image->origin == IMAGE_EXEC_FLAGGED ? "exec_flagged" : "exec_inferred");
		json_if_known(json, "start_time", image->start,
			      info->analysis->recording->has_timestamps);
		json_end_object(json);
	}
	json_end_array(json);
	json_end_object(json);
}

static void write_numbers(struct json *json, const char *key, const uint32_t *numbers, size_t count)
{
	json_begin_array(json, key);
	for (size_t i = 0; i < count; i++)
		json_unsigned(json, NULL, numbers[i]);
	json_end_array(json);
}

static void write_damage(struct json *json, const struct recording *recording)
{
	const struct recording_form *form = &recording->form;

	json_begin_object(json, "damage");
	json_bool(json, "unfinished", form->unfinished);
	json_bool(json, "cut", form->cut);
	json_unsigned(json, "malformed_records", recording->totals.malformed);
	json_unsigned(json, "skipped_bytes", form->damaged_bytes);
	json_begin_array(json, "places");
	vector_for_each(damage, &form->damage) {
		json_begin_object(json, NULL);
		json_string(json, "file", damage->file);
		json_unsigned(json, "offset", damage->offset);
		json_unsigned(json, "size", damage->size);
		json_end_object(json);
	}
	json_end_array(json);
	write_numbers(json, "features", form->damaged_features.items, form->damaged_features.count);
	json_end_object(json);
}

void info_print_json(const struct info *info, struct output *output)
{
	const struct recording *recording = info->analysis->recording;
	const struct recording_form *form = &recording->form;
	struct json json = { .output = output };

	json_begin_object(&json, NULL);
	write_form(&json, form);
	write_header(&json, &recording->header);
	json_begin_array(&json, "events");
	for (size_t i = 0; i < info->events.count; i++)
		write_event(&json, recording->schema.events.items[i], &info->events.items[i]);
	json_end_array(&json);
	write_totals(&json, info);
	coverage_write_json(recording, &json);
	write_numbers(&json, "unknown_features", form->unknown_features.items,
		      form->unknown_features.count);
	write_execs(&json, info);
	write_damage(&json, recording);
	json_end_document(&json);
}
