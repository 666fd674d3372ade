#include "record/output/wakeups.h"

#include "format/parts/in_stream.h"
#include "format/parts/wakeups.h"
#include "record/output/names.h"

/* A program that switches very often has brief waits, whose wakers are not worth unwinding. */
#define BRIEF_WAIT (100 * NS_PER_US)
/* A task loses its events before it closes its files and wakes whoever waits for its end. */
#define LONGEST_EXIT (100 * NS_PER_MS)
#define SOONEST_PID_REUSE NS_PER_SECOND

struct sleeper {
	uint64_t blocked_since; /* TIME_NEVER unless it is blocked, and 0 if that is unknown */
	bool has_run; /* while it was recorded, so that the start of a timeout would have been seen
		       */
	uint64_t deadline; /* of its last timeout since it last woke, or 0 */
	uint64_t global_tid; /* its key in `own_tids`, or 0 */
	/* The last wake-up since its last switch in, unless the time is 0. The one that counts may
	 * come just before the switch out. */
	uint64_t woken_at;
	struct wakeup wakeup;
	VECTOR(uint64_t) stack; /* as the part stores it */
};

static bool find_living(const struct wakeup_writer *writer, int32_t tid, uint64_t time,
			struct moment *moment)
{
	return tid > 0 &&
	       timeline_moment(live_stage_model(writer->stage)->timeline,
			       (struct when){ time, -1, tid }, moment) &&
	       moment->task->end == TIME_NEVER;
}

/* Gives NULL for a thread that is not recorded, or has exited. */
static struct error *find_sleeper(struct wakeup_writer *writer, int32_t tid, uint64_t time,
				  struct sleeper **sleeper)
{
	struct moment moment;

	*sleeper = map_pointer(&writer->threads, (uint32_t)tid);
	if (*sleeper || !find_living(writer, tid, time, &moment))
		return NULL;
	AUTO_FREE struct sleeper *made = calloc(1, sizeof(*made));

	TRY_ALLOC(made && map_set_pointer(&writer->threads, (uint32_t)tid, made));
	*sleeper = TAKE(made);
	return NULL;
}

static void sleeper_destroy(struct sleeper *sleeper)
{
	vector_deinit(&sleeper->stack);
	free(sleeper);
}

static void forget(struct wakeup_writer *writer, int32_t tid)
{
	struct sleeper *sleeper = map_pointer(&writer->threads, (uint32_t)tid);

	if (!sleeper)
		return;
	map_remove(&writer->own_tids, sleeper->global_tid);
	map_remove(&writer->threads, (uint32_t)tid);
	sleeper_destroy(sleeper);
}

static struct error *keep_stack(struct wakeup_writer *writer, struct sleeper *sleeper,
				struct sample *sample)
{
	struct resolved_sample resolved;

	if (!(sample->origin.event->attr.sample_type & WIRE_SAMPLE_CALLCHAIN))
		return NULL;
	TRY(live_stage_resolve(writer->stage, sample, &resolved));
	if (!resolved.depth)
		return NULL;
	TRY_ALLOC(vector_push(&sleeper->stack, sample->stack_end) &&
		  vector_append(&sleeper->stack, sample->callchain, sample->callchain_length));
	return name_gatherer_add(writer->encoder->names, &resolved);
}

/* Before Linux 6.2 the woken thread's event samples any waker, even one that has taken the pid of a
 * recorded task. Only where all CPUs are recorded would its birth have been seen. */
static bool is_recorded_waker(const struct wakeup_writer *writer, const struct origin *origin)
{
	struct moment moment;

	return origin->tid > 0 &&
	       timeline_moment(live_stage_model(writer->stage)->timeline,
			       (struct when){ origin->time, origin->pid, origin->tid }, &moment) &&
	       (!scope_follows_tasks(writer->plan->scope) ||
		origin->time <= saturating_add(moment.task->end, SOONEST_PID_REUSE));
}

