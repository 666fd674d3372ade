#include "api/recording.h"

#include <limits.h>

#include "api/boundary.h"
#include "base/workers.h"

static const struct recording *file_of(const struct perfline_recording *recording)
{
	return analysis_of(recording)->recording;
}

static void totals_add(struct sample_totals *sum, struct sample_totals more)
{
	if (!more.count)
		return;
	sum->first_time = sum->count ? MIN(sum->first_time, more.first_time) : more.first_time;
	sum->last_time = MAX(sum->last_time, more.last_time);
	sum->count += more.count;
}

struct span_count {
	const struct perfline_recording *recording;
	struct sample_totals by_worker[WORKERS_MAX];
};

static struct error *count_chunk(void *context, UNUSED size_t chunk, unsigned worker,
				 struct record_walk walk)
{
	struct span_count *count = context;
	struct sample_totals totals = { 0 };
	struct sample sample;

	while (record_walk_next_sample(&walk, &file_of(count->recording)->schema, &sample)) {
		uint64_t time = sample.origin.time;

		if (selection_has_time(&count->recording->span, time))
			totals_add(&totals, (struct sample_totals){ 1, time, time });
	}
	totals_add(&count->by_worker[worker], totals);
	return NULL;
}

static struct error *count_samples(struct perfline_recording *recording)
{
	const struct recording *file = file_of(recording);
	struct chunk_loop loop = { .threads = recording->analysis->threads };
	struct span_count count = { recording };

	if (!file->has_chosen_span) {
		totals_add(&recording->samples,
			   (struct sample_totals){ file->totals.samples,
						   file->totals.first_sample_time,
						   file->totals.last_sample_time });
		return NULL;
	}
	TRY(recording_for_each_chunk(file, loop, count_chunk, &count));
	for (size_t i = 0; i < ARRAY_SIZE(count.by_worker); i++)
		totals_add(&recording->samples, count.by_worker[i]);
	return NULL;
}

static struct error *recording_init(struct perfline_recording *recording, const char *path,
				    const struct perfline_recording_options *given)
{
	struct perfline_recording_options options;

	TRY(options_copy(&options, sizeof(options), given));
	struct analysis_options opening = {
		.recording = {
			.path = path,
			.threads = (unsigned)MIN(options.threads, UINT_MAX),
			.since = options.since,
			.until = options.until,
		},
		.symbols = { .symfs = options.symfs, .kallsyms = options.kallsyms },
	};

	TRY(analysis_open(&opening, &recording->analysis));
	TRY(selection_init(&recording->span, &(struct filter){ 0 }, recording->analysis));
	return count_samples(recording);
}

struct perfline_error *perfline_recording_open(const char *path,
					       const struct perfline_recording_options *options,
					       struct perfline_recording **recording)
{
	*recording = calloc(1, sizeof(**recording));
	struct error *error =
		*recording ? recording_init(*recording, path, options) : error_no_memory();

	if (error)
		perfline_recording_destroy(TAKE(*recording));
	return public_error(error);
}

void perfline_recording_destroy(struct perfline_recording *recording)
{
	if (!recording)
		return;
	selection_deinit(&recording->span);
	if (recording->analysis)
		analysis_destroy(recording->analysis);
	free(recording);
}

const struct perfline_notice *
perfline_recording_notice_at(const struct perfline_recording *recording, size_t index)
{
	return public_notice_at(&analysis_of(recording)->notices, index);
}

uint64_t perfline_recording_sample_count(const struct perfline_recording *recording)
{
	return recording->samples.count;
}

uint64_t perfline_recording_lost_count(const struct perfline_recording *recording)
{
	return file_of(recording)->totals.lost;
}

bool perfline_recording_has_timestamps(const struct perfline_recording *recording)
{
	return file_of(recording)->has_timestamps;
}

uint64_t perfline_recording_first_sample_time(const struct perfline_recording *recording)
{
	return recording->samples.first_time;
}

uint64_t perfline_recording_last_sample_time(const struct perfline_recording *recording)
{
	return recording->samples.last_time;
}

uint64_t perfline_recording_time_of_day(const struct perfline_recording *recording, uint64_t time)
{
	const struct recording *file = file_of(recording);

	if (!file->has_timestamps || !file->header.clock.anchors.count)
		return 0;
	return wall_clock_time_of_day(&file->header.clock, time);
}

size_t perfline_recording_event_count(const struct perfline_recording *recording)
{
	return file_of(recording)->schema.events.count;
}

const char *perfline_recording_event_name(const struct perfline_recording *recording, size_t index)
{
	const struct schema *schema = &file_of(recording)->schema;

	return index < schema->events.count ? schema->events.items[index]->name : NULL;
}

const char *perfline_recording_logical_event_name(const struct perfline_recording *recording,
						  size_t index)
{
	const struct schema *schema = &file_of(recording)->schema;

	return index < schema->events.count ? schema->events.items[index]->logical_name : NULL;
}
