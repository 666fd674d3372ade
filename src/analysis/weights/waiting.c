#include "analysis/weights/waiting.h"

#include "analysis/file/stream.h"
#include "format/parts/recorder.h"

enum thread_state {
	THREAD_UNSEEN,
	THREAD_RUNNING,
	THREAD_BLOCKED,
	THREAD_RUNNABLE,
	THREAD_ENDED,
};

/* A sample's record, kept past its chunk. It has none while its size is 0. */
struct kept_sample {
	struct raw_record raw;
	VECTOR(uint8_t) bytes;
};

struct thread {
	const struct task *task;
	enum thread_state state;
	uint32_t cpu;
	uint64_t since; /* up to here its time is accounted for */
	uint64_t unsampled; /* its time on the CPU between its last sample and `since` */
	struct kept_sample last_sample;
	struct kept_sample switch_sample;
};

struct ledger {
	const struct analysis *analysis;
	const struct waiting_plan *plan;
	span_visitor *visit;
	void *context;
	struct thread *threads; /* by task id */
	uint64_t last_loss; /* the time of the latest LOST record */
	size_t task_count;
	/* Of the run of pieces with no gap that is being read, or else of all. */
	uint64_t start_time;
	uint64_t end_time;
	size_t next_piece;
	bool is_ending; /* that run */
};

static bool is_software(const struct event *event, enum wire_software_event config)
{
	return event->attr.type == WIRE_TYPE_SOFTWARE && event->attr.config == config;
}

bool event_samples_switches(const struct event *event)
{
	return is_software(event, WIRE_SOFTWARE_CONTEXT_SWITCHES);
}

static const struct event *find_main_event(const struct schema *schema)
{
	vector_for_each(event, &schema->events)
		if (!event_samples_switches(*event) && !is_software(*event, WIRE_SOFTWARE_DUMMY) &&
		    (*event)->attr.type != WIRE_TYPE_TRACEPOINT)
			return *event;
	return schema->events.count ? schema->events.items[0] : NULL;
}

struct error *waiting_plan(const struct analysis *analysis, enum time_spent time_spent,
			   struct waiting_plan *plan, bool *wanted)
{
	const struct recording *recording = analysis->recording;
	struct recorder_part part;
	bool is_ours = recorder_part_decode(recording_part(recording, PART_RECORDER), &part);
	bool has_switches = false, has_switch_samples = false;

	vector_for_each(event, &recording->schema.events) {
		has_switches |= attr_has(&(*event)->attr, ATTR_CONTEXT_SWITCH);
		has_switch_samples |= event_samples_switches(*event);
	}
	*plan = (struct waiting_plan){
		.main_event = find_main_event(&recording->schema),
		.start_time =
			part.start_time ? part.start_time : recording->totals.first_sample_time,
		.end_time = part.end_time ? part.end_time : recording->totals.last_time,
		.attached = part.traits & RECORDER_ATTACHED,
		.lacks_stacks = !has_switch_samples,
		.lacks_privilege = part.traits & RECORDER_NO_WAIT_STACKS,
	};
	*wanted = time_spent == TIME_SPENT_WAITING || time_spent == TIME_SPENT_WALL;
	if (*wanted && !(has_switches && recording->has_timestamps))
		return error_with_remedy(
			error_new(ERROR_ARGUMENT, "the recording has no waiting time"),
			"Record with --off-cpu.");
	/* A recorder that was killed has left no word of its flags. */
	*wanted |= has_switches &&
		   (is_ours ? part.traits & RECORDER_OFF_CPU
			    : has_switch_samples && !event_samples_switches(plan->main_event));
	return NULL;
}

static struct error *keep(struct kept_sample *kept, const struct raw_record *raw)
{
	kept->bytes.count = 0;
	TRY_ALLOC(vector_append(&kept->bytes, raw->bytes, raw->size));
	kept->raw = *raw;
	kept->raw.bytes = kept->bytes.items;
	return NULL;
}