static struct error *take_wakeup(struct wakeup_writer *writer, struct sample *sample,
				 const struct waking_fields *fields)
{
	struct origin *origin = &sample->origin;
	int32_t tid = (int32_t)fields->woken_tid;
	struct sleeper *sleeper;
	struct moment moment;

	TRY(find_sleeper(writer, tid, origin->time, &sleeper));
	if (!sleeper)
		return NULL;
	sleeper->woken_at = origin->time;
	sleeper->stack.count = 0;
	if (fields->in_interrupt) {
		sleeper->wakeup = (struct wakeup){ .source = WAKEUP_BY_INTERRUPT };
		/* The task that was interrupted has no part in it. */
		if (!find_living(writer, tid, origin->time, &moment))
			return NULL;
		origin->pid = moment.task->process->pid;
		origin->tid = tid;
		return keep_stack(writer, sleeper, sample);
	}
	sleeper->wakeup = (struct wakeup){ .source = WAKEUP_FROM_OUTSIDE,
					   .waker_pid = (uint32_t)MAX(origin->pid, 0),
					   .waker_tid = (uint32_t)MAX(origin->tid, 0) };
	if (!is_recorded_waker(writer, origin))
		return NULL;
	sleeper->wakeup.source = WAKEUP_BY_THREAD;
	if (origin->time - MIN(origin->time, sleeper->blocked_since) < BRIEF_WAIT)
		return NULL;
	return keep_stack(writer, sleeper, sample);
}

static struct error *take_timeout(struct wakeup_writer *writer, const struct origin *origin,
				  uint64_t deadline)
{
	const struct clock_anchor *anchor = &writer->encoder->anchor;
	struct sleeper *sleeper;

	TRY(find_sleeper(writer, origin->tid, origin->time, &sleeper));
	/* The tracepoint does not name the clock, but the time of day is decades ahead. */
	if (deadline > anchor->time_of_day / 2 && anchor->time_of_day / 2 > anchor->time)
		deadline -= MIN(deadline, anchor->time_of_day - anchor->time);
	if (sleeper)
		sleeper->deadline = deadline;
	return NULL;
}

static struct error *learn_tid(struct wakeup_writer *writer, const struct origin *origin,
			       uint32_t global_tid)
{
	struct sleeper *sleeper;

	TRY(find_sleeper(writer, origin->tid, origin->time, &sleeper));
	if (!sleeper || sleeper->global_tid == global_tid)
		return NULL;
	sleeper->global_tid = global_tid;
	TRY_ALLOC(map_set(&writer->own_tids, global_tid, (uint32_t)origin->tid));
	return NULL;
}

static struct error *on_sample(void *context, struct sample *sample)
{
	struct wakeup_writer *writer = context;
	const struct waking_tracepoints *tracepoints = &writer->plan->waking;
	struct waking_fields fields;

	if (!waking_fields_decode(tracepoints, sample, &fields))
		return NULL;
	if (sample->origin.event->attr.config == tracepoints->timer_id)
		return take_timeout(writer, &sample->origin, fields.deadline);
	if (!fields.woken_tid)
		return learn_tid(writer, &sample->origin, fields.running_tid);
	if (tracepoints->switch_id) {
		const struct map_entry *own = map_find(&writer->own_tids, fields.woken_tid);

		fields.woken_tid = own ? (uint32_t)own->value : 0;
	}
	return take_wakeup(writer, sample, &fields);
}

static struct error *write_wakeup(struct wakeup_writer *writer, const struct sleeper *sleeper,
				  const struct origin *resumed)
{
	struct wakeup wakeup = sleeper->wakeup;
	uint64_t numbers[sizeof(wakeup) / sizeof(uint64_t)];

	if (sleeper->stack.count) {
		size_t known = interner_count(&writer->stacks);
		uint32_t id;

		TRY_ALLOC(interner_add(&writer->stacks, sleeper->stack.items,
				       sleeper->stack.count * sizeof(uint64_t), &id));
		if (id == known)
			wakeups_part_encode(WAKEUPS_STACK, sleeper->stack.items,
					    sleeper->stack.count, &writer->part);
		wakeup.stack = id + UINT64_C(1);
	}
	wakeup.tid = (uint32_t)resumed->tid;
	wakeup.resumed = resumed->time;
	wakeup.delay = sleeper->woken_at ? resumed->time - sleeper->woken_at : 0;
	memcpy(numbers, &wakeup, sizeof(wakeup));
	wakeups_part_encode(WAKEUPS_WAKEUP, numbers, ARRAY_SIZE(numbers), &writer->part);
	return NULL;
}

/* For a wait whose wake-up was not seen. False if nothing can be said of it. */
static bool deduce_waker(const struct wakeup_writer *writer, struct sleeper *sleeper,
			 const struct origin *resumed)
{
	const struct recent_exit *last = &writer->exits[0];
	uint64_t recently =
		MAX(sleeper->blocked_since, resumed->time - MIN(resumed->time, LONGEST_EXIT));

	sleeper->stack.count = 0;
	if (sleeper->deadline && sleeper->deadline <= resumed->time) {
		sleeper->wakeup = (struct wakeup){ .source = WAKEUP_BY_TIMEOUT };
		sleeper->woken_at = sleeper->deadline;
	} else if (last->time > recently) {
		sleeper->wakeup = (struct wakeup){ .source = WAKEUP_AFTER_EXIT,
						   .waker_pid = (uint32_t)last->pid,
						   .waker_tid = (uint32_t)last->tid };
		sleeper->woken_at = last->time;
		return writer->exits[1].time <= recently &&
		       (last->pid == resumed->pid || last->parent_pid == resumed->pid);
	} else {
		sleeper->wakeup = (struct wakeup){ .source = WAKEUP_FROM_OUTSIDE };
		return sleeper->has_run || plan_sees_all_waits_begin(writer->plan);
	}
	return true;
}

