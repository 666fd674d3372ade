#include "timeline/store.h"

struct error *timeline_create(struct timeline **timeline)
{
	*timeline = calloc(1, sizeof(**timeline));
	return *timeline ? NULL : error_no_memory();
}

void timeline_destroy(struct timeline *timeline)
{
	if (!timeline)
		return;
	arena_deinit(&timeline->arena);
	interner_deinit(&timeline->names);
	vector_deinit(&timeline->processes);
	vector_deinit(&timeline->tasks);
	vector_deinit(&timeline->images);
	map_deinit(&timeline->by_pid);
	map_deinit(&timeline->by_tid);
	free(timeline);
}

/* The same array with room for one more. Its capacity is the next power of two. */
static void *with_room(struct timeline *timeline, void *items, size_t count, size_t size)
{
	if (count & (count - 1))
		return items;
	void *larger = arena_zeroed(&timeline->arena, count ? 2 * count : 1, size);

	return larger && count ? memcpy(larger, items, count * size) : larger;
}

struct process *store_process(struct timeline *timeline, int32_t pid, uint64_t start)
{
	struct process *process = arena_new(&timeline->arena, struct process);
	struct map_entry *holder = map_insert(&timeline->by_pid, (uint32_t)pid);

	if (!process || !holder || !vector_push(&timeline->processes, process))
		return NULL;
	*process = (struct process){
		.id = (uint32_t)timeline->processes.count - 1,
		.pid = pid,
		.parent_pid = -1,
		.earlier = holder->pointer,
		.start = start,
		.end = TIME_NEVER,
	};
	holder->pointer = process;
	return process;
}

struct image *store_image(struct timeline *timeline, struct process *process, uint64_t start,
			  enum image_origin origin)
{
	struct image *image = arena_new(&timeline->arena, struct image);
	struct image **images =
		with_room(timeline, process->images, process->image_count, sizeof(*images));

	if (!image || !images || !vector_push(&timeline->images, image))
		return NULL;
	*image = (struct image){
		.id = (uint32_t)timeline->images.count - 1,
		.origin = origin,
		.process = process,
		.previous = process->last_image,
		.start = start,
		.end = TIME_NEVER,
		.vdso_time = TIME_NEVER,
		.running_time = origin >= IMAGE_EXEC_FLAGGED ? TIME_NEVER : start,
	};
	*(image->previous ? &image->previous->next : &process->first_image) = image;
	process->last_image = image;
	process->images = images;
	images[process->image_count++] = image;
	return image;
}

struct task *store_task(struct timeline *timeline, struct process *process, int32_t tid,
			uint64_t start)
{
	struct task *task = arena_new(&timeline->arena, struct task);
	struct map_entry *holder = map_insert(&timeline->by_tid, task_key(process->pid, tid));
	/* The idle task has no entry in /proc, so nothing ever names it. */
	const char *placeholder = tid ? arena_printf(&timeline->arena, ":%d", tid) : "swapper";

	if (!task || !holder || !placeholder || !vector_push(&timeline->tasks, task))
		return NULL;
	*task = (struct task){
		.id = (uint32_t)timeline->tasks.count - 1,
		.tid = tid,
		.process = process,
		.earlier = holder->pointer,
		.start = start,
		.end = TIME_NEVER,
		.placeholder = placeholder,
	};
	holder->pointer = task;
	*(process->last_task ? &process->last_task->next : &process->first_task) = task;
	process->last_task = task;
	return task;
}

bool store_name(struct timeline *timeline, struct task *task, struct task_name name)
{
	struct task_name *names = with_room(timeline, task->names, task->name_count, sizeof(name));

	name.text = interner_string(&timeline->names, name.text);
	if (!names || !name.text)
		return false;
	task->names = names;
	names[task->name_count++] = name;
	return true;
}

bool store_title(struct timeline *timeline, struct image *image, struct image_title title)
{
	struct image_title *titles =
		with_room(timeline, image->titles, image->title_count, sizeof(title));

	if (!titles ||
	    (title.text && !(title.text = interner_string(&timeline->names, title.text))))
		return false;
	image->titles = titles;
	titles[image->title_count++] = title;
	return true;
}

const char *store_arguments(struct timeline *timeline, const char *arguments, size_t size)
{
	uint32_t id;

	return interner_add(&timeline->names, arguments, size, &id)
		       ? interner_key(&timeline->names, id)
		       : NULL;
}

bool store_version(struct timeline *timeline, struct image *image, struct space_version version)
{
	struct space_version *versions =
		with_room(timeline, image->versions, image->version_count, sizeof(version));

	if (!versions)
		return false;
	image->versions = versions;
	versions[image->version_count++] = version;
	return true;
}
