/* The history of tasks and address spaces: which task was this, under what name, and what was
 * mapped there, at time t? It only grows, so an answer about the past never changes, and what it
 * hands out lives as long as it does. Any thread may ask, while none adds. */
#pragma once

#include "base/cleanup.h"
#include "base/error.h"
#include "timeline/space.h"

/* The end of what has not ended. A start of 0 means: before the recording. */
#define TIME_NEVER UINT64_MAX

enum image_origin {
	IMAGE_RUNNING, /* it ran before the recording, or its start was lost */
	IMAGE_FORKED,
	IMAGE_EXEC_FLAGGED,
	IMAGE_EXEC_INFERRED,
};

struct task_name {
	uint64_t time;
	const char *text; /* equal names have equal addresses */
	bool by_exec;
	bool doubtful; /* taken for a rename, though it may have been an exec */
};

struct space_version {
	uint64_t time;
	const struct space *space;
};

/* What a process wrote over its arguments, such as "nginx: worker process". */
struct image_title {
	uint64_t time;
	const char *text; /* equal titles have equal addresses; NULL if it has none again */
};

/* One program's run inside a process. */
struct image {
	uint32_t id; /* dense, in order of creation */
	enum image_origin origin;
	struct process *process;
	struct image *previous; /* in the process */
	struct image *next;
	uint64_t start;
	uint64_t end;
	const char *name; /* the name that it began with; NULL if unknown */
	const char *path; /* its first executable file; NULL if unknown */
	const char *arguments; /* each ends with a NUL; NULL if unknown */
	size_t arguments_size;
	struct image_title *titles; /* in time order; each holds until the next */
	size_t title_count;
	struct space_version *versions; /* in time order */
	size_t version_count;
	/* execve maps the vdso last. Then comes the first sign that the program itself runs. */
	uint64_t vdso_time;
	uint64_t running_time;
	uint32_t code_mappings;
};

/* One life of one thread. */
struct task {
	uint32_t id; /* dense, in order of creation */
	int32_t tid;
	struct process *process;
	struct task *creator; /* NULL if unknown */
	struct task *next; /* in the process */
	struct task *earlier; /* the previous holder of the tid */
	uint64_t start;
	uint64_t end;
	struct task_name *names; /* in time order; none if it was never named */
	size_t name_count;
	const char *placeholder; /* ":TID", its name until it has one */
	bool only_scanned; /* nothing but /proc has told of it */
};

/* One life of one thread group. It ends with its last thread. */
struct process {
	uint32_t id; /* dense, in order of creation */
	int32_t pid;
	int32_t parent_pid; /* -1 if unknown */
	struct process *parent; /* NULL if unknown, or not recorded */
	struct process *earlier; /* the previous holder of the pid */
	uint64_t start;
	uint64_t end;
	struct image *first_image; /* never NULL */
	struct image *last_image;
	struct image **images; /* the same, in order */
	size_t image_count;
	struct task *first_task;
	struct task *last_task;
	uint32_t live_tasks;
	bool kernel_thread;
};

struct timeline;

MUST_USE struct error *timeline_create(struct timeline **timeline);
void timeline_destroy(struct timeline *timeline);
DEFINE_AUTO(timeline);

/* A thread at a time. */
struct when {
	uint64_t time;
	int32_t pid;
	int32_t tid;
};

/* Changes come in time order. Repeats, and changes of tasks never heard of, are fine. */

/* `copy_mappings` is false for a task that was read from /proc. */
MUST_USE struct error *timeline_fork(struct timeline *timeline, struct when child,
				     int32_t parent_pid, int32_t parent_tid, bool copy_mappings);
MUST_USE struct error *timeline_rename(struct timeline *timeline, struct when when,
				       const char *name, bool doubtful);
MUST_USE struct error *timeline_exec(struct timeline *timeline, struct when when, const char *name,
				     enum image_origin origin);
MUST_USE struct error *timeline_exit(struct timeline *timeline, struct when when);
/* Both copy `mapping`, but not its path. */
MUST_USE struct error *timeline_map(struct timeline *timeline, struct when when,
				    const struct mapping *mapping);
MUST_USE struct error *timeline_map_kernel(struct timeline *timeline, uint64_t time,
					   const struct mapping *mapping);
/* Makes sure that there is a task for a thread that was sampled. */
MUST_USE struct error *timeline_sight(struct timeline *timeline, struct when when);

/* Likewise for a thread that is found running after a gap. If it is new, its life starts there. */
MUST_USE struct error *timeline_appear(struct timeline *timeline, struct when when);

/* Links the processes that /proc listed before their parents. Call it after the last change. */
void timeline_settle(struct timeline *timeline);

/* These may come at any time, and are dropped if there is no such process. */
MUST_USE struct error *timeline_set_arguments(struct timeline *timeline, int32_t pid, uint64_t time,
					      const char *arguments, size_t size);
/* An empty title is none. One that is earlier than its image's last is dropped. */
MUST_USE struct error *timeline_set_title(struct timeline *timeline, int32_t pid, uint64_t time,
					  const char *title);
void timeline_mark_kernel_thread(struct timeline *timeline, int32_t pid, uint64_t time);

/* Everything about a thread at a time. The same holds throughout [from, until). */
struct moment {
	const struct task *task;
	const char *name;
	const struct image *image;
	const struct space *space;
	const struct space *kernel;
	uint64_t from;
	uint64_t until;
	const char *title; /* of the process; NULL if it has none */
};

/* False if no such thread was ever seen.
 * A task outlives its exit record: the kernel still samples it while it dies. */
MUST_USE bool timeline_moment(const struct timeline *timeline, struct when when,
			      struct moment *moment);

/* When a title gave way to the next, or the image ended. */
static inline uint64_t image_title_end(const struct image *image, size_t index)
{
	return index + 1 < image->title_count ? image->titles[index + 1].time : image->end;
}

/* The address space as the image left it, or as it stands. */
const struct space *image_last_space(const struct image *image);

const struct space *timeline_kernel_space(const struct timeline *timeline);

size_t timeline_process_count(const struct timeline *timeline);
size_t timeline_task_count(const struct timeline *timeline);
size_t timeline_image_count(const struct timeline *timeline);
const struct process *timeline_process(const struct timeline *timeline, size_t id);
const struct task *timeline_task(const struct timeline *timeline, size_t id);
const struct image *timeline_image(const struct timeline *timeline, size_t id);

/* A new timeline with only what samples from `time` on can reach. Its ids are its own, and
 * each image has only its last title. */
MUST_USE struct error *timeline_retire(const struct timeline *timeline, uint64_t time,
				       struct timeline **remainder);
/* Whether that timeline has the image. A process remains with its last one, and none for ever. */
bool image_remains(const struct image *image, uint64_t time);

/* That of its last image, or else of its first thread. NULL if it never had one. */
const char *process_shown_name(const struct process *process);
/* The base name of its program, or else the name that it began with. NULL if both are unknown. */
const char *image_program_name(const struct image *image);
/* The task's last name, or its placeholder. */
const char *task_last_name(const struct task *task);
