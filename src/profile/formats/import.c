#include "profile/formats/import.h"

#include "base/text.h"
#include "profile/formats/foreign.h"
#include "profile/formats/importer.h"
#include "profile/formats/text/lines.h"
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

struct error *importer_sum_too_large(void)
{
	return error_new(ERROR_LIMIT, "the counts add up to more than the limit of 2^63");
}

struct error *importer_check_name(size_t size)
{
	return size > IMPORT_NAME_MAX
		       ? error_new(ERROR_LIMIT, "a name is longer than the limit of 1 MiB")
		       : NULL;
}

struct error *importer_check_depth(size_t depth)
{
	if (depth < PROFILE_DEPTH_MAX)
		return NULL;
	return error_new(ERROR_LIMIT, "the stack is deeper than the limit of %d frames",
			 PROFILE_DEPTH_MAX);
}

const char *importer_object_name(const char *path)
{
	return *text_base_name(path) ? text_base_name(path) : path;
}

enum code_kind importer_kind_of(const char *path)
{
	if (text_starts_with(path, "[kernel") || text_ends_with(path, ".ko") ||
	    text_starts_with(text_base_name(path), "vmlinux"))
		return CODE_KERNEL;
	return CODE_USER;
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
		return importer_sum_too_large();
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

/* Why a file that starts so cannot be text in UTF-8, or NULL. */
static const char *why_not_text(const struct output *head)
{
	const char *end = memchr(head->bytes, '\n', head->size) ?: head->bytes + head->size;
	const char *zero = memchr(head->bytes, 0, (size_t)(end - head->bytes));

	if (!zero)
		return NULL;
	bool alternates = zero < head->bytes + 2 && end - zero > 4 && zero[1] && !zero[2] &&
			  zero[3] && !zero[4];

	return alternates ? "it seems to be UTF-16 without a byte order mark, which iconv converts"
			  : "it is binary data of another kind";
}

static struct error *read_any(struct importer *importer)
{
	const struct output *head = &importer->source.window;

	TRY(import_source_fill(&importer->source, HEAD_SIZE));
	if (pprof_recognise(head->bytes, MIN(head->size, HEAD_SIZE)))
		return pprof_read(importer);
	TRY(lines_decode(&importer->source));
	/* A mark may be the name of a frame too, so it counts only if the file cannot be read. */
	const struct foreign_format *foreign = foreign_format_of(head->bytes, head->size);

	if (why_not_text(head))
		return foreign_format_error(foreign, why_not_text(head));
	if (script_recognise(&importer->source))
		return script_read(importer);
	struct error *error = folded_read(importer);

	if (!error || error->kind != ERROR_FORMAT ||
	    (foreign ? importer->profile->has_stacks : importer->recognised))
		return error;
	struct error *named = foreign_format_error(foreign, error->message);

	error_destroy(error);
	return named;
}

static struct error *check_filter(const struct profile *profile, const struct filter *filter)
{
	bool comms = false, pids = false, tids = false, hosts = false, cpus = false;

	vector_for_each(label, &profile->labels) {
		comms |= label->comm != NULL;
		pids |= label->pid >= 0;
		tids |= label->tid >= 0;
		cpus |= label->cpu != PROFILE_NONE;
		hosts |= label->host != NULL;
	}
	const struct {
		bool refused;
		const char *flag;
		const char *lack;
	} checks[] = {
		{ filter->times, "--time", "timeline" },
		{ filter->cpus && !cpus, "--cpu", "CPUs" },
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

struct error *import_has_two_counts(const struct import_input *input, bool *has)
{
	CLEANUP(import_source_deinit) struct import_source source = { 0 };

	TRY(import_source_init(&source, input));
	TRY(import_source_fill(&source, HEAD_SIZE));
	TRY(lines_decode(&source));
	*has = !why_not_text(&source.window) && folded_has_two_counts(&source);
	return NULL;
}
