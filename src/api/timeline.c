#include "perfline/timeline.h"

#include "api/recording.h"

_Static_assert(PERFLINE_TIME_NEVER == TIME_NEVER, "ends are handed out as they are");

static const struct timeline *timeline_of(const struct perfline_timeline *timeline)
{
	return (const struct timeline *)timeline;
}

static const struct process *process_of(const struct perfline_process *process)
{
	return (const struct process *)process;
}

static const struct image *image_of(const struct perfline_image *image)
{
	return (const struct image *)image;
}

static const struct task *task_of(const struct perfline_task *task)
{
	return (const struct task *)task;
}

static const struct task_name *name_of(const struct perfline_name *name)
{
	return (const struct task_name *)name;
}

const struct perfline_timeline *
perfline_recording_timeline(const struct perfline_recording *recording)
{
	return (const void *)analysis_of(recording)->model.timeline;
}

const struct perfline_task *perfline_timeline_find_task(const struct perfline_timeline *timeline,
							pid_t tid, uint64_t time, const char **name,
							const struct perfline_image **image)
{
	struct moment moment;

	if (tid < 0 ||
	    !timeline_moment(timeline_of(timeline), (struct when){ time, -1, tid }, &moment) ||
	    moment.task->start > time)
		moment = (struct moment){ 0 };
	if (name)
		*name = moment.name;
	if (image)
		*image = (const void *)moment.image;
	return (const void *)moment.task;
}

size_t perfline_timeline_process_count(const struct perfline_timeline *timeline)
{
	return timeline_process_count(timeline_of(timeline));
}

const struct perfline_process *
perfline_timeline_process_at(const struct perfline_timeline *timeline, size_t index)
{
	if (index >= timeline_process_count(timeline_of(timeline)))
		return NULL;
	return (const void *)timeline_process(timeline_of(timeline), index);
}

pid_t perfline_process_pid(const struct perfline_process *process)
{
	return process_of(process)->pid;
}

const struct perfline_process *perfline_process_parent(const struct perfline_process *process)
{
	return (const void *)process_of(process)->parent;
}

uint64_t perfline_process_start(const struct perfline_process *process)
{
	return process_of(process)->start;
}

uint64_t perfline_process_end(const struct perfline_process *process)
{
	return process_of(process)->end;
}

size_t perfline_process_image_count(const struct perfline_process *process)
{
	return process_of(process)->image_count;
}

const struct perfline_image *perfline_process_image_at(const struct perfline_process *process,
						       size_t index)
{
	if (index >= process_of(process)->image_count)
		return NULL;
	return (const void *)process_of(process)->images[index];
}

const struct perfline_task *perfline_process_next_task(const struct perfline_process *process,
						       const struct perfline_task *task)
{
	return (const void *)(task ? task_of(task)->next : process_of(process)->first_task);
}

enum perfline_image_origin perfline_image_get_origin(const struct perfline_image *image)
{
	static const enum perfline_image_origin origins[] = {
		[IMAGE_RUNNING] = PERFLINE_IMAGE_RUNNING,
		[IMAGE_FORKED] = PERFLINE_IMAGE_FORKED,
		[IMAGE_EXEC_FLAGGED] = PERFLINE_IMAGE_EXEC,
		[IMAGE_EXEC_INFERRED] = PERFLINE_IMAGE_EXEC_INFERRED,
	};

	return origins[image_of(image)->origin];
}

uint64_t perfline_image_start(const struct perfline_image *image)
{
	return image_of(image)->start;
}

uint64_t perfline_image_end(const struct perfline_image *image)
{
	return image_of(image)->end;
}

const char *perfline_image_name(const struct perfline_image *image)
{
	return image_of(image)->name;
}

const char *perfline_image_path(const struct perfline_image *image)
{
	return image_of(image)->path;
}

const char *perfline_image_arguments(const struct perfline_image *image, size_t *size)
{
	*size = image_of(image)->arguments_size;
	return *size ? image_of(image)->arguments : NULL;
}

pid_t perfline_task_tid(const struct perfline_task *task)
{
	return task_of(task)->tid;
}

const struct perfline_process *perfline_task_process(const struct perfline_task *task)
{
	return (const void *)task_of(task)->process;
}

uint64_t perfline_task_start(const struct perfline_task *task)
{
	return task_of(task)->start;
}

uint64_t perfline_task_end(const struct perfline_task *task)
{
	return task_of(task)->end;
}

size_t perfline_task_name_count(const struct perfline_task *task)
{
	return task_of(task)->name_count;
}

const struct perfline_name *perfline_task_name_at(const struct perfline_task *task, size_t index)
{
	return index < task_of(task)->name_count ? (const void *)&task_of(task)->names[index]
						 : NULL;
}

const char *perfline_name_text(const struct perfline_name *name)
{
	return name_of(name)->text;
}

uint64_t perfline_name_start(const struct perfline_name *name)
{
	return name_of(name)->time;
}

bool perfline_name_is_from_exec(const struct perfline_name *name)
{
	return name_of(name)->by_exec;
}

bool perfline_name_is_doubtful(const struct perfline_name *name)
{
	return name_of(name)->doubtful;
}
