#include "record/target/running.h"

#include <sys/mman.h>

#include "analysis/live/clock.h"
#include "base/workers.h"
#include "format/write/encode.h"

enum {
	NAMES_PER_JOB = 256,
	/* More readers only contend for the kernel's locks. */
	MAX_READERS = 8,
};

static unsigned reader_count(void)
{
	unsigned cpus = workers_count(0);

	return MIN(cpus, (unsigned)MAX_READERS);
}

struct running_process *running_process(struct running *running, pid_t pid)
{
	const struct map_entry *entry = map_find(&running->index_by_pid, (uint64_t)pid);

	if (entry)
		return &running->processes.items[entry->value];
	if (!vector_reserve(&running->processes, 1) ||
	    !map_set(&running->index_by_pid, (uint64_t)pid, running->processes.count) ||
	    !vector_push(&running->processes, (struct running_process){ .pid = pid }))
		return NULL;
	return vector_last(&running->processes);
}

static void process_deinit(struct running_process *process)
{
	vector_deinit(&process->tids);
	vector_deinit(&process->mappings);
	arena_deinit(&process->paths);
	free(process->names);
}

void running_deinit(struct running *running)
{
	vector_for_each(process, &running->processes)
		process_deinit(process);
	vector_deinit(&running->processes);
	map_deinit(&running->index_by_pid);
}

static struct error *add_all(struct running *running, const struct pid_list *pids)
{
	vector_for_each(pid, pids)
		TRY_ALLOC(running_process(running, *pid));
	return NULL;
}

struct error *running_add_scope(struct running *running, const struct scope *scope)
{
	AUTO_VECTOR struct pid_list pids = { 0 };

	if (scope->kind == SCOPE_CPUS) {
		TRY(proc_list_processes(&scope->proc, &pids));
		return add_all(running, &pids);
	}
	vector_for_each(cgroup, &scope->cgroups) {
		TRY(proc_list_cgroup(&scope->proc, cgroup->fd, &pids));
		TRY(add_all(running, &pids));
	}
	return NULL;
}

struct thread_naming {
	const struct proc_process *source;
	struct running_process *process;
};

static struct error *read_some_names(void *context, size_t job, UNUSED unsigned worker)
{
	const struct thread_naming *naming = context;
	struct running_process *process = naming->process;
	size_t end = MIN((job + 1) * NAMES_PER_JOB, process->tids.count);
	struct proc_skipped skipped = { 0 };

	for (size_t index = job * NAMES_PER_JOB; index < end; index++) {
		pid_t *tid = &process->tids.items[index];
		struct error *error = NULL;

		if (*tid != process->pid)
			error = proc_thread_name(naming->source, *tid, process->names[index]);
		if (error || *tid == process->pid)
			*tid = 0;
		TRY(proc_skip(&skipped, error));
	}
	return NULL;
}

static struct error *read_names(const struct proc_process *source, struct running_process *process)
{
	struct thread_naming naming = { source, process };

	if (!process->tids.count)
		TRY(proc_list_threads(source, &process->tids));

	vector_for_each(tid, &process->tids)
		process->wants_leader |= *tid == process->pid && !process->facts.leader_exited;

	size_t jobs = ALIGN_UP(process->tids.count, NAMES_PER_JOB) / NAMES_PER_JOB;

	TRY_ALLOC(process->names = calloc(process->tids.count + 1, sizeof(*process->names)));
	return workers_for_each(jobs > 1 ? reader_count() : 1, jobs, read_some_names, &naming);
}

static struct error *keep_mapping(void *context, const struct proc_mapping *mapping)
{
	struct running_process *process = context;
	struct proc_mapping copy = *mapping;

	TRY_ALLOC(copy.path = arena_string(&process->paths, mapping->path));
	TRY_ALLOC(vector_push(&process->mappings, copy));
	return NULL;
}

/* So that /proc gives just what the kernel's records would. */
static unsigned maps_flags(const struct plan *plan)
{
	unsigned flags = 0;

	vector_for_each(event, &plan->events) {
		if (attr_has(&event->attr, ATTR_MMAP_DATA))
			flags |= PROC_MAPS_DATA;
		if (attr_has(&event->attr, ATTR_BUILD_ID))
			flags |= PROC_MAPS_BUILD_IDS;
	}
	return flags;
}

static struct error *read_or_fail(const struct plan *plan, struct running_process *process)
{
	CLEANUP(proc_process_close) struct proc_process source = { .task_fd = -1 };

	TRY(proc_process_open(&plan->scope->proc, process->pid, &source));
	TRY(proc_process_facts(&source, &process->facts));
	if (process->facts.is_kernel_thread) {
		process->tids.count = 0;
		process->wants_leader = true;
		process->was_read = true;
		return NULL;
	}
	TRY(read_names(&source, process));
	process->was_read = true;
	return proc_read_maps(&source, maps_flags(plan), keep_mapping, process);
}

static struct error *read_process(const struct plan *plan, struct running_process *process)
{
	struct proc_skipped skipped = { 0 };

	process->read_start = record_clock_now(plan->clock_offset);
	TRY(proc_skip(&skipped, read_or_fail(plan, process)));
	process->read_end = record_clock_now(plan->clock_offset);
	process->was_denied |= skipped.denied > 0;
	return NULL;
}

struct running_reading {
	struct running *running;
	const struct plan *plan;
};

