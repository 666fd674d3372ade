#include "analysis/model/gaps.h"

enum process_match {
	MATCH_UNMAPPED, /* as a kernel thread is */
	MATCH_UNPROVEN,
	MATCH_SAME,
	MATCH_OTHER,
};

static enum process_match match_of(const struct timeline *timeline, const struct record *record)
{
	struct moment moment;

	if (!timeline_moment(timeline, record_subject(record), &moment))
		return MATCH_UNPROVEN;
	const struct mapping *old = space_find(moment.space, record->mmap.start);

	if (!old || !old->path)
		return MATCH_UNPROVEN;
	/* A file may have been deleted since, which adds to its path. */
	size_t length = MIN(strlen(old->path), strlen(record->mmap.path));

	return old->start - old->offset == record->mmap.start - record->mmap.offset &&
			       !strncmp(old->path, record->mmap.path, length)
		       ? MATCH_SAME
		       : MATCH_OTHER;
}

/* `matches` gets each pid, and `threads` each pair of pid and tid. */
static struct error *compare(const struct timeline *timeline, const struct record *record,
			     struct map *matches, struct map *threads)
{
	struct when when = record_subject(record);
	struct map_entry *match = map_insert(matches, (uint32_t)when.pid);

	TRY_ALLOC(match && map_insert(threads, map_pair((uint32_t)when.pid, (uint32_t)when.tid)));
	if (record_maps_user_code(record) && record->mmap.path[0] == '/')
		match->value = MAX(match->value, match_of(timeline, record));
	return NULL;
}

static bool lives_on(const struct task *task, const struct map *matches, const struct map *threads)
{
	const struct process *process = task->process;
	const struct map_entry *match = map_find(matches, (uint32_t)process->pid);

	return match && map_find(threads, map_pair((uint32_t)process->pid, (uint32_t)task->tid)) &&
	       (match->value == MATCH_SAME ||
		(match->value == MATCH_UNMAPPED && !image_last_space(process->last_image)));
}

struct error *model_cross_gap(struct model *model, const struct piece *before,
			      const struct piece *after, const struct record *preamble,
			      size_t count)
{
	CLEANUP(map_deinit) struct map matches = { 0 };
	CLEANUP(map_deinit) struct map threads = { 0 };
	struct timeline *timeline = model->timeline;

	for (size_t i = 0; before->boot == after->boot && i < count; i++)
		TRY(compare(timeline, &preamble[i], &matches, &threads));
	for (size_t id = 0; id < timeline_task_count(timeline); id++) {
		const struct task *task = timeline_task(timeline, id);

		if (task->end == TIME_NEVER && task->tid > 0 && !lives_on(task, &matches, &threads))
			TRY(timeline_exit(timeline,
					  (struct when){ MAX(before->end_time, task->start),
							 task->process->pid, task->tid }));
	}
	for (size_t i = 0; i < count; i++) {
		const struct record *record = &preamble[i];

		if (record->type == WIRE_RECORD_FORK || record->type == WIRE_RECORD_COMM)
			TRY(timeline_appear(timeline, record_subject(record)));
		TRY(model_apply(model, record, NULL));
	}
	return NULL;
}
