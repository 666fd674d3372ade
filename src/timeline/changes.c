/* What a fork, a rename, an exec, an exit and a mapping do to the history. */
#include "timeline/store.h"

/* A program and its interpreter: all the code that execve maps besides the vdso. */
enum {
	MAPPINGS_BY_EXECVE = 2
};

static struct process *holder_of_pid(const struct timeline *timeline, int32_t pid)
{
	return map_pointer(&timeline->by_pid, (uint32_t)pid);
}

/* The latest task with that tid, unless it belongs to another process. */
static struct task *known_task(const struct timeline *timeline, int32_t pid, int32_t tid)
{
	struct task *task = map_pointer(&timeline->by_tid, task_key(pid, tid));

	if (!task || pid < 0)
		return task;
	return task->process == holder_of_pid(timeline, pid) ? task : NULL;
}

static void end_task(struct task *task, uint64_t time)
{
	struct process *process = task->process;

	if (task->end != TIME_NEVER)
		return;
	task->end = time;
	if (!--process->live_tasks)
		process->end = process->last_image->end = time;
}

static void end_tasks(struct process *process, const struct task *spared, uint64_t time)
{
	for (struct task *task = process->first_task; task && process->live_tasks > !!spared;
	     task = task->next)
		if (task != spared)
			end_task(task, time);
}

/* The kernel hands out a number only once it is free. If we missed that, an EXIT was lost. */
static void free_number(struct timeline *timeline, int32_t number, uint64_t time)
{
	struct task *task = map_pointer(&timeline->by_tid, task_key(0, number));
	struct process *process = holder_of_pid(timeline, number);

	if (task)
		end_task(task, time);
	if (process)
		end_tasks(process, NULL, time);
}

static struct process *new_process(struct timeline *timeline, int32_t pid, uint64_t start,
				   enum image_origin origin)
{
	struct process *process = store_process(timeline, pid, start);

	if (!process || !store_image(timeline, process, start, origin))
		return NULL;
	process->kernel_thread = !pid;
	return process;
}

static struct task *new_task(struct timeline *timeline, struct process *process, int32_t tid,
			     uint64_t start)
{
	struct task *task = store_task(timeline, process, tid, start);

	if (!task)
		return NULL;
	if (tid < 0) {
		/* It stands for threads that have already exited, and keeps nothing alive. */
		task->end = start;
		return task;
	}
	/* A process seems over when the last thread that we know of exits. There may be others. */
	process->live_tasks++;
	process->end = process->last_image->end = TIME_NEVER;
	return task;
}

/* A task whose birth we did not see. If its numbers are new, it ran before the recording. */
static struct task *discover_task(struct timeline *timeline, struct when when)
{
	int32_t pid = when.pid < 0 ? when.tid : when.pid;
	struct process *process = holder_of_pid(timeline, pid);
	bool reused = map_find(&timeline->by_tid, task_key(pid, when.tid));
	bool is_leader = when.tid == pid;

	if (reused && is_leader && process && !process->live_tasks)
		process = NULL;
	if (when.tid >= 0 && !(is_leader && process))
		free_number(timeline, when.tid, when.time);
	if (!process)
		process = new_process(timeline, pid, reused ? when.time : 0, IMAGE_RUNNING);
	if (!process)
		return NULL;
	return new_task(timeline, process, when.tid, reused ? when.time : process->start);
}

static struct task *task_for(struct timeline *timeline, struct when when)
{
	struct task *task = known_task(timeline, when.pid, when.tid);

	if (task && when.time)
		task->only_scanned = false;
	return task ? task : discover_task(timeline, when);
}

static void note_running(struct image *image, uint64_t time)
{
	image->running_time = MIN(image->running_time, time);
}

static const char *last_name(const struct task *task)
{
	return task && task->name_count ? task->names[task->name_count - 1].text : NULL;
}

static bool add_name(struct timeline *timeline, struct task *task, struct task_name name)
{
	struct image *image = task->process->last_image;
	struct task_name *last = task->name_count ? &task->names[task->name_count - 1] : NULL;

	if (last && !name.by_exec && !name.doubtful && !strcmp(last->text, name.text))
		return true;
	/* No sample can see the name that this one replaces at the same instant. */
	if (last && last->time == name.time && !last->by_exec)
		task->name_count--;
	if (!store_name(timeline, task, name))
		return false;
	if (task->tid == task->process->pid && (!image->name || name.time == image->start))
		image->name = last_name(task);
	return true;
}

static struct error *fork_from_scan(struct timeline *timeline, struct when child,
				    int32_t parent_pid)
{
	bool was_known = known_task(timeline, child.pid, child.tid);
	struct task *task = task_for(timeline, child);

	TRY_ALLOC(task);
	task->only_scanned |= !was_known;
	if (parent_pid != child.pid && task->process->parent_pid < 0)
		task->process->parent_pid = parent_pid;
	return NULL;
}

