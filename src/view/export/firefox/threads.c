/* Each image is a process of the viewer's. Each of its threads has a track for each event, and one
 * for its waits. */
#include <inttypes.h>
#include <stdio.h>

#include "profile/event_split.h"
#include "view/export/firefox/firefox.h"

/* An imported profile has no ids of images and tasks, so there the names tell them apart. */
struct process_key {
	const char *host;
	const char *name;
	uint32_t image;
	int32_t pid;
};

struct track_key {
	const char *name;
	uint32_t process;
	uint32_t task;
	int32_t tid;
	uint32_t event_and_waits;
};

struct track {
	/* Of its last sample, which has the thread's last name. */
	const struct profile_label *label;
	uint32_t process;
	size_t first; /* in `by_track` */
	size_t count;
};

struct threads {
	const struct export_job *job;
	const struct profile *profile;
	const uint32_t *row_stacks;
	struct json *json;
	struct interner processes;
	struct interner keys;
	VECTOR(struct track) tracks;
	VECTOR(uint32_t) label_tracks; /* plus one; 0 until a sample has the label */
	VECTOR(bool) weighs_periods; /* by event */
	uint32_t *by_track; /* indexes of samples */
	bool several_events;
	uint64_t interval;
	/* The viewer wants ids to be unique, so a pid or tid that comes again gets a suffix. */
	struct map pid_uses;
	struct map tid_uses;
	struct map process_turns; /* by process: which use of its pid it is, plus one */
	struct map main_threads; /* by the same: the processes that have one */
	struct output name;
	struct wait_list waits;
};

static void threads_deinit(struct threads *threads)
{
	interner_deinit(&threads->processes);
	interner_deinit(&threads->keys);
	vector_deinit(&threads->tracks);
	vector_deinit(&threads->label_tracks);
	vector_deinit(&threads->weighs_periods);
	free(threads->by_track);
	map_deinit(&threads->pid_uses);
	map_deinit(&threads->tid_uses);
	map_deinit(&threads->process_turns);
	map_deinit(&threads->main_threads);
	output_deinit(&threads->name);
	wait_list_deinit(&threads->waits);
}

static struct error *add_track(struct threads *threads, const struct profile_label *label,
			       uint32_t *known)
{
	bool by_name = !threads->job->analysis;
	struct process_key process = { label->host, by_name ? label->image_name : NULL,
				       label->image, label->pid };
	struct track_key key = {
		.name = by_name ? label->comm : NULL,
		.task = label->task,
		.tid = label->tid,
		.event_and_waits = 2 * label->event + (label->activity != ACTIVITY_RUNNING),
	};
	uint32_t id;

	TRY_ALLOC(interner_add(&threads->processes, &process, sizeof(process), &key.process));
	TRY_ALLOC(interner_add(&threads->keys, &key, sizeof(key), &id));
	if (id == threads->tracks.count)
		TRY_ALLOC(vector_push(&threads->tracks, (struct track){ label, key.process }));
	threads->several_events |= label->event != threads->tracks.items[0].label->event;
	*known = id + 1;
	return NULL;
}

static struct error *sort_into_tracks(struct threads *threads)
{
	const struct profile *profile = threads->profile;
	size_t count = profile->samples.count;
	AUTO_FREE uint32_t *sample_tracks = calloc(count + 1, sizeof(uint32_t));
	size_t first = 0;

	threads->by_track = calloc(count + 1, sizeof(uint32_t));
	TRY_ALLOC(sample_tracks && threads->by_track &&
		  vector_extend(&threads->label_tracks, profile->labels.count + 1));
	for (size_t i = 0; i < count; i++) {
		uint32_t label = profile->rows.items[profile->samples.items[i].row].label;
		uint32_t *known = &threads->label_tracks.items[label];

		if (!*known)
			TRY(add_track(threads, &profile->labels.items[label], known));
		sample_tracks[i] = *known - 1;
		threads->tracks.items[*known - 1].label = &profile->labels.items[label];
		threads->tracks.items[*known - 1].count++;
	}
	vector_for_each(track, &threads->tracks) {
		track->first = first;
		first += track->count;
		track->count = 0;
	}
	for (uint32_t i = 0; i < count; i++) {
		struct track *track = &threads->tracks.items[sample_tracks[i]];

		threads->by_track[track->first + track->count++] = i;
	}
	return NULL;
}

static void write_lifetimes(const struct threads *threads, const struct profile_label *label)
{
	bool has_times = export_has_times(threads->job);
	const struct timeline *timeline = has_times ? threads->job->analysis->model.timeline : NULL;
	uint64_t start = 0, end = TIME_NEVER;

	if (has_times && label->image != PROFILE_NONE) {
		start = timeline_image(timeline, label->image)->start;
		end = timeline_image(timeline, label->image)->end;
	}
	firefox_write_time(threads->profile, threads->json, "processStartupTime", start);
	firefox_write_time(threads->profile, threads->json, "processShutdownTime", end);
	if (has_times && label->task != PROFILE_NONE) {
		start = MAX(start, timeline_task(timeline, label->task)->start);
		end = MIN(end, timeline_task(timeline, label->task)->end);
	}
	firefox_write_time(threads->profile, threads->json, "registerTime", start);
	firefox_write_time(threads->profile, threads->json, "unregisterTime", end);
}

static void write_id(struct json *json, const char *key, int32_t id, uint64_t turn)
{
	char text[40];

	snprintf(text, sizeof(text), turn ? "%" PRId32 ".%" PRIu64 : "%" PRId32, id, turn);
	json_string(json, key, text);
}

