#include "record/blocked/watch.h"

#include "analysis/live/clock.h"
#include "analysis/weights/deadlocks.h"
#include "format/parts/in_stream.h"

/* The owner is looked for once a wait has lasted this long. */
#define LONG_WAIT (100 * NS_PER_MS)
#define LOOK_INTERVAL (50 * NS_PER_MS)
/* The records wait meanwhile. What is left over has its turn the next time. */
#define LONGEST_LOOK (5 * NS_PER_MS)

enum {
	MOST_NOTICES = 8
};

static uint64_t thread_key(int32_t pid, int32_t tid)
{
	return map_pair((uint32_t)pid, (uint32_t)tid);
}

static struct error *on_record(void *context, UNUSED const struct raw_record *raw,
			       const struct record *record)
{
	struct blocked_watch *watch = context;

	if (!record || record->origin.tid <= 0 ||
	    (record->type != WIRE_RECORD_SWITCH && record->type != WIRE_RECORD_SWITCH_CPU_WIDE))
		return NULL;
	uint64_t key = thread_key(record->origin.pid, record->origin.tid);

	if (record->context_switch.out && !record->context_switch.preempted)
		TRY_ALLOC(map_set(&watch->blocked, key, record->origin.time));
	else
		map_remove(&watch->blocked, key);
	return NULL;
}

/* With -t, the model also has the leaders of the threads that were named. */
static bool is_recorded(const struct scope *scope, const struct task *task)
{
	return !scope->tids.count || task->start || pid_list_has(&scope->tids, task->tid) ||
	       pid_list_has(&scope->pids, task->process->pid);
}

static struct error *begin(struct blocked_watch *watch, const struct timeline *timeline)
{
	const struct scope *scope = watch->plan->scope;
	AUTO_VECTOR struct thread_list threads = { 0 };

	watch->has_begun = true;
	if (plan_sees_all_waits_begin(watch->plan))
		return NULL;
	for (size_t id = 0; id < timeline_task_count(timeline); id++) {
		const struct task *task = timeline_task(timeline, id);
		struct proc_thread thread = { &scope->proc, task->process->pid, task->tid };

		if (task->end != TIME_NEVER || task->tid <= 0 || task->process->kernel_thread ||
		    !is_recorded(scope, task))
			continue;
		TRY_ALLOC(vector_push(&threads, thread));
		TRY_ALLOC(map_insert(&watch->blocked, thread_key(thread.pid, thread.tid)));
	}
	if (watch->sleepers)
		sleepers_read(watch->sleepers, &threads);
	return NULL;
}

/* Each thread of a cycle finds all of it. */
static struct error *look_at(struct blocked_watch *watch, const struct timeline *timeline,
			     struct proc_thread thread, struct output *entries)
{
	AUTO_VECTOR struct lock_waits waits = { 0 };
	struct proc_sleep sleep;

	if (proc_read_sleep(thread, &sleep) != SLEEP_ASLEEP)
		return NULL;
	TRY(mutex_find_owner(&watch->finder, thread, &sleep,
			     record_clock_now(watch->plan->clock_offset), &waits));
	if (waits.count && waits.items[0].deadlock) {
		uint64_t key = thread_key(thread.pid, waits.items[0].deadlock);

		if (map_find(&watch->told, key))
			return NULL;
		TRY_ALLOC(map_insert(&watch->told, key));
		if (watch->notices.list.count < MOST_NOTICES)
			TRY_ALLOC(deadlocks_add_notices(&waits, timeline, &watch->notices));
	}
	vector_for_each(wait, &waits)
		lock_wait_encode(wait, entries);
	return NULL;
}

static struct error *look(struct blocked_watch *watch, const struct timeline *timeline)
{
	CLEANUP(output_deinit) struct output entries = OUTPUT_TO_MEMORY;
	AUTO_VECTOR VECTOR(uint64_t) due = { 0 };
	const struct plan *plan = watch->plan;

	map_for_each(entry, &watch->blocked)
		if (entry->value + LONG_WAIT <= watch->last_look)
			TRY_ALLOC(vector_push(&due, entry->key));
	uint64_t deadline = clock_read(CLOCK_THREAD_CPUTIME_ID) + LONGEST_LOOK;

	vector_for_each(key, &due) {
		struct proc_thread thread = { &plan->scope->proc, (pid_t)(*key >> 32),
					      (pid_t)(uint32_t)*key };

		if (clock_read(CLOCK_THREAD_CPUTIME_ID) > deadline)
			break;
		map_remove(&watch->blocked, *key);
		TRY(look_at(watch, timeline, thread, &entries));
	}
	TRY(output_flush(&entries));
	if (entries.size && watch->encoder->append)
		part_encode_as_records(&(struct part){ PART_LOCKS, LOCKS_PART_VERSION,
						       (const uint8_t *)entries.bytes,
						       entries.size },
				       false, &watch->encoder->batch);
	return NULL;
}

static struct error *on_round(void *context, const struct model *model)
{
	struct blocked_watch *watch = context;
	uint64_t now = record_clock_now(watch->plan->clock_offset);

	if (!watch->sampling_since || now < watch->last_look + LOOK_INTERVAL)
		return NULL;
	if (!watch->has_begun)
		TRY(begin(watch, model->timeline));
	watch->last_look = now;
	return look(watch, model->timeline);
}

struct error *blocked_watch_attach(struct blocked_watch *watch, struct live_stage *stage)
{
	if (!watch->plan->options->off_cpu || !plan_can_read_tasks(watch->plan))
		return NULL;
	return live_stage_add_consumer(stage, &(struct live_consumer){ .record = on_record,
								       .round = on_round,
								       .context = watch });
}

void blocked_watch_deinit(struct blocked_watch *watch)
{
	map_deinit(&watch->blocked);
	map_deinit(&watch->told);
	mutex_finder_deinit(&watch->finder);
	notices_deinit(&watch->notices);
}
