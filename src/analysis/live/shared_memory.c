#include "analysis/live/shared_memory.h"

#include <inttypes.h>
#include <linux/kcmp.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "analysis/model/model.h"

static struct memory_sharer *find(const struct memory_sharers *sharers, int32_t pid)
{
	vector_for_each(sharer, &sharers->list)
		if (sharer->pid == pid)
			return sharer;
	return NULL;
}

static void forget(struct memory_sharers *sharers, int32_t pid)
{
	struct memory_sharer *sharer = find(sharers, pid);

	if (sharer)
		*sharer = sharers->list.items[--sharers->list.count];
}

static bool share_memory(int32_t parent, int32_t child)
{
	char path[32], first;

	if (parent <= 0 || syscall(SYS_kcmp, parent, child, KCMP_VM, 0, 0))
		return false;
	/* Two that have no memory, being dead or the kernel's, compare as equal too. */
	snprintf(path, sizeof(path), "/proc/%" PRId32 "/exe", child);
	return readlink(path, &first, 1) > 0;
}

static struct error *note_fork(struct memory_sharers *sharers, int32_t parent, int32_t child)
{
	forget(sharers, child);
	if (!share_memory(parent, child))
		return NULL;
	const struct memory_sharer *known = find(sharers, parent);
	uint32_t group = known ? known->group : ++sharers->last_group;

	if (!known)
		TRY_ALLOC(vector_push(&sharers->list, (struct memory_sharer){ parent, group }));
	TRY_ALLOC(vector_push(&sharers->list, (struct memory_sharer){ child, group }));
	return NULL;
}

struct error *memory_sharers_note(struct memory_sharers *sharers, const struct record *record)
{
	struct when subject = record_subject(record);

	if (subject.pid != subject.tid)
		return NULL;
	if (record->type == WIRE_RECORD_FORK && record->task.parent_pid != subject.pid)
		return note_fork(sharers, record->task.parent_pid, subject.pid);
	if (record->type == WIRE_RECORD_EXIT ||
	    (record->type == WIRE_RECORD_COMM && record->misc & WIRE_MISC_COMM_EXEC))
		forget(sharers, subject.pid);
	return NULL;
}

bool memory_sharers_next(const struct memory_sharers *sharers, const struct record *record,
			 size_t *position, struct record *copy)
{
	/* /proc tells each process's mappings itself. */
	const struct memory_sharer *mapper = record_maps_user_code(record) && record->origin.time
						     ? find(sharers, record->mmap.pid)
						     : NULL;

	while (mapper && *position < sharers->list.count) {
		const struct memory_sharer *other = &sharers->list.items[(*position)++];

		if (other == mapper || other->group != mapper->group)
			continue;
		*copy = *record;
		copy->origin.pid = copy->origin.tid = copy->mmap.pid = copy->mmap.tid = other->pid;
		return true;
	}
	return false;
}

void memory_sharers_deinit(struct memory_sharers *sharers)
{
	vector_deinit(&sharers->list);
}
