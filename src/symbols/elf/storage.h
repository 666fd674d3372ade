/* Where a file's bytes come from: a descriptor, a path that is opened for each read once
 * descriptors run short, or memory. Reading is safe on any thread. */
#pragma once

#include <stdatomic.h>
#include <sys/stat.h>

#include "base/compiler.h"
#include "base/file.h"

/* What the files of one `struct symbols` may still take. */
struct storage_budget {
	atomic_long descriptors;
	atomic_long copied_bytes;
};

struct storage {
	int fd; /* or -1 */
	uint8_t *memory; /* or NULL */
	char *path; /* where there is neither */
	uint64_t size;
	struct stat status; /* when it was opened */
	struct storage_budget *budget; /* that `fd` counts against, or NULL */
	struct storage_budget *copy_budget; /* the same for `memory` */
	/* Bytes that tell whether a file with a new time is still the same. Size 0 if none do. */
	struct {
		uint64_t offset;
		size_t size;
		uint8_t bytes[20];
	} mark;
};

void storage_budget_init(struct storage_budget *budget);

/* Both take over what they are given, also on failure. */
MUST_USE bool storage_init_fd(struct storage *storage, int fd);
void storage_init_memory(struct storage *storage, void *bytes, size_t size);
void storage_deinit(struct storage *storage);

/* Decides how the file is held from now on. `path` leads to the same file, or is NULL. */
void storage_settle(struct storage *storage, struct storage_budget *budget, const char *path);
/* Copies the file to memory, if it is small enough and the budget allows. */
void storage_copy(struct storage *storage, struct storage_budget *budget);

/* False if the bytes lie outside the file, or the file has been overwritten since it was opened. */
MUST_USE bool storage_read(const struct storage *storage, uint64_t offset, void *bytes,
			   size_t size);
bool storage_has_changed(const struct storage *storage);
