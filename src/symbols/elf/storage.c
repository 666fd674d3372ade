#include "symbols/elf/storage.h"

#include <fcntl.h>

#include "base/cleanup.h"

#define COPY_MAX (16 * MIB)

static void unlock(struct storage **storage)
{
	pthread_rwlock_unlock(&(*storage)->lock);
}

/* Holds the lock, for reading or for writing, to the end of the scope. */
#define GUARDED(storage_, way)                                                  \
	CLEANUP(unlock) struct storage *guarded = (struct storage *)(storage_); \
	pthread_rwlock_##way##lock(&guarded->lock)

bool storage_init_fd(struct storage *storage, int fd)
{
	*storage = (struct storage){ .fd = fd };
	if (fstat(fd, &storage->status) || !S_ISREG(storage->status.st_mode)) {
		storage_deinit(storage);
		return false;
	}
	storage->size = (uint64_t)storage->status.st_size;
	return true;
}

void storage_init_memory(struct storage *storage, void *bytes, size_t size)
{
	*storage = (struct storage){ .fd = -1, .memory = bytes, .size = size };
}

static void release_descriptor(struct storage *storage)
{
	if (storage->fd < 0)
		return;
	close(take_fd(&storage->fd));
	if (storage->budget)
		storage_budget_give_back(storage->budget);
}

static void release_memory(struct storage *storage)
{
	if (storage->is_copy)
		storage->budget->copied_bytes += (long)storage->size;
	storage->is_copy = false;
	free(TAKE(storage->memory));
}

void storage_deinit(struct storage *storage)
{
	release_descriptor(storage);
	release_memory(storage);
	free(TAKE(storage->path));
}

static bool read_exactly(int fd, uint64_t offset, void *bytes, size_t size)
{
	struct error *error = file_read_at(fd, bytes, size, offset);
	bool done = !error;

	error_destroy(error);
	return done;
}

static bool is_unchanged(const struct storage *storage, int fd)
{
	const struct stat *then = &storage->status;
	uint8_t mark[sizeof(storage->mark.bytes)];
	struct stat now;

	if (fstat(fd, &now) || now.st_size != then->st_size)
		return false;
	if (same_file(&now, then) && now.st_mtim.tv_sec == then->st_mtim.tv_sec &&
	    now.st_mtim.tv_nsec == then->st_mtim.tv_nsec)
		return true;
	return storage->mark.size &&
	       read_exactly(fd, storage->mark.offset, mark, storage->mark.size) &&
	       !memcmp(mark, storage->mark.bytes, storage->mark.size);
}

bool storage_read(const struct storage *storage, uint64_t offset, void *bytes, size_t size)
{
	if (offset > storage->size || size > storage->size - offset)
		return false;
	GUARDED(storage, rd);

	if (storage->memory) {
		memcpy(bytes, storage->memory + offset, size);
		return true;
	}
	AUTO_CLOSE int opened = -1;
	int fd = storage->fd;

	if (fd < 0 && storage->path)
		fd = opened = storage_budget_check(storage->budget,
						   file_open_regular(AT_FDCWD, storage->path));
	if (fd < 0)
		return false;
	bool was_read = read_exactly(fd, offset, bytes, size);

	/* Checked afterwards, so that no write can fall between the check and the read. */
	if (is_unchanged(storage, fd))
		return was_read;
	guarded->has_changed = true;
	return false;
}

bool storage_has_changed(const struct storage *storage)
{
	return storage->has_changed;
}

void storage_copy(struct storage *storage)
{
	struct storage_budget *budget = storage->budget;

	if (storage_hold(storage) != HOLDS_DESCRIPTOR || storage->size > COPY_MAX ||
	    budget->copied_bytes < (long)storage->size)
		return;
	AUTO_FREE uint8_t *copy = malloc((size_t)storage->size);

	if (!copy || !storage_read(storage, 0, copy, (size_t)storage->size))
		return;
	GUARDED(storage, wr);

	if (storage->memory)
		return;
	budget->copied_bytes -= (long)storage->size;
	release_descriptor(storage);
	storage->is_copy = true;
	storage->memory = TAKE(copy);
}

static void count_descriptor(struct storage *storage)
{
	if (storage_budget_take(storage->budget))
		return;
	/* If neither works the descriptor is kept, as it is the only way to the file. */
	if (storage->path)
		storage_let_go(storage);
	else
		storage_copy(storage);
}

void storage_settle(struct storage *storage, struct storage_budget *budget, const char *path)
{
	if (storage->fd < 0)
		return;
	storage->budget = budget;
	storage->path = path ? strdup(path) : NULL;
	count_descriptor(storage);
}

enum storage_hold storage_hold(struct storage *storage)
{
	GUARDED(storage, rd);

	if (storage->fd >= 0)
		return HOLDS_DESCRIPTOR;
	return storage->is_copy ? HOLDS_COPY : HOLDS_NOTHING;
}

bool storage_holds_deleted_file(struct storage *storage)
{
	GUARDED(storage, rd);
	struct stat status;

	return storage->fd >= 0 && !fstat(storage->fd, &status) && !status.st_nlink;
}

void storage_let_go(struct storage *storage)
{
	GUARDED(storage, wr);

	release_descriptor(storage);
	if (storage->is_copy)
		release_memory(storage);
}

static bool adopt_descriptor(struct storage *storage, int *fd)
{
	GUARDED(storage, wr);

	if (storage->fd >= 0 || storage->memory)
		return false;
	storage->fd = take_fd(fd);
	return true;
}

bool storage_take_up(struct storage *storage, int fd)
{
	AUTO_CLOSE int offered = fd;

	if (fd < 0 || !is_unchanged(storage, fd))
		return false;
	if (adopt_descriptor(storage, &offered))
		count_descriptor(storage);
	return true;
}
