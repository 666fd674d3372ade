/* The threads or the CPUs that a counting opens its counters on. */
#include "base/text.h"
#include "record/count/state.h"

static struct error *add_thread(struct counting *counting, const struct proc_process *process,
				pid_t tid, struct counter_set *counters)
{
	struct count_target target = { tid, "", -1 };
	char name[PROC_NAME_SIZE] = "";

	if (counting->options.split == SPLIT_BY_THREAD) {
		TRY(proc_skip(&(struct proc_skipped){ 0 }, proc_thread_name(process, tid, name)));
		TRY_ALLOC(target.comm = arena_string(&counting->arena, name));
	}
	vector_for_each(known, &counters->targets)
		if (known->tid == tid)
			return NULL;
	TRY_ALLOC(vector_push(&counters->targets, target));
	return NULL;
}

static struct error *add_task(struct counting *counting, pid_t id, bool whole,
			      struct counter_set *counters)
{
	CLEANUP(proc_process_close) struct proc_process process = { .task_fd = -1 };
	AUTO_VECTOR struct pid_list tids = { 0 };
	pid_t pid;

	TRY(proc_process_of(&counting->scope.proc, id, &pid));
	TRY(proc_process_open(&counting->scope.proc, pid, &process));
	if (!whole)
		return add_thread(counting, &process, id, counters);
	TRY(proc_list_threads(&process, &tids));
	vector_for_each(tid, &tids)
		TRY(add_thread(counting, &process, *tid, counters));
	return NULL;
}

static struct error *add_cpus(const struct scope *scope, const struct scope_cgroup *cgroup,
			      struct counter_set *counters)
{
	vector_for_each(cpu, &scope->sampled)
		TRY_ALLOC(vector_push(&counters->targets,
				      (struct count_target){ -1, NULL, *cpu, cgroup }));
	return NULL;
}

struct error *counting_find_targets(struct counting *counting, pid_t command,
				    struct counter_set *counters)
{
	const struct scope *scope = &counting->scope;

	if (scope->kind == SCOPE_COMMAND)
		TRY_ALLOC(
			vector_push(&counters->targets, (struct count_target){ command, "", -1 }));
	vector_for_each(pid, &scope->pids)
		TRY(add_task(counting, *pid, true, counters));
	vector_for_each(tid, &scope->tids)
		TRY(add_task(counting, *tid, false, counters));
	vector_for_each(cgroup, &scope->cgroups)
		TRY(add_cpus(scope, cgroup, counters));
	return scope->kind == SCOPE_CPUS ? add_cpus(scope, NULL, counters) : NULL;
}

/* Such a thread has inherited all of its creator's counters, some or none, and nothing tells. */
struct error *counting_note_new_threads(struct counting *counting,
					const struct counter_set *counters)
{
	AUTO_VECTOR struct pid_list tids = { 0 };
	CLEANUP(map_deinit) struct map known = { 0 };
	size_t born = 0;

	vector_for_each(target, &counters->targets)
		TRY_ALLOC(map_insert(&known, (uint32_t)target->tid));
	vector_for_each(pid, &counting->scope.pids) {
		tids.count = 0;
		TRY(proc_skip(&(struct proc_skipped){ 0 },
			      proc_list_threads_of(&counting->scope.proc, *pid, &tids)));
		vector_for_each(tid, &tids)
			born += !map_find(&known, (uint32_t)*tid);
	}
	if (born)
		TRY_ALLOC(
			notices_add(&counting->notices, "Count its cgroup with -G to miss none.",
				    "%zu thread%s started while attaching, and may not be counted",
				    born, text_plural(born)));
	return NULL;
}
