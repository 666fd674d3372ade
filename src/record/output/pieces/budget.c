#include "record/output/pieces/budget.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>

#include "analysis/file/load.h"
#include "base/clock.h"
#include "base/directory.h"
#include "base/file.h"
#include "base/text.h"
#include "base/workers.h"
#include "record/output/destination.h"

#define LOCK_NAME ".lock"
#define HIDDEN_PREFIX ".perfline-piece-"

struct hidden_name {
	char text[sizeof(HIDDEN_PREFIX) + 20];
};

static struct hidden_name hidden_name(const struct listed_piece *piece)
{
	struct hidden_name name;

	snprintf(name.text, sizeof(name.text), HIDDEN_PREFIX "%ju", (uintmax_t)piece->number);
	return name;
}

static struct error *cannot_keep(const struct kept_folder *folder)
{
	int cause = errno;

	return error_with_remedy(error_from_errno(cause, "cannot keep pieces in %s", folder->path),
				 cause == ENOTDIR ? "With --keep, -o names a folder."
						  : "Name another folder with -o.");
}

static struct error *lock(struct kept_folder *folder)
{
	folder->lock_fd = openat(folder->fd, LOCK_NAME, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC,
				 S_IRUSR | S_IWUSR);
	if (folder->lock_fd < 0)
		return cannot_keep(folder);
	if (!flock(folder->lock_fd, LOCK_EX | LOCK_NB))
		return NULL;
	if (errno != EWOULDBLOCK)
		return cannot_keep(folder);
	return error_with_remedy(
		error_new(ERROR_ARGUMENT, "another recorder is writing to %s", folder->path),
		"Stop that one, or name another folder with -o.");
}

static bool is_hidden_name(const char *name)
{
	if (!text_starts_with(name, HIDDEN_PREFIX))
		return false;
	const char *number = name + strlen(HIDDEN_PREFIX);

	return *number && !number[strspn(number, "0123456789")];
}

/* A recorder that was killed may have left one that never got its name. */
static void delete_hidden_files(const struct kept_folder *folder)
{
	AUTO_CLOSE_DIRECTORY DIR *entries = directory_open(folder->fd, ".");

	for (const struct dirent *entry; (entry = directory_next(entries));)
		if (is_hidden_name(entry->d_name))
			unlinkat(folder->fd, entry->d_name, 0);
}

/* A reboot can leave a new piece empty, or with zeros. */
static bool is_a_piece(const struct kept_folder *folder, const char *name, struct stat *status)
{
	static const char zeros[8];
	char magic[sizeof(zeros)] = { 0 };

	if (fstatat(folder->fd, name, status, AT_SYMLINK_NOFOLLOW) || !S_ISREG(status->st_mode))
		return false;
	AUTO_CLOSE int fd = file_open_regular(folder->fd, name);

	return fd >= 0 && read(fd, magic, sizeof(magic)) >= 0 &&
	       (load_has_magic(magic, sizeof(magic)) || !memcmp(magic, zeros, sizeof(magic)));
}

static struct error *take_over_pieces(struct kept_folder *folder)
{
	AUTO_VECTOR struct piece_list list = { 0 };
	struct stat status;

	TRY(pieces_list(folder->fd, &list));
	vector_for_each(listed, &list) {
		folder->last_number = listed->number;
		if (!is_a_piece(folder, listed->name, &status))
			continue;
		folder->used += (uint64_t)status.st_size;
		TRY(kept_folder_add(folder,
				    (struct closed_piece){ *listed, (uint64_t)status.st_size,
							   clock_nanoseconds(status.st_mtim) }));
	}
	return NULL;
}

struct error *kept_folder_open(struct kept_folder *folder, const char *path,
			       const struct piece_options *options)
{
	bool is_new = !mkdir(path, S_IRWXU);

	folder->path = path;
	folder->options = options;
	if (!is_new && errno != EEXIST)
		return cannot_keep(folder);
	folder->fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC | (is_new ? O_NOFOLLOW : 0));
	if (folder->fd < 0)
		return cannot_keep(folder);
	TRY(lock(folder));
	if (is_new && destination_give_to_sudo_user(folder->fd))
		destination_give_to_sudo_user(folder->lock_fd);
	delete_hidden_files(folder);
	return take_over_pieces(folder);
}

void kept_folder_deinit(struct kept_folder *folder)
{
	cleanup_close(&folder->fd);
	cleanup_close(&folder->lock_fd);
	vector_deinit(&folder->closed);
}

int kept_folder_create(struct kept_folder *folder, const struct listed_piece *piece)
{
	for (;;) {
		int fd = openat(folder->fd, hidden_name(piece).text,
				O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC | O_LARGEFILE,
				S_IRUSR | S_IWUSR);
		int cause = errno;

		if (fd >= 0) {
			destination_give_to_sudo_user(fd);
			return fd;
		}
		if ((cause != ENOSPC && cause != EDQUOT) || !kept_folder_delete_oldest(folder)) {
			errno = cause;
			return -1;
		}
	}
}

bool kept_folder_publish(struct kept_folder *folder, const struct listed_piece *piece)
{
	return !renameat(folder->fd, hidden_name(piece).text, folder->fd, piece->name);
}

void kept_folder_discard(struct kept_folder *folder, const struct listed_piece *piece)
{
	unlinkat(folder->fd, hidden_name(piece).text, 0);
}

/* One that someone has moved away or deleted is just as gone. One that cannot be deleted still
 * takes its room. */
static bool delete_oldest(struct kept_folder *folder)
{
	struct closed_piece *pieces = folder->closed.items;

	if (!folder->closed.count)
		return false;
	if (!unlinkat(folder->fd, pieces[0].listed.name, 0) || errno == ENOENT)
		folder->used -= pieces[0].size;
	memmove(pieces, pieces + 1, --folder->closed.count * sizeof(*pieces));
	return true;
}

bool kept_folder_reserve(struct kept_folder *folder, uint64_t size)
{
	uint64_t limit = folder->options->keep_size ?: UINT64_MAX;
	LOCKED(&folder->mutex);

	if (size > limit)
		return false;
	while (folder->used > limit - size)
		if (!delete_oldest(folder))
			return false;
	folder->used += size;
	return true;
}

void kept_folder_release(struct kept_folder *folder, uint64_t size)
{
	LOCKED(&folder->mutex);

	assert(size <= folder->used);
	folder->used -= size;
}

struct error *kept_folder_add(struct kept_folder *folder, struct closed_piece piece)
{
	LOCKED(&folder->mutex);

	TRY_ALLOC(vector_push(&folder->closed, piece));
	return NULL;
}

bool kept_folder_delete_oldest(struct kept_folder *folder)
{
	LOCKED(&folder->mutex);

	return delete_oldest(folder);
}

void kept_folder_expire(struct kept_folder *folder)
{
	uint64_t now = clock_read(CLOCK_REALTIME), age = folder->options->keep_time;
	LOCKED(&folder->mutex);

	while (age && folder->closed.count &&
	       saturating_add(folder->closed.items[0].end, age) < now)
		delete_oldest(folder);
}
