#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>

#include "base/cleanup.h"
#include "base/draft.h"

int file_open_regular(int directory, const char *path)
{
	struct stat status;

	if (fstatat(directory, path, &status, 0))
		return -1;
	if (S_ISREG(status.st_mode)) {
		/* The name may have been given to something else meanwhile. */
		int fd = openat(directory, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);

		if (fd < 0 || (!fstat(fd, &status) && S_ISREG(status.st_mode)))
			return fd;
		close(fd);
	}
	errno = EINVAL;
	return -1;
}

struct error *file_read_all(int fd, size_t limit, struct output *into)
{
	for (size_t total = 0;;) {
		size_t wanted = MIN(MAX(total, 4 * KIB), 4 * MIB);
		char *room = output_room(into, wanted);

		TRY_ALLOC(room);
		ssize_t got = TEMP_FAILURE_RETRY(read(fd, room, wanted));

		if (got < 0)
			return error_from_errno(errno, "cannot read");
		if (!got)
			return NULL;
		into->size += (size_t)got;
		total += (size_t)got;
		if (total > limit)
			return error_new(ERROR_LIMIT, "larger than the limit of %zu bytes", limit);
	}
}

struct error *file_read_path(int directory, const char *path, size_t limit, struct output *into)
{
	AUTO_CLOSE int fd = file_open_regular(directory, path);

	if (fd < 0 && errno == EINVAL)
		return error_new(ERROR_ARGUMENT, "%s is not a regular file", path);
	if (fd < 0)
		return error_from_errno(errno, "cannot open %s", path);
	struct error *error = file_read_all(fd, limit, into);

	return error ? error_with_context(error, "%s", path) : NULL;
}

bool file_read_line(int directory, const char *path, char *line, size_t size)
{
	AUTO_CLOSE int fd = openat(directory, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	ssize_t got = fd < 0 ? -1 : TEMP_FAILURE_RETRY(read(fd, line, size - 1));

	if (got < 0)
		return false;
	line[got] = '\0';
	line[strcspn(line, "\n")] = '\0';
	return true;
}

struct error *file_read_at(int fd, void *bytes, size_t size, uint64_t offset)
{
	for (size_t done = 0; done < size;) {
		uint64_t at = offset + done;
		ssize_t got = 0;

		if (at < INT64_MAX - size)
			got = TEMP_FAILURE_RETRY(
				pread(fd, (char *)bytes + done, size - done, (off_t)at));
		if (got < 0)
			return error_from_errno(errno, "cannot read at offset %" PRIu64, at);
		if (!got)
			return error_new(ERROR_FORMAT, "the file ends early, at offset %" PRIu64,
					 at);
		done += (size_t)got;
	}
	return NULL;
}

int file_write_all(int fd, const void *bytes, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t put = write(fd, (const char *)bytes + done, size - done);

		if (put >= 0)
			done += (size_t)put;
		else if (errno == EAGAIN)
			poll(&(struct pollfd){ .fd = fd, .events = POLLOUT }, 1, -1);
		else if (errno != EINTR)
			return errno;
	}
	return 0;
}

struct error *file_create_scratch(int *fd)
{
	/* /var/tmp comes before /tmp, which is often kept in memory. */
	const char *folders[] = { secure_getenv("TMPDIR"), "/var/tmp", "/tmp" };
	int failure = 0;

	for (size_t i = 0; i < ARRAY_SIZE(folders); i++) {
		char path[PATH_MAX];

		if (!folders[i] || !*folders[i])
			continue;
		snprintf(path, sizeof(path), "%s/perfline-XXXXXX", folders[i]);
		*fd = mkostemp(path, O_CLOEXEC);
		if (*fd >= 0) {
			unlink(path);
			return NULL;
		}
		failure = errno;
	}
	return error_with_remedy(error_from_errno(failure, "cannot make a scratch file"),
				 "Set TMPDIR to a folder that you may write to.");
}

static struct error *write_through(int fd, file_writer *writer, void *context)
{
	CLEANUP(output_deinit) struct output output = OUTPUT_TO_FD(fd);

	TRY(writer(context, &output));
	return output_flush(&output);
}

static struct error *cannot_write(const char *path)
{
	return error_with_remedy(error_from_errno(errno, "cannot write %s", path),
				 "Name a file in a folder that you may write to.");
}

struct error *file_replace(const char *path, file_writer *writer, void *context)
{
	struct stat old;
	bool exists = !stat(path, &old);
	AUTO_CLOSE int fd = -1;

	if (exists && !S_ISREG(old.st_mode)) {
		fd = open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
		return fd < 0 ? cannot_write(path) : write_through(fd, writer, context);
	}

	/* Through a symbolic link, it is the file behind it that is replaced. */
	AUTO_FREE char *resolved = exists ? realpath(path, NULL) : NULL;
	const char *target = resolved ? resolved : path;

	fd = draft_open(target, exists ? old.st_mode & 0777 : 0666);
	if (fd < 0)
		return cannot_write(path);
	/* The umask may have cut it. */
	if (exists)
		fchmod(fd, old.st_mode & 0777);
	TRY(write_through(fd, writer, context));
	errno = draft_commit(fd, target);
	return errno ? cannot_write(path) : NULL;
}
