/* The history of a recording's tasks. Pids, tids and names are used again, so it deals in lives:
 *
 *	process   one life of a thread group, from its fork to the exit of its last thread
 *	image     one program's run in a process, from a fork or an exec to the next exec
 *	task      one life of a thread, with each name that it had
 *
 * The recording owns all of it, texts included, until it is destroyed, and any number of threads
 * may read it. Each life has one address, so pointers can be compared and used as keys. A function
 * that takes an index gives NULL past the end. A start of 0 means: before the recording. */
#ifndef PERFLINE_TIMELINE_H
#define PERFLINE_TIMELINE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#include <perfline/recording.h>

PERFLINE_BEGIN_DECLARATIONS

/* The end of what had not ended when the recording did. */
#define PERFLINE_TIME_NEVER (~(uint64_t)0)

struct perfline_timeline;
struct perfline_process;
struct perfline_image;
struct perfline_task;
struct perfline_name;

PERFLINE_API const struct perfline_timeline *
perfline_recording_timeline(const struct perfline_recording *recording);

/* Who was `tid` at `time`? Gives the last task to have got that tid by then, or NULL if none had.
 * It may have ended, since the kernel still samples a task while it dies.
 *
 * `name` and `image` may be NULL. Else they get what the task was called and what it ran at that
 * time, or NULL with no task. A task whose name is unknown is called ":TID". */
PERFLINE_API const struct perfline_task *
perfline_timeline_find_task(const struct perfline_timeline *timeline, pid_t tid, uint64_t time,
			    const char **name, const struct perfline_image **image);

/* In the order in which the recording tells of them. */
PERFLINE_API size_t perfline_timeline_process_count(const struct perfline_timeline *timeline);
PERFLINE_API const struct perfline_process *
perfline_timeline_process_at(const struct perfline_timeline *timeline, size_t index);

PERFLINE_API pid_t perfline_process_pid(const struct perfline_process *process);
/* NULL if it is not in the recording. */
PERFLINE_API const struct perfline_process *
perfline_process_parent(const struct perfline_process *process);
PERFLINE_API uint64_t perfline_process_start(const struct perfline_process *process);
PERFLINE_API uint64_t perfline_process_end(const struct perfline_process *process);
/* In time order. There is at least one. */
PERFLINE_API size_t perfline_process_image_count(const struct perfline_process *process);
PERFLINE_API const struct perfline_image *
perfline_process_image_at(const struct perfline_process *process, size_t index);
/* The process's task after `task`, the first after NULL, and NULL after the last. */
PERFLINE_API const struct perfline_task *
perfline_process_next_task(const struct perfline_process *process,
			   const struct perfline_task *task);

enum perfline_image_origin {
	PERFLINE_IMAGE_RUNNING = 0, /* it ran before the recording, or its start was lost */
	PERFLINE_IMAGE_FORKED = 1,
	PERFLINE_IMAGE_EXEC = 2,
	PERFLINE_IMAGE_EXEC_INFERRED = 3 /* the recording does not say so, but its mappings do */
};

PERFLINE_API enum perfline_image_origin
perfline_image_get_origin(const struct perfline_image *image);
PERFLINE_API uint64_t perfline_image_start(const struct perfline_image *image);
PERFLINE_API uint64_t perfline_image_end(const struct perfline_image *image);
/* The name that it began with, and its program. Either is NULL if unknown. */
PERFLINE_API const char *perfline_image_name(const struct perfline_image *image);
PERFLINE_API const char *perfline_image_path(const struct perfline_image *image);
/* Gives `*size` bytes in which each argument ends with a NUL, or NULL and 0 if they are unknown. */
PERFLINE_API const char *perfline_image_arguments(const struct perfline_image *image, size_t *size);

/* -1 for the task that stands for a process's threads when the kernel has taken their tids. */
PERFLINE_API pid_t perfline_task_tid(const struct perfline_task *task);
PERFLINE_API const struct perfline_process *perfline_task_process(const struct perfline_task *task);
PERFLINE_API uint64_t perfline_task_start(const struct perfline_task *task);
PERFLINE_API uint64_t perfline_task_end(const struct perfline_task *task);
/* In time order. The first may be inherited. There are none if the recording never names it. */
PERFLINE_API size_t perfline_task_name_count(const struct perfline_task *task);
PERFLINE_API const struct perfline_name *perfline_task_name_at(const struct perfline_task *task,
							       size_t index);

PERFLINE_API const char *perfline_name_text(const struct perfline_name *name);
/* When the task got it. */
PERFLINE_API uint64_t perfline_name_start(const struct perfline_name *name);
PERFLINE_API bool perfline_name_is_from_exec(const struct perfline_name *name);
/* It is taken for a rename, though it may have come from an exec. */
PERFLINE_API bool perfline_name_is_doubtful(const struct perfline_name *name);

PERFLINE_END_DECLARATIONS

#endif
