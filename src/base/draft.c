#include "base/draft.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/sendfile.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/text.h"

enum {
	NAME_ATTEMPTS = 100
};

struct temporary_name {
	char text[PATH_MAX + 48];
};

static int folder_length(const char *path)
{
	return (int)(text_base_name(path) - path);
}

static void choose_name(struct temporary_name *name, const char *path, unsigned attempt)
{
	snprintf(name->text, sizeof(name->text), "%.*s.perfline-%d-%u", folder_length(path), path,
		 (int)getpid(), attempt);
}

static int create_named(struct temporary_name *name, const char *path, mode_t mode)
{
	for (unsigned attempt = 0;; attempt++) {
		choose_name(name, path, attempt);
		int fd =
			open(name->text, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC | O_LARGEFILE, mode);

		if (fd >= 0 || errno != EEXIST || attempt == NAME_ATTEMPTS)
			return fd;
	}
}

static sigset_t hold_signals(void)
{
	sigset_t all, before;

	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &before);
	return before;
}

static void restore_signals(const sigset_t *before)
{
	pthread_sigmask(SIG_SETMASK, before, NULL);
}

int draft_open(const char *path, mode_t mode)
{
	struct temporary_name name;

	snprintf(name.text, sizeof(name.text), "%.*s.", folder_length(path), path);
	int fd = open(name.text, O_TMPFILE | O_RDWR | O_CLOEXEC | O_LARGEFILE, mode);

	if (fd >= 0)
		return fd;
	/* NFS and FAT have no O_TMPFILE. */
	CLEANUP(restore_signals) sigset_t before = hold_signals();

	fd = create_named(&name, path, mode);
	if (fd >= 0)
		unlink(name.text);
	return fd;
}

static bool link_beside(int fd, struct temporary_name *name, const char *path)
{
	char link[32];

	snprintf(link, sizeof(link), "/proc/self/fd/%d", fd);
	choose_name(name, path, 0);
	return !linkat(AT_FDCWD, link, AT_FDCWD, name->text, AT_SYMLINK_FOLLOW);
}

/* A file that has been unlinked cannot be linked again, nor can any without /proc. */
static int copy_beside(int fd, struct temporary_name *name, const char *path)
{
	struct stat64 status;
	int copy = fstat64(fd, &status) ? -1 : create_named(name, path, S_IRUSR | S_IWUSR);
	off64_t done = 0;
	ssize_t sent;

	if (copy < 0)
		return errno;
	fchmod(copy, status.st_mode & 0777);
	while ((sent = sendfile64(copy, fd, &done, 64 * MIB)) > 0)
		continue;
	int failure = sent < 0 ? errno : 0;

	if (close(copy) && !failure)
		failure = errno;
	if (failure)
		unlink(name->text);
	return failure;
}

int draft_commit(int fd, const char *path)
{
	CLEANUP(restore_signals) sigset_t before = hold_signals();
	struct temporary_name name;
	int failure = link_beside(fd, &name, path) ? 0 : copy_beside(fd, &name, path);

	if (failure || !rename(name.text, path))
		return failure;
	failure = errno;
	unlink(name.text);
	return failure;
}
