/* PART_TASKS: what the recorder learned of tasks and no record of the kernel's can hold. It is a
 * run of entries, and a file may have several. docs/internals/formats.md has the bytes. */
#pragma once

#include "base/cursor.h"
#include "base/output.h"

enum {
	TASK_PART_VERSION = 1
};

enum part_entry_kind {
	PART_ENTRY_ARGUMENTS = 1, /* of the image that began at `time`, each ended by a NUL */
	PART_ENTRY_KERNEL_THREAD = 2,
	PART_ENTRY_REPEAT = 3, /* of arguments that an earlier entry has */
	PART_ENTRY_PACKED = 4, /* a compressed run of entries */
	PART_ENTRY_TITLE = 5, /* that the process has from `time` on, ended by a NUL */
};

struct part_entry {
	uint64_t kind; /* a reader skips those that it does not know */
	int32_t pid;
	uint64_t time;
	const char *bytes;
	size_t size;
};

void task_part_encode(const struct part_entry *entry, struct output *output);
/* For arguments that were encoded before, with `back` entries of other arguments since. */
void task_part_encode_repeat(const struct part_entry *entry, uint64_t back, struct output *output);
/* Appends a run of entries, compressed if it is long. */
void task_part_pack(const struct output *entries, struct output *output);

typedef struct error *part_entry_visitor(void *context, const struct part_entry *entry);

/* Gives repeats as PART_ENTRY_ARGUMENTS, and packed entries one by one. Damage only sets the flag.
 */
MUST_USE struct error *task_part_for_each(const void *bytes, size_t size, part_entry_visitor *visit,
					  void *context, bool *is_damaged);
