#include <errno.h>

#include "base/file.h"
#include "base/text.h"
#include "profile/formats/gzip.h"
#include "profile/formats/pprof/write.h"
#include "profile/stack_order.h"
#include "view/export/formats.h"

const char *const export_format_names[] = { "", "folded", "pprof", "firefox", "csv", NULL };
const char *const export_weight_names[] = { "auto", "samples", "period", NULL };

static struct error *export_pprof(const struct export_job *job)
{
	CLEANUP(merge_deinit) struct merge merge = { .single_run = true };

	TRY(merge_add(&merge, job->profile));
	return pprof_write(&merge, job->output);
}

static const struct format {
	struct error *(*write)(const struct export_job *job);
	struct aggregate_options needs;
	const char *endings[2];
	bool has_one_number;
	bool leaf_is_owner; /* to the tools that read it */
} formats[] = {
	[EXPORT_FOLDED] = { export_folded,
			    { .stacks = true, .by_function = true },
			    { ".folded", ".collapsed" },
			    true },
	[EXPORT_PPROF] = { export_pprof,
			   { .stacks = true, .inlines = true, .lines = true },
			   { ".pprof", ".pb" },
			   .leaf_is_owner = true },
	[EXPORT_FIREFOX] = { export_firefox,
			     { .stacks = true,
			       .inlines = true,
			       .lines = true,
			       .keep_samples = true },
			     { ".json" },
			     true,
			     .leaf_is_owner = true },
	[EXPORT_CSV] = { export_csv,
			 { .stacks = true, .lines = true, .keep_samples = true },
			 { ".csv" } },
};

enum export_format export_format_of_path(const char *path)
{
	for (size_t format = 0; format < ARRAY_SIZE(formats); format++) {
		for (size_t i = 0; i < ARRAY_SIZE(formats[format].endings); i++) {
			const char *ending = formats[format].endings[i];
			size_t length = strlen(path) - (text_ends_with(path, ".gz") ? 3 : 0);

			if (ending && length >= strlen(ending) &&
			    text_starts_with(path + length - strlen(ending), ending))
				return (enum export_format)format;
		}
	}
	return EXPORT_NONE;
}

struct aggregate_options export_needs(enum export_format format)
{
	return formats[format].needs;
}

/* Our recorder multiplies a clock's period while it lowers the rate. */
static bool was_thinned(const struct export_job *job, uint32_t event)
{
	const struct recording *recording = job->analysis->recording;
	const struct event_attr *attr = &recording->schema.events.items[event]->attr;

	if (!recording_part(recording, PART_RECORDER) || !attr_has(attr, ATTR_FREQ) ||
	    !attr->sample_period || attr->sample_type & WIRE_SAMPLE_READ)
		return false;
	uint64_t period = NS_PER_SECOND / attr->sample_period;

	vector_for_each(row, &job->profile->rows)
		if (profile_label_of(job->profile, row)->event == event && row->samples &&
		    row->weight >= period * (row->samples + 1))
			return true;
	return false;
}

bool export_weighs_periods(const struct export_job *job, uint32_t event)
{
	uint64_t period = 0;

	if (job->weight != EXPORT_WEIGHT_AUTO)
		return job->weight == EXPORT_WEIGHT_PERIOD;
	if (job->profile->has_waits)
		return true;
	/* A clock's period is fixed but for a late tick now and then, which must not flip the unit.
	 */
	if (job->analysis && job->profile->events.items[event].unit == UNIT_NANOSECONDS)
		return was_thinned(job, event);
	vector_for_each(row, &job->profile->rows) {
		if (profile_label_of(job->profile, row)->event != event)
			continue;
		if (!period && row->samples)
			period = row->weight / row->samples;
		if (row->weight != period * row->samples)
			return true;
	}
	return false;
}

