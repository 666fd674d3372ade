#include "record/target/rescan.h"

#include "analysis/live/clock.h"
#include "record/target/differences.h"

/* A task is not sampled for this long after its exit record: its tid has gone to another. */
#define LONGEST_EXIT (500 * NS_PER_MS)

enum {
	/* While losses go on, reading takes at most a tenth of the time. */
	REST_PER_READING = 9,
	MOST_REMEMBERED = 1 << 15,
};

struct rescan_pass {
	uint64_t time; /* of the model */
	uint64_t settled;
};

static bool is_exec(const struct raw_record *raw)
{
	return raw->type == WIRE_RECORD_COMM && raw->misc & WIRE_MISC_COMM_EXEC;
}

static struct error *note_execs(struct rescan *rescan, const struct batch *batch)
{
	struct record_walk walk = { batch->bytes, batch->bytes + batch->size, 1 };
	struct raw_record raw;
	struct origin origin;

	while (batch->has_exec && record_walk_next(&walk, &raw)) {
		if (!is_exec(&raw) || !origin_decode(rescan->schema, &raw, &origin))
			continue;
		struct map_entry *entry = map_insert(&rescan->execs, (uint32_t)origin.pid);

		TRY_ALLOC(entry);
		entry->value = MAX(entry->value, origin.time);
	}
	return NULL;
}

/* /proc may show a program whose exec still waits in the queue. */
static struct error *look_ahead(struct rescan *rescan)
{
	for (const struct batch *batch = NULL; (batch = queue_peek(rescan->queue, batch));)
		TRY(note_execs(rescan, batch));
	return NULL;
}

static bool will_exec(const struct rescan *rescan, pid_t pid, uint64_t time)
{
	const struct map_entry *exec = map_find(&rescan->execs, (uint32_t)pid);

	return exec && exec->value >= time;
}

static struct error *read_all(struct rescan *rescan, struct differences *differences)
{
	const struct timeline *timeline = differences->timeline;
	struct rescan_pass pass = { differences->time, differences->time };
	uint64_t start = record_clock_now(rescan->plan->clock_offset);
	AUTO_VECTOR struct pid_list gone = { 0 };
	size_t kept = 0;

	TRY(look_ahead(rescan));
	for (size_t id = 0; id < timeline_process_count(timeline); id++) {
		const struct process *process = timeline_process(timeline, id);

		if (!process->live_tasks || process->kernel_thread || process->pid <= 0)
			continue;
		if (will_exec(rescan, process->pid, pass.time)) {
			differences->are_incomplete = true;
			continue;
		}
		gone.count = 0;
		TRY(differences_of_process(differences, process->pid, &gone));
		vector_for_each(tid, &gone)
			TRY_ALLOC(vector_push(
				&rescan->departed,
				(struct when){ record_clock_now(rescan->plan->clock_offset),
					       process->pid, *tid }));
	}
	uint64_t end = record_clock_now(rescan->plan->clock_offset);

	if (differences->records->size || differences->are_incomplete)
		pass.settled = end;
	TRY_ALLOC(vector_push(&rescan->passes, pass));
	rescan->not_before = end + REST_PER_READING * (end - start);
	map_clear(&rescan->tried);
	rescan->next_due = TIME_NEVER;
	vector_for_each(due, &rescan->due) {
		if (*due <= pass.time)
			continue;
		rescan->next_due = MIN(rescan->next_due, *due);
		rescan->due.items[kept++] = *due;
	}
	rescan->due.count = kept;
	return NULL;
}

/* By the time of the reading, an exit record that was not lost has come. */
static void end_departed(struct rescan *rescan, struct differences *differences)
{
	struct when *departed = rescan->departed.items;
	size_t done = 0;

	for (; done < rescan->departed.count && departed[done].time < differences->time; done++)
		differences_of_departed(differences, departed[done]);
	rescan->departed.count -= done;
	if (done)
		memmove(departed, departed + done, rescan->departed.count * sizeof(*departed));
}

static struct error *introduce(struct rescan *rescan, struct differences *differences,
			       struct when when)
{
	AUTO_VECTOR struct pid_list gone = { 0 };
	struct moment moment;

