/* All that the page is told, but the stacks. web/data/profile.js has its type. */
#include <inttypes.h>
#include <stdio.h>

#include "base/formats/date.h"
#include "view/diff/amount.h"
#include "view/page/drawing.h"

/* Writes the groupings that the profile knows anything of, and marks them in `offered`. */
static void write_groupings(const struct drawing *drawing, bool *offered, struct json *json)
{
	enum sort_key chosen = drawing_grouping(drawing);

	json_string(json, "group_by", grouping_names[chosen]);
	json_begin_array(json, "groupings");
	for (enum sort_key grouping = SORT_NONE + 1; grouping < GROUPING_COUNT; grouping++) {
		offered[grouping] = grouping == chosen;
		vector_for_each(source, &drawing->sources)
			offered[grouping] |= key_is_known(grouping, &source->label);
		if (offered[grouping])
			json_string(json, NULL, grouping_names[grouping]);
	}
	json_end_array(json);
}

/* Each is [side, activity, task, process, image, comm, its name under each grouping...].
 * The comm of a merged source is -1. */
static struct error *write_sources(struct drawing *drawing, struct interner *texts,
				   struct json *json)
{
	bool offered[GROUPING_COUNT] = { 0 };

	write_groupings(drawing, offered, json);
	json_begin_array(json, "sources");
	vector_for_each(source, &drawing->sources) {
		json_begin_array(json, NULL);
		json_unsigned(json, NULL, source->side);
		json_unsigned(json, NULL, source->label.activity);
		json_signed(json, NULL, (int32_t)source->label.task);
		json_signed(json, NULL, (int32_t)source->label.process);
		json_signed(json, NULL, (int32_t)source->label.image);
		const char *comm = source->is_merged ? NULL : source->label.comm;
		uint32_t id = PROFILE_NONE;

		TRY_ALLOC(!comm || interner_add(texts, comm, strlen(comm), &id));
		json_signed(json, NULL, (int32_t)id);
		for (enum sort_key grouping = 0; grouping < GROUPING_COUNT; grouping++) {
			if (!offered[grouping])
				continue;
			const char *name = drawing_group_name(drawing, grouping, source);

			TRY_ALLOC(name && interner_add(texts, name, strlen(name), &id));
			json_unsigned(json, NULL, id);
		}
		json_end_array(json);
	}
	json_end_array(json);
	return NULL;
}

static void write_anchor(const struct drawing *drawing, uint64_t time, struct json *json)
{
	uint64_t time_of_day = wall_clock_time_of_day(drawing->options->clock, time);

	json_begin_array(json, NULL);
	json_unsigned(json, NULL, time - drawing->runs->profile->start_time);
	json_signed(json, NULL,
		    (int64_t)(time_of_day / NS_PER_MS) + 1000 * date_zone_offset(time_of_day));
	json_end_array(json);
}

/* The local time at the start, and after each step of the clock. */
static void write_clock(const struct drawing *drawing, struct json *json)
{
	const struct wall_clock *clock = drawing->options->clock;
	const struct profile *profile = drawing->runs->profile;

	json_begin_array(json, "clock");
	if (clock && clock->anchors.count) {
		write_anchor(drawing, profile->start_time, json);
		vector_for_each(anchor, &clock->anchors)
			if (anchor->time > profile->start_time && anchor->time <= profile->end_time)
				write_anchor(drawing, anchor->time, json);
	}
	json_end_array(json);
}

/* As text, since a script's numbers are too short for it. */
static void write_timestamp(struct json *json, const char *key, uint64_t time)
{
	char text[24];

	snprintf(text, sizeof(text), "%" PRIu64, time);
	json_string(json, key, text);
}

static void write_times(const struct drawing *drawing, struct json *json)
{
	const struct profile *profile = drawing->runs->profile;
	uint32_t last_slice = 0;
	bool known = !drawing->options->diff;

	vector_for_each(label, &profile->labels)
		if (known && label->slice != PROFILE_NONE)
			last_slice = MAX(last_slice, label->slice);
	write_timestamp(json, "start", known ? profile->start_time : 0);
	json_unsigned(json, "duration", known ? profile->end_time - profile->start_time : 0);
	json_unsigned(json, "slice_duration",
		      profile->slice_duration << drawing->limits.slice_shift);
	json_unsigned(json, "slice_count", (last_slice >> drawing->limits.slice_shift) + 1);
}

static void write_command(const struct drawing *drawing, struct json *json)
{
	const struct page_command *command = drawing->options->command;
	bool names_event = drawing->runs->has_other_events && !drawing->options->diff;

	if (!command) {
		json_null(json, "command");
		return;
	}
	json_begin_object(json, "command");
	json_begin_array(json, "files");
	for (size_t side = 0; side < drawing->run_count; side++)
		json_string(json, NULL, command->files[side]);
	json_end_array(json);
	json_bool(json, "is_file_removed", command->is_file_removed);
	json_begin_object(json, "flags");
	vector_for_each(flag, &command->flags)
		if (!names_event || strcmp(flag->name, "event") != 0)
			json_string(json, flag->name, flag->value);
	if (names_event)
		json_string(json, "event", drawing_event(drawing)->name);
	json_end_object(json);
	json_begin_array(json, "times");
	vector_for_each(span, &command->times) {
		json_begin_array(json, NULL);
		write_timestamp(json, NULL, span->first);
		write_timestamp(json, NULL, span->last);
		json_end_array(json);
	}
	json_end_array(json);
	json_end_object(json);
}

static struct error *write_notes(const struct drawing *drawing, struct json *json)
{
	CLEANUP(notices_deinit) struct notices notes = { 0 };

	TRY(notes_gather(drawing, &notes));
	json_begin_array(json, "notes");
	vector_for_each(note, &notes.list) {
		json_begin_object(json, NULL);
		json_string(json, "text", note->message);
		json_string(json, "remedy", note->remedy);
		json_end_object(json);
	}
	json_end_array(json);
	return NULL;
}

struct error *description_write(struct drawing *drawing, struct output *output)
{
	CLEANUP(interner_deinit) struct interner texts = { 0 };
	struct json json = { .output = output };

	json_begin_object(&json, NULL);
	json_string(&json, "title", drawing->options->title);
	json_string(&json, "event", drawing_event(drawing)->name);
	json_string(&json, "unit", unit_names[drawing_event(drawing)->unit]);
	json_bool(&json, "diff", drawing->options->diff);
	json_bool(&json, "children",
		  drawing->options->diff && drawing->options->diff->options.children);
	json_unsigned(&json, "noise_deviations", DIFF_NOISE_DEVIATIONS);
	write_times(drawing, &json);
	write_clock(drawing, &json);
	write_command(drawing, &json);
	TRY(functions_write(drawing, &texts, &json));
	TRY(write_sources(drawing, &texts, &json));
	TRY(lanes_write(drawing, &json));
	TRY(stalls_write(drawing, &json));
	TRY(write_notes(drawing, &json));
	json_begin_array(&json, "texts");
	vector_for_each(text, &texts.keys)
		json_string(&json, NULL, text->bytes);
	json_end_array(&json);
	json_end_object(&json);
	return output_flush(output);
}
