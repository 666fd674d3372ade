#include "proc/snapshot.h"

/* The lists of one process, until they are copied to the arena at their final size. */
struct gathering {
	struct snapshot *snapshot;
	unsigned flags;
	struct pid_list tids;
	VECTOR(struct proc_mapping) mappings;
	struct output arguments;
};

static void gathering_deinit(struct gathering *gathering)
{
	vector_deinit(&gathering->tids);
	vector_deinit(&gathering->mappings);
	output_deinit(&gathering->arguments);
}

static struct error *read_threads(struct gathering *gathering, const struct proc_process *source,
				  struct snapshot_process *process)
{
	struct arena *arena = &gathering->snapshot->arena;

	TRY(proc_list_threads(source, &gathering->tids));
	struct snapshot_thread *threads =
		arena_array(arena, struct snapshot_thread, gathering->tids.count);

	TRY_ALLOC(threads);
	process->threads = threads;
	vector_for_each(tid, &gathering->tids) {
		struct proc_skipped skipped = { 0 };
		char name[PROC_NAME_SIZE] = "";

		if (*tid != source->pid)
			TRY(proc_skip(&skipped, proc_thread_name(source, *tid, name)));
		if (skipped.vanished)
			continue;
		const char *copy =
			arena_string(arena, *tid == source->pid ? process->facts.name : name);

		TRY_ALLOC(copy);
		threads[process->thread_count++] = (struct snapshot_thread){ *tid, copy };
	}
	return NULL;
}

static struct error *keep_mapping(void *context, const struct proc_mapping *mapping)
{
	struct gathering *gathering = context;
	struct proc_mapping copy = *mapping;
	const char *before =
		gathering->mappings.count ? vector_last(&gathering->mappings)->path : "";

	copy.path = strcmp(before, mapping->path) != 0
			    ? arena_string(&gathering->snapshot->arena, mapping->path)
			    : before;
	TRY_ALLOC(copy.path && vector_push(&gathering->mappings, copy));
	return NULL;
}

static struct error *read_mappings(struct gathering *gathering, const struct proc_process *source,
				   struct snapshot_process *process)
{
	struct proc_skipped skipped = { 0 };

	gathering->mappings.count = 0;
	TRY(proc_skip(&skipped, proc_read_maps(source, gathering->flags, keep_mapping, gathering)));
	process->maps_denied = skipped.denied;
	process->mapping_count = gathering->mappings.count;
	if (!process->mapping_count)
		return NULL;
	process->mappings = arena_copy(&gathering->snapshot->arena, gathering->mappings.items,
				       process->mapping_count * sizeof(*process->mappings));
	TRY_ALLOC(process->mappings);
	return NULL;
}

static struct error *read_arguments(struct gathering *gathering, const struct proc_process *source,
				    struct snapshot_process *process)
{
	struct arena *arena = &gathering->snapshot->arena;
	struct output *text = &gathering->arguments;
	struct proc_skipped skipped = { 0 };
	size_t count = 0;

	text->size = 0;
	TRY(proc_skip(&skipped, proc_command_line(source, text)));
	for (size_t i = 0; !skipped.denied && i < text->size; i++)
		count += !text->bytes[i];
	if (!count)
		return NULL;
	const char **arguments = arena_array(arena, const char *, count + 1);
	const char *at = arena_copy(arena, text->bytes, text->size);

	TRY_ALLOC(arguments && at);
	for (size_t i = 0; i < count; i++, at += strlen(at) + 1)
		arguments[i] = at;
	process->arguments = arguments;
	return NULL;
}

static struct error *add_process(struct gathering *gathering, const struct proc *proc, pid_t pid)
{
	static const char *const no_arguments[] = { NULL };
	CLEANUP(proc_process_close) struct proc_process source = { .task_fd = -1 };
	struct snapshot_process process = { .pid = pid, .arguments = no_arguments };

	TRY(proc_process_open(proc, pid, &source));
	TRY(proc_process_facts(&source, &process.facts));
	TRY(read_threads(gathering, &source, &process));
	if (!process.facts.is_kernel_thread) {
		TRY(read_mappings(gathering, &source, &process));
		TRY(read_arguments(gathering, &source, &process));
	}
	TRY_ALLOC(vector_push(&gathering->snapshot->processes, process));
	gathering->snapshot->skipped.denied += process.maps_denied;
	return NULL;
}

struct error *snapshot_take(struct snapshot *snapshot, const struct proc *proc,
			    const struct pid_list *pids, unsigned flags)
{
	AUTO_VECTOR struct pid_list all = { 0 };
	CLEANUP(gathering_deinit)
	struct gathering gathering = { snapshot, flags, .arguments = OUTPUT_TO_MEMORY };

	if (!pids) {
		TRY(proc_list_processes(proc, &all));
		pids = &all;
	}
	vector_for_each(pid, pids)
		TRY(proc_skip(&snapshot->skipped, add_process(&gathering, proc, *pid)));
	return NULL;
}

void snapshot_deinit(struct snapshot *snapshot)
{
	vector_deinit(&snapshot->processes);
	arena_deinit(&snapshot->arena);
	snapshot->skipped = (struct proc_skipped){ 0 };
}