static bool inherit_image(struct timeline *timeline, struct process *child, struct process *parent)
{
	const struct image *from = parent->last_image;
	struct image *image = child->last_image;
	struct space_version version = { child->start, image_last_space(from) };

	child->parent = parent;
	child->parent_pid = parent->pid;
	child->kernel_thread |= parent->kernel_thread && parent->pid;
	image->origin = IMAGE_FORKED;
	image->start = child->start;
	if (!version.space)
		return true;
	image->path = from->path;
	image->vdso_time = from->vdso_time;
	image->arguments = from->arguments;
	image->arguments_size = from->arguments_size;
	timeline->open_image = NULL;
	return store_version(timeline, image, version);
}

/* A task born while /proc was being read is told of twice. */
static struct task *scanned_twin(const struct timeline *timeline, struct when child,
				 const struct process *parent)
{
	struct task *task = known_task(timeline, child.pid, child.tid);

	if (!task || !task->only_scanned || task->end != TIME_NEVER)
		return NULL;
	if (task->process == parent)
		return task;
	return task->process->parent_pid == parent->pid && child.tid == child.pid ? task : NULL;
}

struct error *timeline_fork(struct timeline *timeline, struct when child, int32_t parent_pid,
			    int32_t parent_tid, bool copy_mappings)
{
	if (!copy_mappings || child.pid <= 0 || child.tid <= 0)
		return fork_from_scan(timeline, child, parent_pid);
	if (child.tid == parent_tid || child.tid == parent_pid)
		return timeline_sight(timeline, child);

	struct task *creator =
		task_for(timeline, (struct when){ child.time, parent_pid, parent_tid });

	TRY_ALLOC(creator);
	struct task *task = scanned_twin(timeline, child, creator->process);
	bool starts_process = child.tid == child.pid;

	note_running(creator->process->last_image, child.time);
	if (!task) {
		struct process *process =
			starts_process ? NULL : holder_of_pid(timeline, child.pid);

		free_number(timeline, child.tid, child.time);
		if (!process)
			process = new_process(timeline, child.pid, starts_process ? child.time : 0,
					      IMAGE_RUNNING);
		TRY_ALLOC(process && (task = new_task(timeline, process, child.tid, child.time)));
	}
	task->only_scanned = false;
	task->start = child.time;
	task->creator = creator;
	if (starts_process) {
		task->process->start = child.time;
		TRY_ALLOC(inherit_image(timeline, task->process, creator->process));
	}
	if (last_name(creator)) {
		task->name_count = 0;
		TRY_ALLOC(add_name(timeline, task,
				   (struct task_name){ child.time, last_name(creator) }));
	}
	return NULL;
}

struct error *timeline_rename(struct timeline *timeline, struct when when, const char *name,
			      bool doubtful)
{
	struct task *task = task_for(timeline, when);

	/* An exited leader can still be renamed while its process lives. Else the tid is reused. */
	if (task && task->end != TIME_NEVER && task->tid >= 0 &&
	    !(task->tid == task->process->pid && task->process->live_tasks))
		task = discover_task(timeline, when);
	TRY_ALLOC(task && add_name(timeline, task,
				   (struct task_name){ when.time, name, .doubtful = doubtful }));
	return NULL;
}

/* The thread that execs takes over the leader's tid, and the leader has exited by then. */
static struct task *succeed_leader(struct timeline *timeline, struct task *leader, struct when when)
{
	struct process *process = leader->process;
	struct task *caller = NULL;

	/* With all of its threads known and gone, this is another process, whose FORK was lost. */
	if (!process->live_tasks && process->last_image->origin != IMAGE_RUNNING)
		return discover_task(timeline, when);
	for (struct task *task = process->first_task; task && process->live_tasks == 1;
	     task = task->next)
		if (task->end == TIME_NEVER)
			caller = task;
	struct task *task = new_task(timeline, process, when.tid, when.time);

	if (task)
		task->creator = caller;
	return task;
}

struct error *timeline_exec(struct timeline *timeline, struct when when, const char *name,
			    enum image_origin origin)
{
	struct task *task = task_for(timeline, when);

	if (task && task->end != TIME_NEVER && task->tid >= 0)
		task = succeed_leader(timeline, task, when);
	TRY_ALLOC(task);
	struct process *process = task->process;
	struct image *image = process->last_image;

	if (task->end == TIME_NEVER)
		end_tasks(process, task, when.time);
	image->end = when.time;
	note_running(image, when.time);
	TRY_ALLOC(store_image(timeline, process, when.time, origin));
	/* The kernel starts its helper programs from threads of its own. */
	process->kernel_thread = false;
	TRY_ALLOC(add_name(timeline, task, (struct task_name){ when.time, name, .by_exec = true }));
	return NULL;
}

