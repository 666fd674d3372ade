#include "analysis/file/merge_files.h"

#include <errno.h>
#include <sys/stat.h>

#include "analysis/file/load.h"
#include "base/directory.h"
#include "base/file.h"
#include "base/text.h"
#include "base/workers.h"
#include "format/pieces/listing.h"
#include "format/pieces/span.h"

struct merge_job {
	const struct merge_files_options *options;
	struct analysis_options analysis;
	struct stat output;
	bool has_output;
	VECTOR(const char *) files;
	VECTOR(const char *) folders;
	struct arena arena;

	pthread_mutex_t mutex; /* for the rest */
	struct merge *merge;
	bool is_spoilt; /* an addition failed half way, and other threads must not go on */
	struct merge_files_result *result;
};

static void job_deinit(struct merge_job *job)
{
	vector_deinit(&job->files);
	vector_deinit(&job->folders);
	arena_deinit(&job->arena);
}

static bool is_output(const struct merge_job *job, const char *path)
{
	return job->has_output && file_is_at(&job->output, path);
}

static void skip(struct merge_job *job, const char *path, struct error *cause)
{
	job->options->skipped(job->options->context, path, cause);
	if (cause->kind == ERROR_OUTSIDE_SPAN)
		job->result->outside_span++;
	else
		job->result->skipped++;
	job->result->skipped_output |= is_output(job, path);
	error_destroy(cause);
}

/* `--keep`, and perf's `--threads` and `--kcore`, make a folder that is one recording. */
static struct error *add_folder(struct merge_job *job, const char *path)
{
	const char *header = arena_printf(&job->arena, "%s/data", path);
	const char *part = arena_printf(&job->arena, "%s/data.0", path);
	const char *kcore = arena_printf(&job->arena, "%s/kcore_dir", path);

	TRY_ALLOC(header && part && kcore);
	if (path_has_pieces(path) ||
	    (load_is_recording(header) && (!access(part, F_OK) || !access(kcore, F_OK))))
		TRY_ALLOC(vector_push(&job->files, path));
	else
		TRY_ALLOC(vector_push(&job->folders, path));
	return NULL;
}

/* Links to folders are not followed, since they can make loops. A FIFO could block for ever. */
static struct error *add_found(struct merge_job *job, const char *path)
{
	struct stat status;

	if (!lstat(path, &status) && S_ISDIR(status.st_mode))
		return add_folder(job, path);
	if ((stat(path, &status) || S_ISREG(status.st_mode)) && !is_output(job, path))
		TRY_ALLOC(vector_push(&job->files, path));
	return NULL;
}

static struct error *search(struct merge_job *job, const char *path)
{
	AUTO_CLOSE_DIRECTORY DIR *folder = opendir(path);
	const char *slash = path[strlen(path) - 1] == '/' ? "" : "/";

	while (folder) {
		errno = 0;
		const struct dirent *entry = readdir(folder);

		if (!entry)
			break;
		if (entry->d_name[0] == '.')
			continue;
		const char *found = arena_printf(&job->arena, "%s%s%s", path, slash, entry->d_name);

		TRY_ALLOC(found);
		TRY(add_found(job, found));
	}
	if (errno)
		skip(job, path, error_from_errno(errno, "cannot list the folder"));
	return NULL;
}

static struct error *list_files(struct merge_job *job)
{
	for (size_t i = 0; i < job->options->path_count; i++) {
		const char *path = job->options->paths[i];
		struct stat status;

		if (!stat(path, &status) && S_ISDIR(status.st_mode))
			TRY(add_folder(job, path));
		else
			TRY_ALLOC(vector_push(&job->files, path));
	}
	while (job->folders.count)
		TRY(search(job, job->folders.items[--job->folders.count]));
	vector_sort(&job->files, text_compare_items);
	return NULL;
}

/* A part of a recording would pass for the whole, once it is one of thousands. */
static struct error *refuse_damage(const struct recording *recording)
{
	const struct recording_form *form = &recording->form;

	if (!form->unfinished && !form->cut && !form->damaged_places &&
	    !form->damaged_features.count && !recording->totals.malformed)
		return NULL;
	return error_with_remedy(error_new(ERROR_FORMAT, "it is %s",
					   form->unfinished ? "unfinished"
					   : form->cut	    ? "cut short"
							    : "damaged"),
				 "To merge what is left of it, run `perfline repair` on it first.");
}

static struct error *load_file(const struct merge_job *job, const char *path,
			       struct profile **profile)
{
	struct aggregate_options wanted = {
		.filter = job->options->filter, .stacks = true, .inlines = true, .lines = true
	};
	struct analysis_options options = job->analysis;
	AUTO(analysis) struct analysis *analysis = NULL;

	options.recording.path = path;
	TRY(load_input(&options, &wanted, &analysis, profile));
	if (!analysis)
		return NULL;
	TRY(refuse_damage(analysis->recording));
	TRY(load_recorded(&options, &wanted, &analysis, profile));
	/* With an index, damage among the samples has shown only now. */
	TRY(refuse_damage(analysis->recording));
	TRY_ALLOC(!symbols_ran_short(analysis->model.symbols));
	return NULL;
}

static struct error *merge_file(void *context, size_t index, UNUSED unsigned worker)
{
	struct merge_job *job = context;
	AUTO(profile) struct profile *profile = NULL;
	struct error *error = load_file(job, job->files.items[index], &profile);
	LOCKED(&job->mutex);

	if (error && error->kind == ERROR_NO_MEMORY)
		return error_with_context(error, "%s", job->files.items[index]);
	if (error) {
		skip(job, job->files.items[index], error);
	} else if (!job->is_spoilt) {
		job->is_spoilt = true;
		TRY(merge_add(job->merge, profile));
		job->is_spoilt = false;
		job->result->merged++;
	}
	return progress_report(&job->options->analysis.recording.progress, "merging",
			       job->result->merged + job->result->skipped +
				       job->result->outside_span,
			       job->files.count);
}

struct error *merge_files(struct merge *merge, const struct merge_files_options *options,
			  struct merge_files_result *result)
{
	CLEANUP(job_deinit)
	struct merge_job job = {
		.options = options,
		.analysis = options->analysis,
		.mutex = PTHREAD_MUTEX_INITIALIZER,
		.merge = merge,
		.result = result,
	};
	unsigned threads = workers_count(options->analysis.recording.threads);

	*result = (struct merge_files_result){ 0 };
	job.has_output = options->output && !stat(options->output, &job.output);
	TRY(filter_check(&options->filter));
	TRY(span_check(&options->analysis.recording, &(bool){ false }));
	TRY(list_files(&job));
	if (!job.files.count)
		return NULL;
	job.analysis.recording.progress = (struct progress){ 0 };
	job.analysis.recording.threads = (unsigned)MAX(threads / job.files.count, 1);
	return workers_for_each(threads, job.files.count, merge_file, &job);
}
