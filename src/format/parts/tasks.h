/* PART_TASKS: what the recorder learned of tasks and no record of the kernel's can hold. It is a
 * run of entries that each stand alone. docs/internals/formats.md has the bytes. */
#pragma once

#include "base/cursor.h"
#include "base/output.h"

enum {
	TASK_PART_VERSION = 1
};

enum part_entry_kind {
	PART_ENTRY_ARGUMENTS = 1, /* of the image that began at `time`, each ended by a NUL */
	PART_ENTRY_KERNEL_THREAD = 2,
};

struct part_entry {
	uint64_t kind; /* a reader skips those that it does not know */
	int32_t pid;
	uint64_t time;
	const char *bytes;
	size_t size;
};

void task_part_encode(const struct part_entry *entry, struct output *output);
/* False at the end, and at damage, which also fails the cursor. */
MUST_USE bool task_part_decode(struct cursor *cursor, struct part_entry *entry);
