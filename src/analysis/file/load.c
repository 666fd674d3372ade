#include "analysis/file/load.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "analysis/aggregate/tally.h"
#include "base/file.h"
#include "profile/formats/import.h"

enum {
	MAGIC_SIZE = 8
};

struct input_head {
	char bytes[MAGIC_SIZE];
	size_t size;
	bool consumed; /* it came from a pipe, which cannot give it again */
};

static bool fits_magic(const void *bytes, size_t size)
{
	static const char *const magics[] = { "PERFILE2", "2ELIFREP", "PERFFILE", "ELIFFREP" };

	for (size_t i = 0; i < ARRAY_SIZE(magics); i++)
		if (!memcmp(bytes, magics[i], size))
			return true;
	return false;
}

bool load_has_magic(const void *bytes, size_t size)
{
	return size >= MAGIC_SIZE && fits_magic(bytes, MAGIC_SIZE);
}

/* False sets errno. */
static bool read_head(int fd, struct input_head *head)
{
	off_t start = lseek(fd, 0, SEEK_CUR);

	*head = (struct input_head){ .consumed = start < 0 };
	while (head->size < sizeof(head->bytes)) {
		ssize_t got = TEMP_FAILURE_RETRY(
			read(fd, head->bytes + head->size, sizeof(head->bytes) - head->size));

		if (got < 0)
			return false;
		if (!got)
			break;
		head->size += (size_t)got;
	}
	return head->consumed || lseek(fd, start, SEEK_SET) == start;
}

bool load_is_recording(const char *path)
{
	AUTO_CLOSE int fd = file_open_regular(AT_FDCWD, path);
	struct input_head head;

	return fd >= 0 && read_head(fd, &head) && load_has_magic(head.bytes, head.size);
}

struct error *load_has_two_counts(const char *path, bool *has)
{
	AUTO_CLOSE int fd = file_open_regular(AT_FDCWD, path);
	struct error *error = NULL;

	*has = false;
	if (fd >= 0 && !load_is_recording(path))
		error = import_has_two_counts(&(struct import_input){ path, .fd = fd }, has);
	return error ? error_with_context(error, "%s", path) : NULL;
}

struct error *load_refuse_overwriting(const char *path)
{
	if (!load_is_recording(path))
		return NULL;
	return error_with_remedy(error_new(ERROR_ARGUMENT,
					   "%s is a recording, which the output would replace",
					   path),
				 "Name another file with -o.");
}

/* Gives -1 for all that the reader of recordings should open, or explain why it cannot. */
static int open_for_head(const char *path)
{
	struct stat status;

	if (!strcmp(path, "-"))
		return isatty(STDIN_FILENO) ? -1 : fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
	if (!stat(path, &status) && S_ISFIFO(status.st_mode))
		return open(path, O_RDONLY | O_CLOEXEC);
	return file_open_regular(AT_FDCWD, path);
}

static bool is_regular_or_folder(const char *path)
{
	struct stat status;

	return !(strcmp(path, "-") ? stat(path, &status) : fstat(STDIN_FILENO, &status)) &&
	       (S_ISREG(status.st_mode) || S_ISDIR(status.st_mode));
}

struct error *load_input(const struct analysis_options *options,
			 const struct aggregate_options *wanted, struct analysis **analysis,
			 struct profile **imported)
{
	const char *path = options->recording.path;
	const char *name = strcmp(path, "-") != 0 ? path : "standard input";
	AUTO_CLOSE int fd = open_for_head(path);
	struct input_head head = { 0 };

	*analysis = NULL;
	*imported = NULL;
	if (fd >= 0 && !read_head(fd, &head) && errno != EISDIR)
		return error_from_errno(errno, "cannot read %s", name);
	/* An empty file counts, since it is what a recorder leaves that could not start. */
	if (fits_magic(head.bytes, head.size)) {
		struct opened_input opened = { fd, head.bytes, head.size };
		struct analysis_options passed = *options;

		passed.recording.keeps_heads = wanted && tally_takes_heads(wanted);
		passed.recording.opened = head.consumed ? &opened : NULL;
		/* A pipe cannot be opened again. */
		passed.recording.uses_index = is_regular_or_folder(path);
		return analysis_open(&passed, analysis);
	}

	if (options->recording.since || options->recording.until)
		return error_with_remedy(error_new(ERROR_ARGUMENT, "%s has no times", name),
					 "Only a recording has: leave out --since and --until.");
	struct import_input input = { name, head.bytes, head.consumed ? head.size : 0, fd };
	struct import_options import = {
		.filter = wanted->filter,
		.stacks = wanted->stacks,
		.inlines = wanted->inlines,
		.lines = wanted->lines,
		.max_depth = wanted->max_depth,
		.column = wanted->column,
	};

	return import_profile(&input, &import, imported);
}

struct error *load_recorded(const struct analysis_options *options,
			    const struct aggregate_options *wanted, struct analysis **analysis,
			    struct profile **profile)
{
	struct error *error = analysis_profile(*analysis, wanted, profile);

	if (!error || !recording_index_is_stale((*analysis)->recording))
		return error;
	error_destroy(error);
	analysis_destroy(TAKE(*analysis));
	TRY(analysis_open(options, analysis));
	return analysis_profile(*analysis, wanted, profile);
}

struct error *load_profile(const struct analysis_options *options,
			   const struct aggregate_options *wanted, struct analysis **analysis,
			   struct profile **profile)
{
	AUTO(analysis) struct analysis *opened = NULL;

	*analysis = NULL;
	TRY(load_input(options, wanted, &opened, profile));
	if (opened)
		TRY(load_recorded(options, wanted, &opened, profile));
	*analysis = TAKE(opened);
	return NULL;
}
