#include "base/text.h"
#include "timeline/store.h"

static void holds_from(struct moment *moment, uint64_t time)
{
	moment->from = MAX(moment->from, time);
}

static void holds_until(struct moment *moment, uint64_t time)
{
	moment->until = MIN(moment->until, time);
}

/* The last holder of the tid to have started by then, or else the first one. */
static const struct task *task_at(const struct timeline *timeline, struct when when,
				  struct moment *moment)
{
	const struct task *found = NULL;

	for (const struct task *task = map_pointer(&timeline->by_tid, task_key(when.pid, when.tid));
	     task; task = task->earlier) {
		if (when.pid >= 0 && task->process->pid != when.pid)
			continue;
		if (found)
			holds_until(moment, found->start);
		found = task;
		if (task->start <= when.time) {
			holds_from(moment, task->start);
			break;
		}
	}
	return found;
}

static const char *name_at(const struct task *task, uint64_t time, struct moment *moment)
{
	size_t count = PARTITION_POINT(task->name_count, i, task->names[i].time <= time);

	if (count < task->name_count)
		holds_until(moment, task->names[count].time);
	if (!count)
		return task->placeholder;
	holds_from(moment, task->names[count - 1].time);
	return task->names[count - 1].text;
}

struct image *stored_image_at(const struct process *process, uint64_t time)
{
	size_t count = PARTITION_POINT(process->image_count, i, process->images[i]->start <= time);

	return process->images[count ? count - 1 : 0];
}

static const struct image *image_at(const struct task *task, uint64_t time, struct moment *moment)
{
	/* A thread that an exec has ended never enters the new image. */
	uint64_t last = task->tid >= 0 && task->end > task->start ? task->end - 1 : TIME_NEVER;
	const struct image *image = stored_image_at(task->process, MIN(time, last));

	if (image->previous)
		holds_from(moment, image->start);
	if (image->next && image->next->start <= last)
		holds_until(moment, image->next->start);
	return image;
}

static const struct space *space_at(const struct image *image, uint64_t time, struct moment *moment)
{
	size_t count = PARTITION_POINT(image->version_count, i, image->versions[i].time <= time);

	if (count < image->version_count)
		holds_until(moment, image->versions[count].time);
	if (!count)
		return NULL;
	holds_from(moment, image->versions[count - 1].time);
	return image->versions[count - 1].space;
}

static const char *title_at(const struct image *image, uint64_t time, struct moment *moment)
{
	size_t count = PARTITION_POINT(image->title_count, i, image->titles[i].time <= time);

	if (count < image->title_count)
		holds_until(moment, image->titles[count].time);
	if (!count)
		return NULL;
	holds_from(moment, image->titles[count - 1].time);
	return image->titles[count - 1].text;
}

bool timeline_moment(const struct timeline *timeline, struct when when, struct moment *moment)
{
	*moment = (struct moment){ .until = TIME_NEVER };
	moment->kernel = space_at(&timeline->kernel, when.time, moment);
	moment->task = task_at(timeline, when, moment);
	if (!moment->task)
		return false;
	moment->name = name_at(moment->task, when.time, moment);
	moment->image = image_at(moment->task, when.time, moment);
	moment->space = space_at(moment->image, when.time, moment);
	moment->title = title_at(moment->image, when.time, moment);
	return true;
}

struct process *stored_process_at(const struct timeline *timeline, int32_t pid, uint64_t time)
{
	struct process *process = map_pointer(&timeline->by_pid, (uint32_t)pid);

	while (process && process->start > time && process->earlier)
		process = process->earlier;
	return process;
}

const struct space *image_last_space(const struct image *image)
{
	return image->version_count ? image->versions[image->version_count - 1].space : NULL;
}

const struct space *timeline_kernel_space(const struct timeline *timeline)
{
	return image_last_space(&timeline->kernel);
}

size_t timeline_process_count(const struct timeline *timeline)
{
	return timeline->processes.count;
}

size_t timeline_task_count(const struct timeline *timeline)
{
	return timeline->tasks.count;
}

size_t timeline_image_count(const struct timeline *timeline)
{
	return timeline->images.count;
}

const struct process *timeline_process(const struct timeline *timeline, size_t id)
{
	assert(id < timeline->processes.count);
	return timeline->processes.items[id];
}

const struct task *timeline_task(const struct timeline *timeline, size_t id)
{
	assert(id < timeline->tasks.count);
	return timeline->tasks.items[id];
}

const struct image *timeline_image(const struct timeline *timeline, size_t id)
{
	assert(id < timeline->images.count);
	return timeline->images.items[id];
}

const char *task_last_name(const struct task *task)
{
	return task->name_count ? task->names[task->name_count - 1].text : task->placeholder;
}

const char *image_program_name(const struct image *image)
{
	return image->path ? text_base_name(image->path) : image->name;
}

const char *process_shown_name(const struct process *process)
{
	const struct task *first = process->first_task;

	if (process->last_image->name)
		return process->last_image->name;
	return first && first->name_count ? task_last_name(first) : NULL;
}