/* Gives `span` the kept sample, or else one with no stack. A wait is moved to its start. */
static struct error *emit(struct ledger *ledger, const struct thread *thread,
			  const struct kept_sample *kept, struct span span)
{
	const struct schema *schema = &ledger->analysis->recording->schema;
	struct sample sample;

	span.sample = &sample;
	span.event = ledger->plan->main_event;
	span.has_stack = kept->raw.size && sample_decode(schema, &kept->raw, &sample);
	if (span.has_stack && span.activity == ACTIVITY_RUNNING)
		span.event = sample.origin.event;
	if (!span.has_stack)
		sample = (struct sample){ .origin = { span.event, .pid = thread->task->process->pid,
						      .tid = thread->task->tid,
						      .cpu = thread->cpu } };
	if (!span.has_stack || span.activity != ACTIVITY_RUNNING)
		sample.origin.time = thread->since;
	return span.weight ? ledger->visit(ledger->context, &span) : NULL;
}

/* Accounts for the thread's time up to `time`, as what it has been doing. */
static struct error *advance(struct ledger *ledger, struct thread *thread, uint64_t time)
{
	uint64_t elapsed = MAX(time, thread->since) - thread->since;

	if (thread->state == THREAD_RUNNING) {
		thread->unsampled += elapsed;
	} else {
		struct span wait = {
			.activity = thread->state == THREAD_BLOCKED ? ACTIVITY_BLOCKED
								    : ACTIVITY_RUNNABLE,
			.weight = elapsed,
			.samples = 1,
			.is_open = ledger->is_ending,
		};

		TRY(emit(ledger, thread, &thread->switch_sample, wait));
		thread->switch_sample.raw.size = 0;
	}
	thread->since += elapsed;
	return NULL;
}

/* The stretch in which the switch out of a running thread may have been lost, given that nothing
 * was heard of it from `since` to `time`. It is empty if there is none. */
static struct gap find_gap(const struct ledger *ledger, uint64_t since, uint64_t time,
			   bool has_waited)
{
	const struct missed *missed = &ledger->analysis->missed;
	size_t index = PARTITION_POINT(missed->gaps.count, i, missed->gaps.items[i].first < since);
	struct gap found = { time, 0 };

	/* Other recorders tell only when a gap had ended. */
	if (!missed->gaps.count)
		return (struct gap){ since, MIN(ledger->last_loss, time) };
	for (; index < missed->gaps.count && missed->gaps.items[index].first < time; index++) {
		const struct gap *gap = &missed->gaps.items[index];

		/* Else the thread has run on, on another CPU. */
		if (gap->last <= time || has_waited)
			found = (struct gap){ MIN(found.first, gap->first),
					      MAX(found.last, MIN(gap->last, time)) };
	}
	return found;
}

/* What a running thread did during a gap is unknown, and is counted as nothing. */
static void skip_gap(const struct ledger *ledger, struct thread *thread, uint64_t time,
		     bool has_waited)
{
	if (thread->state != THREAD_RUNNING || !ledger->analysis->recording->totals.lost)
		return;
	struct gap gap = find_gap(ledger, thread->since, time, has_waited);

	if (gap.first >= gap.last)
		return;
	thread->unsampled += gap.first - thread->since;
	thread->since = gap.last;
	if (has_waited)
		thread->state = THREAD_BLOCKED;
}

/* Nothing is known of it before the first record that did come. */
static bool birth_was_lost(const struct ledger *ledger, const struct task *task)
{
	const struct missed *missed = &ledger->analysis->missed;
	uint64_t loss = missed->gaps.count ? missed->gaps.items[0].first : ledger->last_loss;

	return loss && !task->start && (!task->name_count || task->names[0].time > loss);
}

/* Until its first record a thread has been running, unless that record is of its switch in. */
static void begin(const struct ledger *ledger, struct thread *thread, bool was_waiting)
{
	const struct task *task = thread->task;
	const struct image *first_exec = task->process->first_image->next;

	thread->since = MAX(task->start, ledger->start_time);
	/* A command is recorded from its exec on. */
	if (!task->start && !ledger->plan->attached && first_exec && !was_waiting)
		thread->since = MAX(thread->since, first_exec->start);
	if (!was_waiting)
		thread->state = THREAD_RUNNING;
	else
		thread->state =
			task->start >= ledger->start_time ? THREAD_RUNNABLE : THREAD_BLOCKED;
}

