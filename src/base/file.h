/* Files by descriptor. Every descriptor made here is closed on exec. */
#pragma once

#include <sys/stat.h>

#include "base/output.h"

/* Opens a regular file for reading, and nothing else: never a FIFO or a device, on which even
 * open() may block or act. `directory` may be AT_FDCWD. Gives -1 and errno (EINVAL if irregular).
 */
int file_open_regular(int directory, const char *path);

/* Appends the rest of `fd` to an output to memory. More than `limit` bytes is ERROR_LIMIT. */
MUST_USE struct error *file_read_all(int fd, size_t limit, struct output *into);
/* The same for a regular file by name, which includes those of /proc and /sys. */
MUST_USE struct error *file_read_path(int directory, const char *path, size_t limit,
				      struct output *into);
/* The first line of a small file, without its newline and cut to fit. False sets errno. */
MUST_USE bool file_read_line(int directory, const char *path, char *line, size_t size);

/* Reads exactly `size` bytes at `offset`. An early end is ERROR_FORMAT. */
MUST_USE struct error *file_read_at(int fd, void *bytes, size_t size, uint64_t offset);
/* Gives 0, or the errno. */
MUST_USE int file_write_all(int fd, const void *bytes, size_t size);

/* A nameless file for reading and writing, in $TMPDIR, /var/tmp or /tmp. */
MUST_USE struct error *file_create_scratch(int *fd);

typedef struct error *file_writer(void *context, struct output *output);

/* Calls `writer` with an output to `path`. A regular file is replaced only once all of it has been
 * written, and keeps its mode. Anything else, such as a device, is written in place. */
MUST_USE struct error *file_replace(const char *path, file_writer *writer, void *context);

static inline bool same_file(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* Whether `path` names that file. */
static inline bool file_is_at(const struct stat *file, const char *path)
{
	struct stat status;

	return !stat(path, &status) && same_file(&status, file);
}