struct error *timeline_exit(struct timeline *timeline, struct when when)
{
	struct task *task = task_for(timeline, when);

	TRY_ALLOC(task);
	end_task(task, when.time);
	return NULL;
}

struct error *timeline_sight(struct timeline *timeline, struct when when)
{
	TRY_ALLOC(task_for(timeline, when));
	return NULL;
}

struct error *timeline_appear(struct timeline *timeline, struct when when)
{
	const struct task *task = known_task(timeline, when.pid, when.tid);
	struct process *process = holder_of_pid(timeline, when.pid);
	bool lives = process && process->live_tasks;

	if (when.pid <= 0 || when.tid <= 0 ||
	    (task && (task->end == TIME_NEVER || (lives && when.tid == when.pid))))
		return NULL;
	if (!lives)
		process = new_process(timeline, when.pid, when.time, IMAGE_RUNNING);
	TRY_ALLOC(process && new_task(timeline, process, when.tid, when.time));
	return NULL;
}

static struct error *map_into(struct timeline *timeline, struct image *image, uint64_t time,
			      const struct mapping *mapping)
{
	struct space_version version = { time, image_last_space(image) };
	struct space_version *last =
		image->version_count ? &image->versions[image->version_count - 1] : NULL;
	bool replaces_last = last && last->time >= time;

	if (!replaces_last || timeline->open_image != image)
		timeline->stamp++;
	timeline->open_image = image;
	TRY_ALLOC(space_map(&timeline->arena, &version.space, mapping, timeline->stamp));
	if (replaces_last)
		last->space = version.space;
	else
		TRY_ALLOC(store_version(timeline, image, version));
	return NULL;
}

static void note_code(struct image *image, uint64_t time, const struct mapping *mapping)
{
	if (image->vdso_time != TIME_NEVER ||
	    (mapping->path && ++image->code_mappings > MAPPINGS_BY_EXECVE))
		note_running(image, time);
	if (mapping->is_vdso)
		image->vdso_time = MIN(image->vdso_time, time);
	if (!image->path)
		image->path = mapping->path;
}

struct error *timeline_map(struct timeline *timeline, struct when when,
			   const struct mapping *mapping)
{
	struct task *task = task_for(timeline, when);

	TRY_ALLOC(task);
	if (mapping->executable)
		note_code(task->process->last_image, when.time, mapping);
	return map_into(timeline, task->process->last_image, when.time, mapping);
}

struct error *timeline_map_kernel(struct timeline *timeline, uint64_t time,
				  const struct mapping *mapping)
{
	return map_into(timeline, &timeline->kernel, time, mapping);
}

static bool descends_from(const struct process *process, const struct process *ancestor)
{
	while (process && process != ancestor)
		process = process->parent;
	return process;
}

void timeline_settle(struct timeline *timeline)
{
	vector_for_each(item, &timeline->processes) {
		struct process *process = *item;

		if (process->parent || process->parent_pid <= 0)
			continue;
		struct process *parent =
			stored_process_at(timeline, process->parent_pid, process->start);

		if (parent && parent->start <= process->start && !descends_from(parent, process))
			process->parent = parent;
	}
}

struct error *timeline_set_arguments(struct timeline *timeline, int32_t pid, uint64_t time,
				     const char *arguments, size_t size)
{
	struct process *process = stored_process_at(timeline, pid, time);

	if (!process || !size)
		return NULL;
	struct image *image = stored_image_at(process, time);

	TRY_ALLOC(image->arguments = store_arguments(timeline, arguments, size));
	/* A program that has rewritten its arguments may have left the last one open. */
	image->arguments_size = size + (arguments[size - 1] != '\0');
	return NULL;
}

struct error *timeline_set_title(struct timeline *timeline, int32_t pid, uint64_t time,
				 const char *title)
{
	struct process *process = stored_process_at(timeline, pid, time);

	if (!process)
		return NULL;
	struct image *image = stored_image_at(process, time);
	struct image_title last = { 0 };

	if (image->title_count)
		last = image->titles[image->title_count - 1];
	if (time < last.time || !strcmp(last.text ?: "", title))
		return NULL;
	/* Of two at one time, the later holds. */
	image->title_count -= image->title_count && time == last.time;
	TRY_ALLOC(
		store_title(timeline, image, (struct image_title){ time, *title ? title : NULL }));
	return NULL;
}

void timeline_mark_kernel_thread(struct timeline *timeline, int32_t pid, uint64_t time)
{
	struct process *process = stored_process_at(timeline, pid, time);

	if (process)
		process->kernel_thread = true;
}