static struct error *read_one(void *context, size_t job, UNUSED unsigned worker)
{
	const struct running_reading *reading = context;
	struct running_process *process = &reading->running->processes.items[job];

	return process->was_denied ? NULL : read_process(reading->plan, process);
}

struct error *running_read(struct running *running, const struct plan *plan)
{
	struct running_reading reading = { running, plan };

	return workers_for_each(reader_count(), running->processes.count, read_one, &reading);
}

size_t running_count_denied(const struct running *running)
{
	size_t count = 0;

	vector_for_each(process, &running->processes)
		count += process->was_denied;
	return count;
}

struct running_encoder {
	const struct plan *plan;
	const struct event *event;
	struct output *output;
	const struct running_process *process;
};

static void encode(const struct running_encoder *encoder, pid_t tid, uint64_t time,
		   struct record *record)
{
	record->origin = (struct origin){
		.event = encoder->event,
		.time = time,
		.pid = encoder->process->pid,
		.tid = tid,
	};
	/* A path is at most a page long, so every one of these fits. */
	UNUSED bool fits = record_encode(encoder->output, record);
}

static void encode_fork(const struct running_encoder *encoder, pid_t tid, uint64_t time)
{
	const struct running_process *process = encoder->process;
	pid_t parent = tid == process->pid ? process->facts.parent : process->pid;

	encode(encoder, tid, time,
	       &(struct record){ .type = WIRE_RECORD_FORK,
				 .misc = WIRE_MISC_FORK_FROM_PROC,
				 .task = { process->pid, parent, tid, parent, time } });
}

static void encode_name(const struct running_encoder *encoder, pid_t tid, const char *name,
			uint64_t time)
{
	encode(encoder, tid, time,
	       &(struct record){ .type = WIRE_RECORD_COMM,
				 .comm = { encoder->process->pid, tid, name } });
}

struct record running_mapping_record(pid_t pid, const struct proc_mapping *mapping)
{
	struct record record = { .type = WIRE_RECORD_MMAP2, .misc = WIRE_MISC_USER };

	record.mmap.pid = record.mmap.tid = pid;
	record.mmap.start = mapping->start;
	record.mmap.length = mapping->end - mapping->start;
	record.mmap.offset = mapping->offset;
	record.mmap.major = mapping->major;
	record.mmap.minor = mapping->minor;
	record.mmap.inode = mapping->inode;
	record.mmap.build_id = mapping->build_id;
	record.mmap.prot = mapping->protection;
	record.mmap.flags = mapping->shared ? MAP_SHARED : MAP_PRIVATE;
	record.mmap.executable = mapping->protection & PROT_EXEC;
	record.mmap.path = mapping->path;
	return record;
}

static void encode_mappings(const struct running_encoder *encoder, uint64_t time)
{
	pid_t pid = encoder->process->pid;

	vector_for_each(mapping, &encoder->process->mappings) {
		struct record record = running_mapping_record(pid, mapping);

		encode(encoder, pid, time, &record);
	}
}

/* What /proc showed of a task that the kernel saw being born is no older than the reading, and
 * must come after the birth. Without a common clock, the kernel's word is all there is. */
static void encode_process(const struct running_encoder *encoder, const struct sideband *sideband,
			   uint64_t time)
{
	bool has_clock = plan_has(encoder->plan, CAPABILITY_CLOCK_ID);
	const struct running_process *process = encoder->process;
	const struct map_entry *exec = map_find(&sideband->first_exec, (uint64_t)process->pid);
	bool was_born = map_find(&sideband->born, (uint64_t)process->pid);
	/* /proc has then shown the new program, which the kernel describes from its start. */
	bool shows_later_image = exec && (!has_clock || exec->value < process->read_end);

	/* A reader takes a thread that has a FORK and never runs for one that waits throughout. */
	if (!was_born && (process->wants_leader || !encoder->plan->options->off_cpu))
		encode_fork(encoder, process->pid, time);
	if (!shows_later_image && (!was_born || has_clock)) {
		encode_name(encoder, process->pid, process->facts.name,
			    was_born ? process->read_start : time);
		encode_mappings(encoder, was_born ? process->read_start : time);
	}
	for (size_t index = 0; index < process->tids.count; index++) {
		pid_t tid = process->tids.items[index];

		if (!tid)
			continue;
		if (!map_find(&sideband->born, (uint64_t)tid)) {
			encode_fork(encoder, tid, time);
			encode_name(encoder, tid, process->names[index], time);
		} else if (has_clock) {
			encode_name(encoder, tid, process->names[index], process->read_start);
		}
	}
}

void running_encode(const struct running *running, const struct plan *plan,
		    const struct sideband *sideband, const struct event *event,
		    struct output *output)
{
	vector_for_each(process, &running->processes)
		if (process->was_read)
			encode_process(&(struct running_encoder){ plan, event, output, process },
				       sideband, 0);
}

struct error *running_encode_migrated(const struct plan *plan, pid_t pid, uint64_t time,
				      const struct event *event, struct output *output)
{
	CLEANUP(process_deinit) struct running_process process = { .pid = pid };

	TRY(read_process(plan, &process));
	if (process.was_read)
		encode_process(&(struct running_encoder){ plan, event, output, &process },
			       &(struct sideband){ 0 }, time);
	return NULL;
}
