#include "analysis/live/stamps.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>

#include "analysis/live/clock.h"
#include "base/containers/hash.h"
#include "symbols/find/capture.h"

/* In an MMAP2, after the header, the task, the range, the device and the inode. */
#define GENERATION_OFFSET 56

static bool leads_to_inode(const char *path, const struct record *record, struct stat *status)
{
	return !stat(path, status) && S_ISREG(status->st_mode) &&
	       (uint32_t)status->st_ino == (uint32_t)record->mmap.inode;
}

static bool find_file(const struct record *record, struct stat *status)
{
	char path[PATH_MAX + 64];
	int task = snprintf(path, sizeof(path), "/proc/%" PRId32 "/task/%" PRId32, record->mmap.pid,
			    record->mmap.tid);

	snprintf(path + task, sizeof(path) - (size_t)task, "/root%s", record->mmap.path);
	if (leads_to_inode(path, record, status))
		return true;
	snprintf(path + task, sizeof(path) - (size_t)task, "/exe");
	return leads_to_inode(path, record, status) ||
	       leads_to_inode(record->mmap.path, record, status);
}

/* Whether a short-lived program has been overwritten even before its record arrived. A time in the
 * future is that of another machine's clock. */
static bool was_written_since(const struct stamper *stamper, const struct record *record,
			      const struct stat *status)
{
	const struct event *event = record->origin.event;

	if (!record->origin.time || !event || !attr_has(&event->attr, ATTR_USE_CLOCKID) ||
	    event->attr.clockid != CLOCK_MONOTONIC)
		return false;
	/* In this order, a pause between the two clocks cannot make the file seem younger. */
	uint64_t age_of_mapping = record_clock_now(stamper->clock_offset) - record->origin.time;
	uint64_t age = clock_read(CLOCK_REALTIME) - clock_nanoseconds(status->st_mtim);

	return age < age_of_mapping;
}

struct error *stamper_note(struct stamper *stamper, struct record *record)
{
	if (record->type != WIRE_RECORD_MMAP2 || record->mmap.build_id.size ||
	    !record->mmap.inode || record->mmap.generation >> 32)
		return NULL;
	uint64_t inode = hash_number(map_pair(record->mmap.major, record->mmap.minor)) ^
			 hash_number(hash_number(record->mmap.inode) + record->mmap.generation);
	struct map_entry *latest = map_insert(&stamper->latest, inode);
	struct stat status;

	TRY_ALLOC(latest);
	if (find_file(record, &status))
		latest->value = was_written_since(stamper, record, &status) ? FILE_STAMP_OF_NO_FILE
									    : file_stamp(&status);
	record->mmap.generation |= latest->value << 32;
	TRY_ALLOC(map_set(&stamper->waiting, record->position, record->mmap.generation));
	return NULL;
}

void stamper_apply(struct stamper *stamper, struct record *record)
{
	const struct map_entry *waiting = map_find(&stamper->waiting, record->position);

	if (!waiting)
		return;
	record->mmap.generation = waiting->value;
	map_remove(&stamper->waiting, record->position);
}

void stamp_encode(const struct record *record, void *bytes)
{
	if (record->type == WIRE_RECORD_MMAP2 && record->mmap.generation >> 32)
		memcpy((char *)bytes + GENERATION_OFFSET, &record->mmap.generation,
		       sizeof(uint64_t));
}

void stamper_deinit(struct stamper *stamper)
{
	map_deinit(&stamper->latest);
	map_deinit(&stamper->waiting);
}
