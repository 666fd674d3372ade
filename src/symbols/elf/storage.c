#include "symbols/elf/storage.h"

#include <fcntl.h>
#include <sys/resource.h>

#include "base/cleanup.h"
#include "base/file.h"

#define COPY_MAX (16 * MIB)
#define ALL_COPIES_MAX (128 * MIB)

void storage_budget_init(struct storage_budget *budget)
{
	struct rlimit limit = { .rlim_cur = 1024 };

	getrlimit(RLIMIT_NOFILE, &limit);
	atomic_init(&budget->descriptors, (long)MIN(limit.rlim_cur / 4, (rlim_t)1 << 20));
	atomic_init(&budget->copied_bytes, ALL_COPIES_MAX);
}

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
	if (storage->fd >= 0)
		close(take_fd(&storage->fd));
	if (storage->budget)
		storage->budget->descriptors++;
	storage->budget = NULL;
}

void storage_deinit(struct storage *storage)
{
	release_descriptor(storage);
	if (storage->copy_budget)
		TAKE(storage->copy_budget)->copied_bytes += (long)storage->size;
	free(TAKE(storage->memory));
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
	if (storage->memory) {
		memcpy(bytes, storage->memory + offset, size);
		return true;
	}
	AUTO_CLOSE int opened = storage->path ? file_open_regular(AT_FDCWD, storage->path) : -1;
	int fd = storage->path ? opened : storage->fd;

	/* Checked afterwards, so that no write can fall between the check and the read. */
	return fd >= 0 && read_exactly(fd, offset, bytes, size) && is_unchanged(storage, fd);
}

bool storage_has_changed(const struct storage *storage)
{
	char byte;

	return !storage_read(storage, 0, &byte, 1);
}

void storage_copy(struct storage *storage, struct storage_budget *budget)
{
	if (storage->memory || storage->size > COPY_MAX ||
	    budget->copied_bytes < (long)storage->size)
		return;
	AUTO_FREE uint8_t *copy = malloc((size_t)storage->size);

	if (!copy || !storage_read(storage, 0, copy, (size_t)storage->size))
		return;
	budget->copied_bytes -= (long)storage->size;
	storage->copy_budget = budget;
	release_descriptor(storage);
	storage->memory = TAKE(copy);
}

void storage_settle(struct storage *storage, struct storage_budget *budget, const char *path)
{
	if (storage->fd < 0)
		return;
	storage->budget = budget;
	if (budget->descriptors-- > 0)
		return;
	/* If neither works the descriptor is kept, as it is the only way to the file. */
	if (path && (storage->path = strdup(path)))
		release_descriptor(storage);
	else
		storage_copy(storage, budget);
}