/* The thread is on a CPU at `time`, also where the record of its switch in was lost. */
static struct error *see_running(struct ledger *ledger, struct thread *thread, uint64_t time,
				 bool switched_in)
{
	if (thread->state == THREAD_UNSEEN) {
		begin(ledger, thread, switched_in);
		if (birth_was_lost(ledger, thread->task))
			thread->since = time;
	}
	skip_gap(ledger, thread, time, switched_in);
	TRY(advance(ledger, thread, time));
	thread->state = THREAD_RUNNING;
	return NULL;
}

static void forget(struct thread *thread)
{
	vector_deinit(&thread->last_sample.bytes);
	vector_deinit(&thread->switch_sample.bytes);
	thread->state = THREAD_ENDED;
}

static struct error *end(struct ledger *ledger, struct thread *thread)
{
	uint64_t time = MIN(thread->task->end, ledger->end_time);

	skip_gap(ledger, thread, time, true);
	TRY(advance(ledger, thread, time));
	/* Its last moment, so that the span has the name and the image that the thread had. */
	thread->since -= thread->since > 0;
	TRY(emit(ledger, thread, &thread->last_sample,
		 (struct span){ .weight = thread->unsampled }));
	forget(thread);
	return NULL;
}

/* NULL for the idle task, which runs on all CPUs at once, and for a task that has exited. */
static struct thread *thread_of(struct ledger *ledger, const struct origin *origin)
{
	struct when when = { origin->time, origin->pid, origin->tid };
	struct moment moment;

	if (origin->tid <= 0 || !timeline_moment(ledger->analysis->model.timeline, when, &moment))
		return NULL;
	struct thread *thread = &ledger->threads[moment.task->id];

	if (thread->state == THREAD_ENDED || origin->time > moment.task->end)
		return NULL;
	thread->cpu = origin->cpu;
	return thread;
}

/* It was read during the wait, whose stack it is unless the kernel gave one. */
static struct error *take_still(struct ledger *ledger, struct thread *thread,
				const struct raw_record *raw, uint64_t time)
{
	if (thread->state == THREAD_UNSEEN) {
		begin(ledger, thread, true);
		if (birth_was_lost(ledger, thread->task))
			thread->since = time;
	}
	return thread->state == THREAD_BLOCKED && !thread->switch_sample.raw.size
		       ? keep(&thread->switch_sample, raw)
		       : NULL;
}

static struct error *take_sample(struct ledger *ledger, const struct raw_record *raw)
{
	struct sample sample;

	if (!sample_decode(&ledger->analysis->recording->schema, raw, &sample))
		return NULL;
	const struct event *event = sample.origin.event;
	struct span span = { &sample, true, ACTIVITY_RUNNING, event, sample.period, 1 };

	if (event->logical != ledger->plan->main_event->logical && !event_samples_switches(event))
		return ledger->visit(ledger->context, &span);
	struct thread *thread = thread_of(ledger, &sample.origin);

	if (!thread)
		return NULL;
	if (sample.misc & WIRE_MISC_STILL)
		return take_still(ledger, thread, raw, sample.origin.time);
	TRY(see_running(ledger, thread, sample.origin.time, false));
	if (event_samples_switches(event))
		return keep(&thread->switch_sample, raw);
	span.weight = thread->unsampled;
	thread->unsampled = 0;
	TRY(keep(&thread->last_sample, raw));
	return ledger->visit(ledger->context, &span);
}

static struct error *take_record(struct ledger *ledger, const struct raw_record *raw)
{
	bool is_switch =
		raw->type == WIRE_RECORD_SWITCH || raw->type == WIRE_RECORD_SWITCH_CPU_WIDE;
	struct record record;

	if (raw->type == WIRE_RECORD_LOST &&
	    origin_decode(&ledger->analysis->recording->schema, raw, &record.origin))
		ledger->last_loss = record.origin.time;
	if ((!is_switch && raw->type != WIRE_RECORD_EXIT) ||
	    !record_decode(&ledger->analysis->recording->schema, raw, &record))
		return NULL;
	struct when subject = record_subject(&record);

	record.origin.pid = subject.pid;
	record.origin.tid = subject.tid;
	struct thread *thread = thread_of(ledger, &record.origin);

