/* A timeline never frees a part of itself. To forget, it copies what is still in reach. */
#include "timeline/store.h"

struct timeline_copier {
	struct timeline *to;
	uint64_t time;
	struct map copies; /* of processes, tasks and spaces, by the original's address */
};

static void *copy_of(const struct timeline_copier *copier, const void *original)
{
	return original ? map_pointer(&copier->copies, (uintptr_t)original) : NULL;
}

static bool copy_versions(struct timeline_copier *copier, const struct image *from,
			  struct image *to)
{
	for (size_t i = 0; i < from->version_count; i++) {
		struct space_version version = from->versions[i];

		assert(!i || from->versions[i - 1].time <= version.time);
		if (i + 1 < from->version_count && from->versions[i + 1].time <= copier->time)
			continue;
		if (!space_copy(&copier->to->arena, &version.space, &copier->copies) ||
		    !store_version(copier->to, to, version))
			return false;
	}
	return true;
}

static bool copy_image(struct timeline_copier *copier, const struct image *from,
		       struct process *process)
{
	struct image *to = store_image(copier->to, process, from->start, from->origin);

	if (!to)
		return false;
	to->end = from->end;
	to->vdso_time = from->vdso_time;
	to->running_time = from->running_time;
	to->code_mappings = from->code_mappings;
	to->arguments_size = from->arguments_size;
	if (from->name && !(to->name = interner_string(&copier->to->names, from->name)))
		return false;
	if (from->path && !(to->path = interner_string(&copier->to->names, from->path)))
		return false;
	if (from->arguments &&
	    !(to->arguments = store_arguments(copier->to, from->arguments, from->arguments_size)))
		return false;
	if (from->title_count && !store_title(copier->to, to, from->titles[from->title_count - 1]))
		return false;
	return copy_versions(copier, from, to);
}

bool image_remains(const struct image *image, uint64_t time)
{
	/* Samples inside execve reach back into the image before. */
	return time != TIME_NEVER && image->process->end >= time &&
	       (!image->next || image->next->running_time >= time);
}

static bool copy_process(struct timeline_copier *copier, const struct process *from)
{
	struct process *to = store_process(copier->to, from->pid, from->start);

	if (!to || !map_set_pointer(&copier->copies, (uintptr_t)from, to))
		return false;
	to->parent_pid = from->parent_pid;
	to->end = from->end;
	to->live_tasks = from->live_tasks;
	to->kernel_thread = from->kernel_thread;
	for (const struct image *image = from->first_image; image; image = image->next) {
		if (image_remains(image, copier->time) && !copy_image(copier, image, to))
			return false;
	}
	return true;
}

static bool copy_task(struct timeline_copier *copier, const struct task *from,
		      struct process *process)
{
	struct task *to = store_task(copier->to, process, from->tid, from->start);

	if (!to || !map_set_pointer(&copier->copies, (uintptr_t)from, to))
		return false;
	to->creator = copy_of(copier, from->creator);
	to->end = from->end;
	to->only_scanned = from->only_scanned;
	for (size_t i = 0; i < from->name_count; i++) {
		bool replaced = i + 1 < from->name_count && from->names[i + 1].time <= copier->time;

		if (!replaced && !store_name(copier->to, to, from->names[i]))
			return false;
	}
	return true;
}

struct error *timeline_retire(const struct timeline *timeline, uint64_t time,
			      struct timeline **remainder)
{
	AUTO(timeline) struct timeline *to = NULL;

	TRY(timeline_create(&to));
	struct timeline_copier copier = { .to = to, .time = time };
	bool copied = copy_versions(&copier, &timeline->kernel, &to->kernel);

	vector_for_each(process, &timeline->processes)
		if (copied && image_remains((*process)->last_image, time))
			copied = copy_process(&copier, *process);
	vector_for_each(process, &timeline->processes) {
		struct process *copy = copy_of(&copier, *process);

		if (copy)
			copy->parent = copy_of(&copier, (*process)->parent);
	}
	vector_for_each(task, &timeline->tasks) {
		struct process *process = copy_of(&copier, (*task)->process);
		/* An exec from a worker needs to find the leader that has exited. */
		bool in_reach = (*task)->end >= time || *task == (*task)->process->first_task;

		if (copied && process && in_reach)
			copied = copy_task(&copier, *task, process);
	}
	map_deinit(&copier.copies);
	TRY_ALLOC(copied);
	*remainder = TAKE(to);
	return NULL;
}
