#include "record/target/differences.h"

#include "base/text.h"
#include "format/write/encode.h"
#include "record/target/running.h"
#include "symbols/symbols.h"

static void append(struct differences *differences, pid_t pid, pid_t tid, struct record record)
{
	record.misc |= WIRE_MISC_AFTER_LOSS;
	record.origin = (struct origin){ differences->event, differences->time, .pid = pid,
					 .tid = tid, .cpu = differences->cpu };
	/* A path is at most a page long, so every one of these fits. */
	UNUSED bool fits = record_encode(differences->records, &record);
}

static void append_name(struct differences *differences, pid_t pid, pid_t tid, const char *name,
			uint16_t misc)
{
	append(differences, pid, tid,
	       (struct record){ WIRE_RECORD_COMM, misc, .comm = { pid, tid, name } });
}

static void append_task(struct differences *differences, pid_t pid, pid_t tid, pid_t parent,
			const char *name)
{
	append(differences, pid, tid,
	       (struct record){ WIRE_RECORD_FORK, WIRE_MISC_FORK_FROM_PROC,
				.task = { pid, parent, tid, parent, differences->time } });
	append_name(differences, pid, tid, name, 0);
}

static bool is_known(const struct space *space, const struct proc_mapping *found)
{
	const struct mapping *known = space_find(space, found->start);

	if (!known || known->end < found->end)
		return false;
	if (!known->path)
		return !found->inode && known->is_vdso == !strcmp(found->path, "[vdso]");
	struct build_id id = object_build_id(known->object);

	if (known->offset + (found->start - known->start) != found->offset)
		return false;
	return id.size && found->build_id.size ? build_id_equal(&id, &found->build_id)
					       : !strcmp(known->path, found->path);
}

/* Only execve places the vdso. Where addresses are not random, the program's file has gone. */
static bool has_execed(const struct image *image, const struct running_process *process)
{
	const struct space *space = image_last_space(image);
	bool has_program = !image->path;

	vector_for_each(found, &process->mappings) {
		if (!strcmp(found->path, "[vdso]") && image->vdso_time != TIME_NEVER &&
		    !is_known(space, found))
			return true;
		const struct mapping *known = space_find(space, found->start);

		has_program = has_program || text_starts_with(found->path, image->path) ||
			      (known && known->path && !strcmp(known->path, image->path) &&
			       is_known(space, found));
	}
	return !has_program && process->mappings.count && image->name &&
	       strcmp(image->name, process->facts.name) != 0;
}

static struct error *compare_threads(struct differences *differences, const struct process *known,
				     bool leader_exited, struct pid_list *gone)
{
	CLEANUP(proc_process_close) struct proc_process source = { .task_fd = -1 };
	struct proc_skipped process = { 0 };
	pid_t pid = known->pid;

	TRY(proc_skip(&process, proc_process_open(&differences->plan->scope->proc, pid, &source)));
	for (const struct task *task = known->first_task; task && !process.denied;
	     task = task->next) {
		struct proc_skipped thread = process;
		char name[PROC_NAME_SIZE];

		if (task->end != TIME_NEVER)
			continue;
		if (!thread.vanished)
			TRY(proc_skip(&thread, proc_thread_name(&source, task->tid, name)));
		if (thread.vanished || (task->tid == pid && leader_exited))
			TRY_ALLOC(vector_push(gone, task->tid));
		/* A runtime may have told us more of a name than the kernel keeps. */
		else if (!thread.denied && strncmp(task_last_name(task), name, 15) != 0)
			append_name(differences, pid, task->tid, name, 0);
	}
	return NULL;
}

struct error *differences_of_process(struct differences *differences, pid_t pid,
				     struct pid_list *gone)
{
	CLEANUP(running_deinit) struct running running = { 0 };
	struct running_process *process = running_process(&running, pid);
	const struct process *known = NULL;
	const struct space *space = NULL;
	struct moment moment;

	TRY_ALLOC(process && vector_push(&process->tids, pid));
	TRY(running_read(&running, differences->plan));
	/* If it has ended and its leader lives, the pid has gone to another. */
	if (timeline_moment(differences->timeline, (struct when){ TIME_NEVER - 1, pid, pid },
			    &moment) &&
	    (moment.task->process->live_tasks || process->facts.leader_exited))
		known = moment.task->process;
	differences->are_incomplete |= !process->mappings.count;
	if (known && has_execed(known->last_image, process)) {
		append_name(differences, pid, pid, process->facts.name, WIRE_MISC_COMM_EXEC);
	} else if (known) {
		space = image_last_space(known->last_image);
		TRY(compare_threads(differences, known, process->facts.leader_exited, gone));
	} else if (process->was_read) {
		append_task(differences, pid, pid, process->facts.parent, process->facts.name);
	}
	vector_for_each(mapping, &process->mappings)
		if (!is_known(space, mapping))
			append(differences, pid, pid, running_mapping_record(pid, mapping));
	return NULL;
}

struct error *differences_of_new_thread(struct differences *differences, struct when thread)
{
	CLEANUP(proc_process_close) struct proc_process source = { .task_fd = -1 };
	struct error *error =
		proc_process_open(&differences->plan->scope->proc, thread.pid, &source);
	char name[PROC_NAME_SIZE];

	if (!error)
		error = proc_thread_name(&source, thread.tid, name);
	if (!error)
		append_task(differences, thread.pid, thread.tid, thread.pid, name);
	return proc_skip(&(struct proc_skipped){ 0 }, error);
}

void differences_of_departed(struct differences *differences, struct when task)
{
	struct moment moment;

	if (!timeline_moment(differences->timeline, task, &moment) ||
	    moment.task->end != TIME_NEVER || moment.task->start > task.time)
		return;
	pid_t parent = moment.task->process->parent_pid;

	append(differences, task.pid, task.tid,
	       (struct record){ WIRE_RECORD_EXIT, .task = { task.pid, parent, task.tid, parent,
							    differences->time } });
}