	/* Our recorder has only found it gone. */
	if (!thread || (!is_switch && record.misc & WIRE_MISC_AFTER_LOSS))
		return NULL;
	TRY(see_running(ledger, thread, subject.time, is_switch && !record.context_switch.out));
	if (!is_switch)
		return end(ledger, thread);
	if (record.context_switch.out)
		thread->state = record.context_switch.preempted ? THREAD_RUNNABLE : THREAD_BLOCKED;
	return NULL;
}

static struct error *take(struct ledger *ledger, const struct raw_record *raw)
{
	return raw->type == WIRE_RECORD_SAMPLE ? take_sample(ledger, raw)
					       : take_record(ledger, raw);
}

/* Begins the next run of pieces, with the threads in the states that it was handed. */
static struct error *begin_run(struct ledger *ledger)
{
	const struct recording *recording = ledger->analysis->recording;
	struct raw_record raw;

	ledger->is_ending = false;
	ledger->start_time = ledger->plan->start_time;
	ledger->end_time = ledger->plan->end_time;
	if (!recording->pieces.count)
		return NULL;
	const struct piece *pieces = recording->pieces.items, *first = &pieces[ledger->next_piece];
	struct record_walk carried = { first->carried, first->carried, 1 };

	if (ledger->next_piece++)
		ledger->start_time = first->start_time + 1;
	while (ledger->next_piece < recording->pieces.count && pieces[ledger->next_piece].continues)
		ledger->next_piece++;
	if (ledger->next_piece < recording->pieces.count)
		ledger->end_time = pieces[ledger->next_piece - 1].end_time;
	if (first->carried)
		carried.end += first->carried_size;
	while (record_walk_next(&carried, &raw))
		TRY(take(ledger, &raw));
	return NULL;
}

static struct error *end_run(struct ledger *ledger)
{
	ledger->is_ending = true;
	for (struct thread *thread = ledger->threads; thread < ledger->threads + ledger->task_count;
	     thread++) {
		const struct task *task = thread->task;
		bool was_watched = task->start || (task->only_scanned && ledger->plan->attached);

		/* It slept throughout, or never got to run. */
		if (thread->state == THREAD_UNSEEN && was_watched && task->tid > 0 &&
		    task->start <= ledger->end_time)
			begin(ledger, thread, true);
		if (thread->state != THREAD_UNSEEN && thread->state != THREAD_ENDED)
			TRY(end(ledger, thread));
		/* It lives on after the gap. */
		if (task->end > ledger->end_time && thread->state == THREAD_ENDED)
			*thread = (struct thread){ task, .cpu = CPU_UNKNOWN };
	}
	return NULL;
}

/* No time is counted in a gap between pieces. NULL stands for the end of the records. */
static struct error *cross_gaps(struct ledger *ledger, const struct raw_record *next)
{
	const struct recording *recording = ledger->analysis->recording;
	struct origin origin;

	while (ledger->next_piece < recording->pieces.count &&
	       (!next || (origin_decode(&recording->schema, next, &origin) &&
			  origin.time >= recording->pieces.items[ledger->next_piece].start_time))) {
		TRY(end_run(ledger));
		TRY(begin_run(ledger));
	}
	return NULL;
}

static struct error *go_through(struct ledger *ledger)
{
	AUTO(stream) struct stream *stream = NULL;
	const struct raw_record *raw;

	TRY(stream_create(ledger->analysis, &stream));
	TRY(begin_run(ledger));
	for (;;) {
		TRY(stream_next(stream, &raw));
		TRY(cross_gaps(ledger, raw));
		if (!raw)
			return end_run(ledger);
		TRY(take(ledger, raw));
	}
}

struct error *waiting_for_each(const struct analysis *analysis, const struct waiting_plan *plan,
			       span_visitor *visit, void *context)
{
	size_t count = timeline_task_count(analysis->model.timeline);
	AUTO_FREE struct thread *threads = calloc(count + 1, sizeof(*threads));
	struct ledger ledger = { analysis, plan, visit, context, threads, .task_count = count };

	TRY_ALLOC(threads);
	for (size_t id = 0; id < count; id++)
		threads[id] = (struct thread){ timeline_task(analysis->model.timeline, id),
					       .cpu = CPU_UNKNOWN };
	struct error *error = go_through(&ledger);

	for (size_t id = 0; id < count; id++)
		forget(&threads[id]);
	return error;
}