	if (timeline_moment(differences->timeline, when, &moment) && moment.task->name_count &&
	    when.time <= saturating_add(moment.task->end, LONGEST_EXIT))
		return NULL;
	if (map_find(&rescan->tried, (uint32_t)when.tid))
		return NULL;
	if (rescan->tried.count > MOST_REMEMBERED)
		map_clear(&rescan->tried);
	TRY_ALLOC(map_insert(&rescan->tried, (uint32_t)when.tid));

	struct when leader = { when.time, when.pid, when.pid };

	if (when.tid == when.pid || !timeline_moment(differences->timeline, leader, &moment) ||
	    !moment.task->process->live_tasks) {
		TRY(look_ahead(rescan));
		if (will_exec(rescan, when.pid, when.time))
			return NULL;
		TRY(differences_of_process(differences, when.pid, &gone));
	}
	return when.tid == when.pid ? NULL : differences_of_new_thread(differences, when);
}

static struct error *before_record(void *context, const struct model *model,
				   const struct raw_record *next, struct output *records)
{
	struct rescan *rescan = context;
	struct origin origin;

	if (next->type >= WIRE_RECORD_FIRST_OF_TOOLS ||
	    !origin_decode(rescan->schema, next, &origin) || !origin.time)
		return NULL;
	struct differences differences = { rescan->plan,    rescan->schema->events.items[0],
					   model->timeline, origin.time,
					   origin.cpu,	    records };

	end_departed(rescan, &differences);
	if (records->size)
		return NULL;
	if (origin.time >= rescan->next_due &&
	    record_clock_now(rescan->plan->clock_offset) >= rescan->not_before)
		return read_all(rescan, &differences);
	if (origin.pid <= 0 || origin.tid <= 0 || next->type == WIRE_RECORD_EXIT ||
	    next->type == WIRE_RECORD_LOST || is_exec(next))
		return NULL;
	return introduce(rescan, &differences,
			 (struct when){ origin.time, origin.pid, origin.tid });
}

struct error *rescan_note(struct rescan *rescan, const struct batch *batch)
{
	uint64_t end;

	/* Without a common clock, nothing can be dated. */
	if (!batch->taken_at || !plan_has(rescan->plan, CAPABILITY_CLOCK_ID))
		return NULL;
	TRY(gaps_note(&rescan->gaps, rescan->schema, batch, &end));
	if (end && !rescan->has_begun) {
		rescan->has_begun = true;
		rescan->next_due = TIME_NEVER;
		if (rescan->plan->scope->proc.fd >= 0 &&
		    proc_is_our_namespace(&rescan->plan->scope->proc))
			live_stage_set_hook(rescan->stage,
					    (struct live_hook){ before_record, rescan });
	}
	if (end > (rescan->passes.count ? vector_last(&rescan->passes)->time : 0)) {
		TRY_ALLOC(vector_push(&rescan->due, end));
		rescan->next_due = MIN(rescan->next_due, end);
	}
	if (rescan->execs.count > MOST_REMEMBERED)
		map_clear(&rescan->execs);
	return rescan->has_begun ? note_execs(rescan, batch) : NULL;
}

void rescan_encode_gaps(const struct rescan *rescan, struct output *part)
{
	const struct rescan_pass *passes = rescan->passes.items;

	vector_for_each(gap, &rescan->gaps.list) {
		size_t pass = PARTITION_POINT(rescan->passes.count, i, passes[i].time < gap->last);
		struct missed_entry entry = { MISSED_GAP, .gap = *gap };

		entry.gap.settled = pass < rescan->passes.count ? passes[pass].settled : TIME_NEVER;
		missed_part_encode(&entry, part);
	}
}

void rescan_deinit(struct rescan *rescan)
{
	gaps_deinit(&rescan->gaps);
	vector_deinit(&rescan->due);
	vector_deinit(&rescan->passes);
	vector_deinit(&rescan->departed);
	map_deinit(&rescan->tried);
	map_deinit(&rescan->execs);
}
