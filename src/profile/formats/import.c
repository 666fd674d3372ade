#include "profile/formats/import.h"

#include "profile/formats/importer.h"
#include "profile/namesakes.h"

/* So much is read before deciding, so that a large file of another kind is refused at once. */
#define HEAD_SIZE (64 * KIB)

/* Adds what was asked for: the owner alone, or the top of the stack. */
static struct error *add_frames_of(struct importer *importer, struct profile_row row)
{
	const struct import_options *options = importer->options;
	uint32_t at = options->stacks ? 0 : profile_own_position(importer->profile, &row);
	uint32_t most = options->stacks ? options->max_depth ?: row.depth : 1;
	uint16_t depth = 0;

	TRY_ALLOC(vector_reserve(&importer->kept, row.depth));
	for (; at < row.depth && depth < most; at++) {
		if (!options->inlines)
			at = profile_real_position(importer->profile, &row, at);
		importer->kept.items[depth++] = row.frames[at];
	}
	row.frames = importer->kept.items;
	row.depth = depth;
	return profile_add_row(importer->profile, &row);
}

struct error *importer_add_row(struct importer *importer, struct profile_row row)
{
	const struct filter *filter = &importer->options->filter;
	struct profile *profile = importer->profile;
	const struct profile_label *label = profile_label_of(profile, &row);

	if (!row.samples && !row.weight)
		return NULL;
	/* Views add rows up without checking, and pprof's numbers are signed. */
	importer->total_weight += MAX(row.samples, row.weight);
	if (MAX(row.samples, row.weight) > INT64_MAX || importer->total_weight > INT64_MAX)
		return error_new(ERROR_LIMIT, "the counts add up to more than the limit of 2^63");
	profile->has_waits |= label->activity != ACTIVITY_RUNNING;
	profile->unfiltered_weights.items[label->event] += row.weight;
	profile->recorded_samples += row.samples;
	row.frames = importer->stack.items;
	row.depth = (uint16_t)importer->stack.count;
	if (!filter_has_label(filter, label, profile->events.items[label->event].name) ||
	    !filter_has_owner(filter, profile, &row))
		return NULL;
	return add_frames_of(importer, row);
}

static size_t first_line_size(const struct output *text)
{
	const char *end = memchr(text->bytes, '\n', text->size);

	return end ? (size_t)(end - text->bytes) : text->size;
}

static struct error *foreign_file(const char *reason)
{
	return error_with_remedy(
		error_new(ERROR_FORMAT,
			  "not a perf.data recording, a pprof file or folded stacks (%s)", reason),
		"Make a recording with `perfline record -- COMMAND`. Folded stacks have lines such "
		"as \"main;work 12\".");
}

static struct error *read_any(struct importer *importer)
{
	const struct output *head = &importer->source.window;

	TRY(import_source_fill(&importer->source, HEAD_SIZE));
	if (head->size >= 8 && !memcmp(head->bytes, "PERFILE2", 8))
		return error_with_remedy(error_new(ERROR_UNSUPPORTED, "it is a gzipped recording"),
					 "Unpack it with gunzip, or pipe it in from zcat.");
	if (pprof_recognise(head->bytes, MIN(head->size, HEAD_SIZE)))
		return pprof_read(importer);

	if (head->size >= 2 &&
	    (!memcmp(head->bytes, "\xff\xfe", 2) || !memcmp(head->bytes, "\xfe\xff", 2)))
		return error_with_remedy(error_new(ERROR_UNSUPPORTED, "it is UTF-16 text"),
					 "Convert it with `iconv -f UTF-16 -t UTF-8`.");
	if (memchr(head->bytes, 0, first_line_size(head)))
		return foreign_file("it is binary data of another kind");

	struct error *error = folded_read(importer);

	if (!error || importer->recognised || error->kind != ERROR_FORMAT)
		return error;
	struct error *foreign = foreign_file(error->message);

	error_destroy(error);
	return foreign;
}

static struct error *check_filter(const struct profile *profile, const struct filter *filter)
{
	bool comms = false, pids = false, tids = false, hosts = false;

	vector_for_each(label, &profile->labels) {
		comms |= label->comm != NULL;
		pids |= label->pid >= 0;
		tids |= label->tid >= 0;
		hosts |= label->host != NULL;
	}
	const struct {
		bool refused;
		const char *flag;
		const char *lack;
	} checks[] = {
		{ filter->times, "--time", "times" },
		{ filter->cpus, "--cpu", "CPUs" },
		{ filter->comms && !comms, "--comms", "thread names" },
		{ filter->pids && !pids, "--pid", "process ids" },
		{ filter->tids && !tids, "--tid", "thread ids" },
		{ filter->hosts && !hosts, "--hosts", "hosts" },
		{ filter->time_spent == TIME_SPENT_WAITING && !profile->has_waits, "waiting time",
		  "waits" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(checks); i++)
		if (checks[i].refused)
			return error_with_remedy(
				error_new(ERROR_ARGUMENT, "cannot filter by %s: the file has no %s",
					  checks[i].flag, checks[i].lack),
				"Leave that out, or filter the recording that the file came from.");
	return NULL;
}

static void importer_deinit(struct importer *importer)
{
	import_source_deinit(&importer->source);
	vector_deinit(&importer->stack);
	vector_deinit(&importer->kept);
	profile_destroy(importer->profile);
}

static struct error *import(struct importer *importer, const struct import_input *input)
{
	TRY(filter_check(&importer->options->filter));
	TRY(profile_create(&importer->profile));
	TRY(import_source_init(&importer->source, input));
	TRY(read_any(importer));
	TRY(profile_tell_namesakes_apart(importer->profile));
	importer->profile->has_stacks &= importer->options->stacks;
	return check_filter(importer->profile, &importer->options->filter);
}

struct error *import_profile(const struct import_input *input, const struct import_options *options,
			     struct profile **profile)
{
	CLEANUP(importer_deinit) struct importer importer = { .options = options };
	struct error *error = import(&importer, input);

	if (error)
		return error_with_context(error, "%s", input->name);
	*profile = TAKE(importer.profile);
	return NULL;
}
