#include "proc/children.h"

#include <stdio.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/containers/map.h"
#include "proc/reading.h"

/* Each thread lists its own children. Past this, asking each process for its parent is cheaper. */
#define THREADS_TO_ASK 256

struct parentage {
	pid_t pid, parent;
};

struct child_search {
	const struct proc *proc;
	struct pid_list *pids;
	struct map seen;
	bool has_scanned;
	VECTOR(struct parentage) all;
};

static void child_search_deinit(struct child_search *search)
{
	map_deinit(&search->seen);
	vector_deinit(&search->all);
}

static struct error *add_child(struct child_search *search, pid_t pid)
{
	if (!map_find(&search->seen, (uint64_t)pid))
		TRY_ALLOC(map_insert(&search->seen, (uint64_t)pid) &&
			  vector_push(search->pids, pid));
	return NULL;
}

static struct error *note_parent(struct child_search *search, pid_t pid)
{
	CLEANUP(proc_process_close) struct proc_process process = { .task_fd = -1 };
	struct proc_facts facts;

	TRY(proc_process_open(search->proc, pid, &process));
	TRY(proc_process_facts(&process, &facts));
	TRY_ALLOC(vector_push(&search->all, (struct parentage){ pid, facts.parent }));
	return NULL;
}

static struct error *ask_all_processes(struct child_search *search, pid_t parent)
{
	AUTO_VECTOR struct pid_list everyone = { 0 };
	struct proc_skipped skipped = { 0 };

	if (!search->has_scanned)
		TRY(proc_list_processes(search->proc, &everyone));
	search->has_scanned = true;
	vector_for_each(pid, &everyone)
		TRY(proc_skip(&skipped, note_parent(search, *pid)));
	vector_for_each(entry, &search->all)
		if (entry->parent == parent)
			TRY(add_child(search, entry->pid));
	return NULL;
}

static struct error *ask_thread(struct child_search *search, const struct proc_process *process,
				pid_t tid)
{
	CLEANUP(output_deinit) struct output text = OUTPUT_TO_MEMORY;
	char path[32];
	pid_t child;

	snprintf(path, sizeof(path), "%d/children", tid);
	TRY(read_whole(process->task_fd, path, &text));
	for (const char *at = text.bytes; scan_pid(&at, &child); scan_character(&at, ' '))
		TRY(add_child(search, child));
	return NULL;
}

static struct error *add_children_of(struct child_search *search, pid_t pid)
{
	CLEANUP(proc_process_close) struct proc_process process = { .task_fd = -1 };
	AUTO_VECTOR struct pid_list tids = { 0 };
	struct proc_skipped skipped = { 0 };
	struct stat folder;

	TRY(proc_process_open(search->proc, pid, &process));
	/* The folder has a link for each thread, which spares the listing of thousands. */
	if (search->has_scanned ||
	    (!fstat(process.task_fd, &folder) && folder.st_nlink > THREADS_TO_ASK))
		return ask_all_processes(search, pid);
	TRY(proc_list_threads(&process, &tids));
	vector_for_each(tid, &tids)
		TRY(proc_skip(&skipped, ask_thread(search, &process, *tid)));
	/* A kernel without CONFIG_PROC_CHILDREN has no such files. */
	return skipped.vanished == tids.count ? ask_all_processes(search, pid) : NULL;
}

struct error *proc_add_children(const struct proc *proc, struct pid_list *pids, pid_t skipped,
				bool all_levels)
{
	CLEANUP(child_search_deinit) struct child_search search = { proc, pids };
	struct proc_skipped unread = { 0 };
	size_t given = pids->count;

	TRY_ALLOC(map_insert(&search.seen, (uint64_t)skipped));
	vector_for_each(pid, pids)
		TRY_ALLOC(map_insert(&search.seen, (uint64_t)*pid));
	for (size_t i = 0; i < (all_levels ? pids->count : given); i++)
		TRY(proc_skip(&unread, add_children_of(&search, pids->items[i])));
	return NULL;
}
