#include "analysis/model/gaps.h"

enum process_likeness {
	LIKENESS_UNMAPPED, /* as a kernel thread is */
	LIKENESS_UNPROVEN,
	LIKENESS_SAME,
	LIKENESS_OTHER,
};

static enum process_likeness likeness_of(const struct timeline *timeline,
					 const struct record *record)
{
	struct moment moment;

	if (!timeline_moment(timeline, record_subject(record), &moment))
		return LIKENESS_UNPROVEN;
	const struct mapping *old = space_find(moment.space, record->mmap.start);

	if (!old || !old->path)
		return LIKENESS_UNPROVEN;
	/* A file may have been deleted since, which adds to its path. */
	size_t length = MIN(strlen(old->path), strlen(record->mmap.path));

	return old->start - old->offset == record->mmap.start - record->mmap.offset &&
			       !strncmp(old->path, record->mmap.path, length)
		       ? LIKENESS_SAME
		       : LIKENESS_OTHER;
}

/* `likenesses` gets each pid, and `threads` each pair of pid and tid. */
static struct error *compare(const struct timeline *timeline, const struct record *record,
			     struct map *likenesses, struct map *threads)
{
	struct when when = record_subject(record);
	struct map_entry *likeness = map_insert(likenesses, (uint32_t)when.pid);

	TRY_ALLOC(likeness &&
		  map_insert(threads, map_pair((uint32_t)when.pid, (uint32_t)when.tid)));
	if (record_maps_user_code(record) && record->mmap.path[0] == '/')
		likeness->value = MAX(likeness->value, likeness_of(timeline, record));
	return NULL;
}

static bool lives_on(const struct task *task, const struct map *likenesses,
		     const struct map *threads)
{
	const struct process *process = task->process;
	const struct map_entry *likeness = map_find(likenesses, (uint32_t)process->pid);

	return likeness &&
	       map_find(threads, map_pair((uint32_t)process->pid, (uint32_t)task->tid)) &&
	       (likeness->value == LIKENESS_SAME ||
		(likeness->value == LIKENESS_UNMAPPED && !image_last_space(process->last_image)));
}

struct error *model_cross_gap(struct model *model, const struct piece *before,
			      const struct piece *after, const struct record *preamble,
			      size_t count)
{
	CLEANUP(map_deinit) struct map likenesses = { 0 };
	CLEANUP(map_deinit) struct map threads = { 0 };
	struct timeline *timeline = model->timeline;

	for (size_t i = 0; before->boot == after->boot && i < count; i++)
		TRY(compare(timeline, &preamble[i], &likenesses, &threads));
	for (size_t id = 0; id < timeline_task_count(timeline); id++) {
		const struct task *task = timeline_task(timeline, id);

		if (task->end == TIME_NEVER && task->tid > 0 &&
		    !lives_on(task, &likenesses, &threads))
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