/* A wake-up can come while the thread is still on its way off the CPU. But it may as well have kept
 * the thread from an earlier wait, so it explains only a brief one. */
static bool is_plausible(const struct sleeper *sleeper, uint64_t resumed)
{
	return !sleeper->woken_at ||
	       (sleeper->woken_at <= resumed && (sleeper->woken_at >= sleeper->blocked_since ||
						 resumed - sleeper->woken_at < BRIEF_WAIT));
}

static struct error *take_switch(struct wakeup_writer *writer, const struct record *record)
{
	uint64_t time = record->origin.time;
	struct sleeper *sleeper;

	TRY(find_sleeper(writer, record->origin.tid, time, &sleeper));
	if (!sleeper)
		return NULL;
	if (record->context_switch.out) {
		sleeper->blocked_since = record->context_switch.preempted ? TIME_NEVER : time;
		return NULL;
	}
	if (sleeper->blocked_since != TIME_NEVER) {
		if ((sleeper->woken_at || deduce_waker(writer, sleeper, &record->origin)) &&
		    is_plausible(sleeper, time))
			TRY(write_wakeup(writer, sleeper, &record->origin));
		sleeper->deadline = 0;
	}
	sleeper->has_run = true;
	sleeper->blocked_since = TIME_NEVER;
	sleeper->woken_at = 0;
	return NULL;
}

static struct error *on_record(void *context, UNUSED const struct raw_record *raw,
			       const struct record *record)
{
	struct wakeup_writer *writer = context;

	if (!record || !plan_has_wakers(writer->plan))
		return NULL;
	if (record->type == WIRE_RECORD_SWITCH || record->type == WIRE_RECORD_SWITCH_CPU_WIDE)
		return take_switch(writer, record);
	if (record->type == WIRE_RECORD_EXIT || record->type == WIRE_RECORD_FORK)
		forget(writer, record->task.tid);
	if (record->type == WIRE_RECORD_EXIT) {
		writer->exits[1] = writer->exits[0];
		writer->exits[0] =
			(struct recent_exit){ record->origin.time, record->task.pid,
					      record->task.tid, record->task.parent_pid };
	}
	return NULL;
}

/* The gaps go here too, since a piece and a recording that was killed have no PART_MISSED. */
static struct error *on_round(void *context, UNUSED const struct model *model)
{
	struct wakeup_writer *writer = context;
	struct output *part = &writer->part;

	/* The last one grows once there are too many. */
	if (writer->gaps_written && memcmp(&writer->gaps->list.items[writer->gaps_written - 1],
					   &writer->last_gap, sizeof(writer->last_gap)) != 0)
		writer->gaps_written--;
	while (writer->gaps_written < writer->gaps->list.count) {
		const struct gap *gap = &writer->gaps->list.items[writer->gaps_written++];

		writer->last_gap = *gap;
		wakeups_part_encode(WAKEUPS_GAP, (uint64_t[]){ gap->first, gap->last }, 2, part);
	}
	TRY(output_flush(part));
	part_encode_as_records(&(struct part){ PART_WAKEUPS, WAKEUPS_PART_VERSION,
					       (const uint8_t *)part->bytes, part->size },
			       false, &writer->encoder->batch);
	part->size = 0;
	interner_deinit(&writer->stacks);
	writer->stacks = (struct interner){ 0 };
	return NULL;
}

struct error *wakeup_writer_attach(struct wakeup_writer *writer)
{
	writer->part = OUTPUT_TO_MEMORY;
	return live_stage_add_consumer(writer->stage, &(struct live_consumer){
							      .record = on_record,
							      .round = on_round,
							      .context = writer,
							      .unstored_sample = on_sample,
						      });
}

void wakeup_writer_deinit(struct wakeup_writer *writer)
{
	map_for_each(entry, &writer->threads)
		sleeper_destroy(entry->pointer);
	map_deinit(&writer->threads);
	map_deinit(&writer->own_tids);
	interner_deinit(&writer->stacks);
	output_deinit(&writer->part);
}