const char *export_function_name(const struct profile *profile, uint32_t id, struct output *scratch)
{
	const struct profile_function *function = &profile->functions.items[id];

	if (function->named || !text_starts_with(function->name, "0x"))
		return function->name;
	scratch->size = 0;
	output_printf(scratch, "%s+%s", profile->objects.items[function->object].name,
		      function->name);
	return output_text(scratch);
}

static int compare_samples(const void *a, const void *b)
{
	const struct profile_sample *left = a, *right = b;

	if (left->time != right->time)
		return COMPARE(left->time, right->time);
	return FIRST_ORDER(COMPARE(left->cpu, right->cpu), COMPARE(left->row, right->row),
			   COMPARE(left->weight, right->weight));
}

/* An output has no filters, and a text may not fit in memory, so it goes by a scratch file. */
static struct error *write_gzipped(const struct format *format, struct export_job job)
{
	AUTO_CLOSE int fd = -1;

	TRY(file_create_scratch(&fd));

	CLEANUP(output_deinit) struct output plain = OUTPUT_TO_FD(fd);
	CLEANUP(gzip_deinit) struct gzip gzip = { 0 };
	struct output *packed = job.output;
	char block[32 * KIB];
	ssize_t got;

	job.output = &plain;
	TRY(format->write(&job));
	TRY(output_flush(&plain));
	for (off_t offset = 0; (got = pread(fd, block, sizeof(block), offset)) > 0; offset += got)
		gzip_write(&gzip, block, (size_t)got, false, packed);
	if (got < 0)
		return error_from_errno(errno, "cannot read a scratch file");
	gzip_write(&gzip, NULL, 0, true, packed);
	return NULL;
}

static struct error *take_rows_as_samples(struct profile *profile, struct notices *notices)
{
	for (uint32_t row = 0; row < profile->rows.count; row++)
		TRY_ALLOC(vector_push(
			&profile->samples,
			(struct profile_sample){ .weight = profile->rows.items[row].weight,
						 .row = row,
						 .cpu = PROFILE_NONE }));
	TRY_ALLOC(notices_add(
		notices,
		"For single samples and their times, export the recording that it came from.",
		"the input holds only sums, so each stack is written once, with its count"));
	return NULL;
}

/* Gives `profile` rows of its own, in which each stack ends at its owner. */
static struct error *cut_at_owners(struct profile *profile, struct profile_rows *rows)
{
	TRY_ALLOC(vector_append(rows, profile->rows.items, profile->rows.count));
	profile->rows = *rows;
	vector_for_each(row, rows) {
		uint32_t own = profile_own_position(profile, row);

		row->frames += own;
		row->depth -= (uint16_t)own;
	}
	return NULL;
}

struct error *export_write(struct profile *profile, const struct analysis *analysis,
			   const struct export_options *options, struct output *output,
			   struct notices *notices)
{
	const struct format *format = &formats[options->format];
	const char *name = export_format_names[options->format];
	struct export_job job = { profile, analysis, options->weight, output, notices };

	if (options->weight != EXPORT_WEIGHT_AUTO && !format->has_one_number)
		return error_with_remedy(
			error_new(ERROR_ARGUMENT, "%s holds both samples and periods", name),
			"Leave out --weight.");
	if (format->needs.keep_samples && !analysis)
		TRY(take_rows_as_samples(profile, notices));
	if (export_has_times(&job))
		vector_sort(&profile->samples, compare_samples);
	if (!profile->rows.count)
		TRY_ALLOC(notices_add(notices, "See what it holds with `perfline report`.",
				      "the export is empty: the input has no samples that match"));
	AUTO_VECTOR struct profile_rows rows = { 0 };
	struct profile borrowed = *profile;

	job.profile = &borrowed;
	if (format->leaf_is_owner && profile->has_waits)
		TRY(cut_at_owners(&borrowed, &rows));
	if (options->gzip && options->format != EXPORT_PPROF)
		return write_gzipped(format, job);
	return format->write(&job);
}
