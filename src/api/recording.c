#include "api/recording.h"

#include <limits.h>

#include "api/boundary.h"

static const struct recording *file_of(const struct perfline_recording *recording)
{
	return analysis_of(recording)->recording;
}

static struct error *open_analysis(const char *path, const struct perfline_recording_options *given,
				   struct analysis **analysis)
{
	struct perfline_recording_options options;

	TRY(options_copy(&options, sizeof(options), given));
	struct analysis_options opening = {
		.recording = { .path = path, .threads = (unsigned)MIN(options.threads, UINT_MAX) },
		.symbols = { .symfs = options.symfs, .kallsyms = options.kallsyms },
	};

	return analysis_open(&opening, analysis);
}

struct perfline_error *perfline_recording_open(const char *path,
					       const struct perfline_recording_options *options,
					       struct perfline_recording **recording)
{
	struct analysis *analysis = NULL;
	struct error *error = open_analysis(path, options, &analysis);

	*recording = (struct perfline_recording *)analysis;
	return public_error(error);
}

void perfline_recording_destroy(struct perfline_recording *recording)
{
	if (recording)
		analysis_destroy((struct analysis *)recording);
}

const struct perfline_notice *
perfline_recording_notice_at(const struct perfline_recording *recording, size_t index)
{
	return public_notice_at(&analysis_of(recording)->notices, index);
}

uint64_t perfline_recording_sample_count(const struct perfline_recording *recording)
{
	return file_of(recording)->totals.samples;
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
	return file_of(recording)->totals.samples ? file_of(recording)->totals.first_sample_time
						  : 0;
}

uint64_t perfline_recording_last_sample_time(const struct perfline_recording *recording)
{
	return file_of(recording)->totals.last_sample_time;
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
