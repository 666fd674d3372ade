/* A marker for each stall. */
#include "view/export/firefox/firefox.h"

enum {
	PHASE_INTERVAL = 1
};

struct stall_marker {
	const struct profile_sample *sample; /* a filter on time may have cut it from the wait */
	const struct wait *wait;
};

struct stall_markers {
	struct stall_marker *items;
	size_t count;
	size_t capacity;
};

void firefox_write_marker_schema(const struct export_job *job, struct json *json)
{
	static const char *const fields[][2] = { { "kind", "Kind" },
						 { "site", "Call site" },
						 { "waker", "Waker" },
						 { "wakerStack", "Waker's stack" } };

	json_begin_array(json, "markerSchema");
	if (firefox_has_stalls(job)) {
		json_begin_object(json, NULL);
		json_string(json, "name", FIREFOX_STALL);
		firefox_constant_column(json, "display",
					"\"marker-chart\",\"marker-table\",\"timeline-overview\"",
					1);
		json_string(json, "chartLabel", "{marker.data.site}");
		json_string(
			json, "tableLabel",
			"{marker.data.kind} in {marker.data.site}, ended by {marker.data.waker}");
		json_begin_array(json, "fields");
		for (size_t i = 0; i < ARRAY_SIZE(fields); i++) {
			json_begin_object(json, NULL);
			json_string(json, "key", fields[i][0]);
			json_string(json, "label", fields[i][1]);
			json_string(json, "format", "string");
			json_end_object(json);
		}
		json_end_array(json);
		json_end_object(json);
	}
	json_end_array(json);
}

static struct error *find_stalls(const struct firefox_track *track, struct stall_markers *markers)
{
	const struct profile *profile = track->profile;
	const struct wait_list *list = track->waits;

	for (size_t i = 0; list->waits.count && i < track->count; i++) {
		const struct profile_sample *sample = &profile->samples.items[track->samples[i]];
		const struct profile_label *label =
			profile_label_of(profile, &profile->rows.items[sample->row]);
		size_t index = wait_list_next_wait(list, label->task, sample->time);
		const struct wait *wait = &list->waits.items[index];

		if (label->activity != ACTIVITY_RUNNING && index < list->waits.count &&
		    wait->task == label->task && wait->start <= sample->time && wait_is_stall(wait))
			TRY_ALLOC(vector_push(markers, (struct stall_marker){ sample, wait }));
	}
	return NULL;
}

static struct error *write_data(const struct firefox_track *track,
				const struct stall_marker *marker, struct json *json)
{
	const struct wait_list *list = track->waits;
	const struct wait *wait = marker->wait;
	const struct profile_row *stack = waker_shown_stack(&wait->waker);
	CLEANUP(output_deinit) struct output text = OUTPUT_TO_MEMORY;

	for (uint32_t position = 0; stack && position < stack->depth; position++)
		output_printf(&text, position ? " < %s" : "%s",
			      profile_function_of(list->profile, stack->frames[position])->name);
	if (wait->waker.earlier_stack)
		output_string(&text, " (as last seen)");
	TRY_ALLOC(output_text(&text));
	json_begin_object(json, NULL);
	json_string(json, "type", FIREFOX_STALL);
	json_string(json, "kind", wait_kind_names[wait->kind]);
	json_string(json, "site", wait_list_site(list, wait->row)->name);
	json_string(json, "waker", wait->waker.name);
	if (stack)
		json_string(json, "wakerStack", output_text(&text));
	json_begin_object(json, "cause");
	json_unsigned(json, "stack", track->row_stacks[marker->sample->row]);
	json_end_object(json);
	json_end_object(json);
	return NULL;
}

struct error *firefox_write_markers(const struct firefox_track *track, struct json *json)
{
	AUTO_VECTOR struct stall_markers markers = { 0 };

	TRY(find_stalls(track, &markers));
	json_begin_object(json, "markers");
	json_begin_array(json, "data");
	vector_for_each(marker, &markers)
		TRY(write_data(track, marker, json));
	json_end_array(json);
	firefox_constant_column(json, "name", "0", markers.count);
	for (unsigned is_end = 0; is_end < 2; is_end++) {
		json_begin_array(json, is_end ? "endTime" : "startTime");
		vector_for_each(marker, &markers)
			firefox_write_time(track->profile, json, NULL,
					   marker->sample->time + is_end * marker->sample->weight);
		json_end_array(json);
	}
	for (unsigned is_category = 0; is_category < 2; is_category++) {
		json_begin_array(json, is_category ? "category" : "phase");
		for (size_t i = 0; i < markers.count; i++)
			json_unsigned(json, NULL, is_category ? CODE_UNMAPPED : PHASE_INTERVAL);
		json_end_array(json);
	}
	json_unsigned(json, "length", markers.count);
	json_end_object(json);
	return NULL;
}
