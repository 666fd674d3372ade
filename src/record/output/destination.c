#include "record/output/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/file.h"
#include "base/text.h"

static struct error *cannot_write(int cause, const char *path)
{
	return error_with_remedy(error_from_errno(cause, "cannot write %s", path),
				 "Name another file with -o.");
}

static struct error *open_standard_output(struct destination *destination)
{
	if (isatty(STDOUT_FILENO))
		return error_with_remedy(
			error_new(ERROR_ARGUMENT, "will not write a recording to a terminal"),
			"Pipe it into `perfline report -i -`, or name a file with -o.");
	destination->name = "standard output";
	destination->is_stream = true;
	destination->fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	return destination->fd < 0 ? cannot_write(errno, destination->name) : NULL;
}

static bool read_id(const char *variable, uint32_t *id)
{
	const char *text = secure_getenv(variable);
	uint64_t number;

	if (!text || !text_to_number(text, &number) || number >= UINT32_MAX)
		return false;
	*id = (uint32_t)number;
	return true;
}

/* Some file systems know no owners, and a recording is worth having there too. */
bool destination_give_to_sudo_user(int fd)
{
	uint32_t user, group = UINT32_MAX;

	if (geteuid() || !read_id("SUDO_UID", &user))
		return false;
	read_id("SUDO_GID", &group);
	return !fchown(fd, user, group);
}

static struct error *begin_file(struct destination *destination)
{
	const char *path = destination->path;
	int folder_length = (int)(text_base_name(path) - path);
	AUTO_FREE char *early_path = NULL;

	if (asprintf(&early_path, "%.*s.perfline-XXXXXX", folder_length, path) < 0) {
		early_path = NULL;
		return error_no_memory();
	}
	destination->fd = mkostemp(early_path, O_CLOEXEC);
	if (destination->fd < 0)
		return cannot_write(errno, destination->name);
	destination->early_path = TAKE(early_path);
	fchmod(destination->fd, S_IRUSR | S_IWUSR);
	destination_give_to_sudo_user(destination->fd);
	return NULL;
}

bool destination_is_standard_output(const char *path)
{
	return !strcmp(path, "-") || !strcmp(path, "/dev/stdout");
}

struct error *destination_open(struct destination *destination, const char *path)
{
	struct stat status;

	if (destination_is_standard_output(path))
		return open_standard_output(destination);
	destination->name = path;
	if (stat(path, &status)) {
		if (errno != ENOENT || !*text_base_name(path))
			return cannot_write(errno, path);
		TRY_ALLOC(destination->path = strdup(path));
		return begin_file(destination);
	}
	if (S_ISREG(status.st_mode)) {
		/* A link such as /dev/fd/3 must never be the one that is renamed. */
		destination->path = realpath(path, NULL);
		return destination->path ? begin_file(destination) : cannot_write(errno, path);
	}
	destination->is_stream = true;
	destination->fd = open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
	return destination->fd < 0 ? cannot_write(errno, path) : NULL;
}

static struct error *keep_previous(const char *path)
{
	AUTO_FREE char *old_path = NULL;
	struct stat status;

	/* An empty file must not push out a real recording. */
	if (stat(path, &status) || !status.st_size)
		return NULL;
	if (asprintf(&old_path, "%s.old", path) < 0) {
		old_path = NULL;
		return error_no_memory();
	}
	/* ext4 writes a file out to the disk when it is renamed over another. */
	unlink(old_path);
	if (rename(path, old_path))
		return error_with_remedy(
			error_from_errno(errno, "cannot keep %s as %s", path, old_path),
			"Name another file with -o.");
	return NULL;
}

struct error *destination_commit(struct destination *destination)
{
	if (!destination->early_path)
		return NULL;
	TRY(keep_previous(destination->path));
	if (rename(destination->early_path, destination->path))
		return cannot_write(errno, destination->name);
	free(TAKE(destination->early_path));
	return NULL;
}

bool destination_add_notices(const struct destination *destination, struct notices *notices)
{
	char link[32], now[PATH_MAX];
	struct stat status;

	if (!destination->path || fstat(destination->fd, &status) || !status.st_nlink ||
	    file_is_at(&status, destination->path))
		return true;
	snprintf(link, sizeof(link), "/proc/self/fd/%d", destination->fd);
	ssize_t length = readlink(link, now, sizeof(now) - 1);

	now[MAX(length, 0)] = '\0';
	return notices_add(notices, "Give recorders that run together different files with -o.",
			   "%s was renamed while it was written, and is now %s", destination->name,
			   *now ? now : "elsewhere");
}

struct error *destination_close(struct destination *destination)
{
	struct stat status;

	if (destination->path && !fstat(destination->fd, &status) && !status.st_nlink)
		return error_with_remedy(
			error_new(ERROR_NOT_FOUND,
				  "the recording is lost: %s was deleted or replaced while it was "
				  "written",
				  destination->name),
			"Give recorders that run together different files with -o.");
	int fd = take_fd(&destination->fd);

	if (fd >= 0 && close(fd) && errno != EINTR)
		return cannot_write(errno, destination->name);
	return NULL;
}

void destination_deinit(struct destination *destination)
{
	cleanup_close(&destination->fd);
	if (destination->early_path)
		unlink(destination->early_path);
	free(destination->early_path);
	free(destination->path);
	*destination = NO_DESTINATION;
}
