#include "analysis/model/preamble.h"

#include <errno.h>
#include <sys/mman.h>

#include "format/write/encode.h"
#include "symbols/find/capture.h"

/* The kernel samples a task for a moment after its exit record. */
#define TIME_TO_DIE (50 * NS_PER_MS)

struct preamble {
	const struct event *event;
	struct output *output;
	uint64_t alive_since;
};

static void put(const struct preamble *preamble, int32_t pid, int32_t tid, struct record record)
{
	record.origin = (struct origin){ preamble->event, .pid = pid, .tid = tid };
	/* Each text came in a record, and so fits one. */
	UNUSED bool fits = record_encode(preamble->output, &record);
}

static struct record mapping_record(const struct object_key *key, int32_t pid, uint16_t cpumode)
{
	return (struct record){
		.type = WIRE_RECORD_MMAP2,
		.misc = cpumode,
		.mmap = { pid, MAX(pid, 0), key->start, key->length, key->offset, key->major,
			  key->minor, key->inode, key->generation, key->build_id, PROT_READ,
			  MAP_PRIVATE, true, key->path },
	};
}

static void put_kernel_object(const struct preamble *preamble, const struct object *object)
{
	const struct object_key *key = object_recorded_key(object);
	struct record record = mapping_record(key, -1, WIRE_MISC_KERNEL);

	if (object_is_own_symbol(object))
		record = (struct record){ .type = WIRE_RECORD_KSYMBOL,
					  .ksymbol = { key->start, (uint32_t)key->length,
						       .name = key->path } };
	else if (!key->build_id.size)
		record.type = WIRE_RECORD_MMAP;
	put(preamble, 0, 0, record);
}

/* Each object whole, as it was recorded. The kernel's text goes first, since others lie over it. */
static void put_kernel(const struct preamble *preamble, const struct space *space)
{
	CLEANUP(map_deinit) struct map done = { 0 };

	for (int is_text = 1; is_text >= 0; is_text--) {
		for (const struct mapping *mapping = space_next(space, 0); mapping;
		     mapping = space_next(space, mapping->end)) {
			if ((object_kind(mapping->object) == OBJECT_KERNEL) != is_text ||
			    map_find(&done, object_id(mapping->object)))
				continue;
			if (!map_insert(&done, object_id(mapping->object)))
				output_fail(preamble->output, ENOMEM);
			put_kernel_object(preamble, mapping->object);
		}
	}
}

/* The program goes first, since an image is known by its first file. */
static void put_mappings(const struct preamble *preamble, const struct image *image)
{
	const struct space *space = image_last_space(image);
	int32_t pid = image->process->pid;

	for (int is_program = 1; is_program >= 0; is_program--) {
		for (const struct mapping *mapping = space_next(space, 0); mapping;
		     mapping = space_next(space, mapping->end)) {
			if ((image->path && mapping->path && !strcmp(image->path, mapping->path)) !=
			    is_program)
				continue;
			struct record record = mapping_record(object_recorded_key(mapping->object),
							      pid, WIRE_MISC_USER);

			record.mmap.start = mapping->start;
			record.mmap.length = mapping->end - mapping->start;
			record.mmap.offset = mapping->offset;
			record.mmap.executable = mapping->executable;
			put(preamble, pid, pid, record);
		}
	}
}

static void put_task(const struct preamble *preamble, const struct task *task)
{
	int32_t pid = task->process->pid;
	int32_t parent = task->tid == pid ? task->process->parent_pid : pid;

	put(preamble, pid, task->tid,
	    (struct record){ .type = WIRE_RECORD_FORK,
			     .misc = WIRE_MISC_FORK_FROM_PROC,
			     .task = { pid, parent, task->tid, parent } });
	if (task->name_count)
		put(preamble, pid, task->tid,
		    (struct record){ .type = WIRE_RECORD_COMM,
				     .comm = { pid, task->tid, task_last_name(task) } });
}

/* A leader that has exited still stands for its process. */
static bool is_in_reach(const struct preamble *preamble, const struct timeline *timeline,
			const struct task *task)
{
	struct moment moment;

	return task->tid > 0 &&
	       (task->end >= preamble->alive_since || task->tid == task->process->pid) &&
	       timeline_moment(timeline, (struct when){ TIME_NEVER - 1, -1, task->tid }, &moment) &&
	       moment.task == task;
}

static void put_process(const struct preamble *preamble, const struct timeline *timeline,
			const struct process *process)
{
	int32_t pid = process->pid;
	bool has_tasks = false;

	for (const struct task *task = process->first_task; task; task = task->next) {
		if (is_in_reach(preamble, timeline, task)) {
			put_task(preamble, task);
			has_tasks = true;
		}
	}
	if (has_tasks)
		put_mappings(preamble, process->last_image);
	for (const struct task *task = process->first_task; task; task = task->next)
		if (task->end != TIME_NEVER && is_in_reach(preamble, timeline, task))
			put(preamble, pid, task->tid,
			    (struct record){ .type = WIRE_RECORD_EXIT,
					     .task = { pid, pid, task->tid, pid } });
}

void model_write_preamble(const struct model *model, uint64_t time, const struct event *event,
			  struct output *output)
{
	const struct timeline *timeline = model->timeline;
	const struct preamble preamble = { event, output, time - MIN(time, TIME_TO_DIE) };

	put_kernel(&preamble, timeline_kernel_space(timeline));
	for (size_t id = 0; id < timeline_process_count(timeline); id++) {
		const struct process *process = timeline_process(timeline, id);

		if (process->pid > 0 && process->end >= preamble.alive_since)
			put_process(&preamble, timeline, process);
	}
}
