/* Where a file's bytes come from: memory, a descriptor, or else a path that is opened for each
 * read. A descriptor keeps a file system busy and a deleted file's blocks in use, so it can be let
 * go of and taken up again. Once it is settled, all of it is safe on any thread. */
#pragma once

#include <pthread.h>
#include <sys/stat.h>

#include "base/file.h"
#include "symbols/elf/budget.h"

struct storage {
	pthread_rwlock_t lock; /* of `fd` and `memory` */
	int fd; /* or -1 */
	uint8_t *memory; /* or NULL */
	char *path; /* leads to the file, or is NULL */
	uint64_t size;
	struct stat status; /* when it was opened */
	struct storage_budget *budget; /* NULL until it is settled */
	bool is_copy; /* `memory` is that of a file, and counts against the budget */
	atomic_bool has_changed;
	/* Bytes that tell whether a file with a new time is still the same. Size 0 if none do. */
	struct {
		uint64_t offset;
		size_t size;
		uint8_t bytes[20];
	} mark;
};

/* Both take over what they are given, also on failure. */
MUST_USE bool storage_init_fd(struct storage *storage, int fd);
void storage_init_memory(struct storage *storage, void *bytes, size_t size);
void storage_deinit(struct storage *storage);

/* Decides how the file is held from now on. `path` leads to the same file, or is NULL. */
void storage_settle(struct storage *storage, struct storage_budget *budget, const char *path);
/* Trades the descriptor for a copy in memory, if the file is small enough for the budget. */
void storage_copy(struct storage *storage);

enum storage_hold {
	HOLDS_NOTHING, /* that could be let go of */
	HOLDS_COPY,
	HOLDS_DESCRIPTOR,
};

enum storage_hold storage_hold(struct storage *storage);
bool storage_holds_deleted_file(struct storage *storage);
/* Closes the descriptor or frees the copy. Reads then depend on the path. */
void storage_let_go(struct storage *storage);
/* Takes over `fd`, which may be -1. True if it is the same file, which is then held again. */
bool storage_take_up(struct storage *storage, int fd);

/* False if the bytes lie outside the file, or the file has been overwritten since it was opened. */
MUST_USE bool storage_read(const struct storage *storage, uint64_t offset, void *bytes,
			   size_t size);
/* Whether a read has failed because the file was overwritten. */
bool storage_has_changed(const struct storage *storage);