static struct error *write_ids(struct threads *threads, const struct track *track)
{
	const struct profile_label *label = track->label;
	uint32_t process = track->process;
	struct map_entry *turn = map_insert(&threads->process_turns, process);
	struct map_entry *pid = map_insert(&threads->pid_uses, (uint32_t)label->pid);
	struct map_entry *tid = map_insert(&threads->tid_uses, (uint32_t)label->tid);
	struct map_entry *main_thread = map_insert(&threads->main_threads, process);

	TRY_ALLOC(turn && pid && tid && main_thread);
	if (!turn->value)
		turn->value = ++pid->value;
	write_id(threads->json, "pid", label->pid, turn->value - 1);
	write_id(threads->json, "tid", label->tid, tid->value++);
	json_bool(threads->json, "isMainThread", label->tid == label->pid && !main_thread->value++);
	return NULL;
}

static struct error *write_names(struct threads *threads, const struct profile_label *label)
{
	const char *comm = label->comm ? label->comm : "[unknown]";

	threads->name.size = 0;
	output_string(&threads->name, comm);
	if (label->activity != ACTIVITY_RUNNING)
		output_string(&threads->name, " (waiting)");
	else if (threads->several_events)
		output_printf(&threads->name, " (%s)",
			      threads->profile->events.items[label->event].name);
	if (!threads->job->analysis && label->host)
		output_printf(&threads->name, " on %s", label->host);
	TRY_ALLOC(output_text(&threads->name));
	json_string(threads->json, "name", output_text(&threads->name));
	json_string(threads->json, "processName", label->image_name ? label->image_name : comm);
	json_string(threads->json, "processType", "default");
	return NULL;
}

static void write_weights(const struct threads *threads, const struct track *track)
{
	static const char *const types[] = {
		[UNIT_COUNT] = "samples", [UNIT_NANOSECONDS] = "tracing-ms", [UNIT_BYTES] = "bytes"
	};
	bool periods = threads->weighs_periods.items[track->label->event];
	enum weight_unit unit =
		periods ? threads->profile->events.items[track->label->event].unit : UNIT_COUNT;
	struct json *json = threads->json;

	if (!periods && threads->job->analysis) {
		json_string(json, "weightType", "samples");
		json_null(json, "weight");
		return;
	}
	json_string(json, "weightType", types[unit]);
	json_begin_array(json, "weight");
	for (size_t i = track->first; i < track->first + track->count; i++) {
		const struct profile_sample *sample =
			&threads->profile->samples.items[threads->by_track[i]];
		uint64_t weight =
			periods ? sample->weight : export_sample_count(threads->job, sample);

		if (unit == UNIT_NANOSECONDS)
			firefox_write_milliseconds(json, NULL, weight);
		else
			json_unsigned(json, NULL, weight);
	}
	json_end_array(json);
}

static void write_samples(const struct threads *threads, const struct track *track)
{
	const struct profile_sample *samples = threads->profile->samples.items;
	const uint32_t *indexes = threads->by_track + track->first;
	struct json *json = threads->json;

	json_begin_object(json, "samples");
	json_begin_array(json, "stack");
	for (size_t i = 0; i < track->count; i++)
		json_unsigned(json, NULL, threads->row_stacks[samples[indexes[i]].row]);
	json_end_array(json);
	json_begin_array(json, "time");
	for (size_t i = 0; i < track->count; i++) {
		if (export_has_times(threads->job))
			firefox_write_time(threads->profile, threads->json, NULL,
					   samples[indexes[i]].time);
		else
			firefox_write_milliseconds(json, NULL, indexes[i] * threads->interval);
	}
	json_end_array(json);
	write_weights(threads, track);
	json_unsigned(json, "length", track->count);
	json_end_object(json);
}

static struct error *write_track(struct threads *threads, const struct track *track)
{
	struct json *json = threads->json;

	json_begin_object(json, NULL);
	TRY(write_names(threads, track->label));
	TRY(write_ids(threads, track));
	write_lifetimes(threads, track->label);
	firefox_constant_column(json, "pausedRanges", "", 0);
	write_samples(threads, track);
	TRY(firefox_write_markers(
		&(struct firefox_track){ threads->profile, threads->by_track + track->first,
					 track->count, threads->row_stacks, &threads->waits },
		json));
	json_end_object(json);
	return NULL;
}

static struct error *choose_weights(struct threads *threads)
{
	CLEANUP(event_split_deinit) struct event_split split = { threads->profile };
	struct export_job of_event = *threads->job;

	for (uint32_t event = 0; event < threads->profile->events.count; event++) {
		TRY(event_split_take(&split, event, &of_event.profile));
		TRY_ALLOC(vector_push(&threads->weighs_periods,
				      export_weighs_periods(&of_event, event)));
	}
	return NULL;
}

struct error *firefox_write_threads(const struct export_job *job, struct json *json,
				    const uint32_t *row_stacks)
{
	CLEANUP(threads_deinit)
	struct threads threads = {
		.job = job,
		.profile = job->profile,
		.row_stacks = row_stacks,
		.json = json,
		.interval = firefox_interval(job->profile),
		.name = OUTPUT_TO_MEMORY,
	};

	if (job->analysis && !export_has_times(job))
		TRY_ALLOC(notices_add(
			job->notices, "Record with timestamps for a true timeline.",
			"the recording has no times, so its samples are spaced evenly"));
	TRY(choose_weights(&threads));
	TRY(sort_into_tracks(&threads));
	if (firefox_has_stalls(job))
		TRY(wait_list_init(&threads.waits, job->analysis, &(struct wait_options){ 0 }));
	json_begin_array(json, "threads");
	vector_for_each(track, &threads.tracks)
		TRY(write_track(&threads, track));
	json_end_array(json);
	return NULL;
}
