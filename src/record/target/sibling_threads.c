#include "record/target/sibling_threads.h"

#include <errno.h>

static struct error *list_sibling_threads(const struct attach *attach, pid_t pid,
					  struct pid_list *sibling_threads)
{
	AUTO_VECTOR struct pid_list tids = { 0 };

	TRY(proc_list_threads_of(&attach->sampler->plan->scope->proc, pid, &tids));
	vector_for_each(tid, &tids)
		if (!map_find(&attach->covered, (uint64_t)*tid))
			TRY_ALLOC(vector_push(sibling_threads, *tid));
	return NULL;
}

struct error *sibling_threads_watch(const struct attach *attach, struct notices *notices)
{
	AUTO_VECTOR struct pid_list sibling_threads = { 0 };
	struct proc_skipped skipped = { 0 };

	vector_for_each(pid, &attach->partial)
		TRY(proc_skip(&skipped, list_sibling_threads(attach, *pid, &sibling_threads)));

	struct error *error = sampler_reserve(attach->sampler, sibling_threads.count);
	bool all_are_watched = !error;

	error_destroy(error);
	for (size_t index = 0; all_are_watched && index < sibling_threads.count; index++) {
		struct refused_open refused;

		all_are_watched =
			sampler_watch(attach->sampler, sibling_threads.items[index], &refused) ||
			refused.errno_value == ESRCH;
	}
	if (!all_are_watched)
		TRY_ALLOC(notices_add(notices, "Raise `ulimit -Hn`, which is the likely cause.",
				      "the other threads cannot all be watched, so code that they "
				      "load from now on may have no names"));
	return NULL;
}

static bool is_wanted(const struct plan *plan, const struct pid_list *pids,
		      const struct record *record)
{
	if (plan->events.items[record->origin.event->index].role != ROLE_SIBLING_THREAD)
		return true;
	switch (record->type) {
	case WIRE_RECORD_MMAP:
	case WIRE_RECORD_MMAP2:
		return pid_list_has(pids, record->mmap.pid);
	case WIRE_RECORD_COMM:
		if (record->misc & WIRE_MISC_COMM_EXEC)
			return pid_list_has(pids, record->comm.pid);
		return pid_list_has(&plan->scope->tids, record->comm.tid);
	default:
		return record->type != WIRE_RECORD_FORK && record->type != WIRE_RECORD_EXIT;
	}
}

void sibling_threads_sift(const struct plan *plan, const struct schema *schema,
			  const struct pid_list *pids, struct batch *batch)
{
	struct record_walk walk = { batch->bytes, batch->bytes + batch->size, 1 };
	struct raw_record raw;
	struct record record;

	batch->size = 0;
	while (record_walk_next(&walk, &raw)) {
		if (raw.type != WIRE_RECORD_SAMPLE && record_decode(schema, &raw, &record) &&
		    record.origin.event && !is_wanted(plan, pids, &record))
			continue;
		memmove(batch->bytes + batch->size, raw.bytes, raw.size);
		batch->size += raw.size;
	}
}
