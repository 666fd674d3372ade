#include "cli/copy.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>

#include "base/draft.h"
#include "base/file.h"
#include "cli/console.h"
#include "format/repair.h"

struct error *copy_check_output(const char *input, const char *output)
{
	if (!strcmp(output, "-"))
		return console_is_terminal()
			       ? error_with_remedy(error_new(ERROR_ARGUMENT,
							     "a recording is not for a terminal"),
						   "Pipe it into a reader, or name a file with -o.")
			       : NULL;

	AUTO_FREE char *copy = strdup(output);
	struct stat original, existing;

	TRY_ALLOC(copy);
	if (!(strcmp(input, "-") ? stat(input, &original) : fstat(STDIN_FILENO, &original)) &&
	    (file_is_at(&original, output) || file_is_at(&original, dirname(copy))))
		return error_with_remedy(
			error_new(ERROR_ARGUMENT, "writing %s would change the original", output),
			"Name another file with -o.");
	if (!stat(output, &existing) && !S_ISREG(existing.st_mode))
		return error_with_remedy(
			error_new(ERROR_ARGUMENT, "%s is not a regular file", output),
			"Name another file with -o, or write a pipe with -o -.");
	return NULL;
}

/* The copy is private, as a recording is, and gets its name only once it is whole. */
static struct error *write_file(const struct recording *recording, const char *path,
				const struct progress *progress)
{
	AUTO_CLOSE int fd = draft_open(path, S_IRUSR | S_IWUSR);

	if (fd < 0)
		return error_with_remedy(error_from_errno(errno, "cannot write %s", path),
					 "Name a file in a folder that you may write to, with -o.");
	struct error *error = recording_repair(
		recording, (struct writer_options){ .fd = fd, .name = path }, progress);

	if (error && error->kind == ERROR_SYSTEM)
		error = error_with_remedy(error,
					  "Free some space, or write to another disk with -o.");
	TRY(error);
	int failure = draft_commit(fd, path);

	return failure ? error_from_errno(failure, "cannot write %s", path) : NULL;
}

struct error *copy_write(const struct recording *recording, const char *output,
			 const struct progress *progress)
{
	if (strcmp(output, "-") != 0)
		return write_file(recording, output, progress);
	return recording_repair(
		recording,
		(struct writer_options){ STDOUT_FILENO, "standard output", .pipe = true },
		progress);
}
