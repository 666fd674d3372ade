#include "analysis/weights/waits/list.h"

#include "analysis/aggregate/tally.h"
#include "analysis/file/selection.h"
#include "analysis/weights/deadlocks.h"
#include "analysis/weights/wait_coverage.h"
#include "base/percent.h"
#include "format/parts/recorder.h"

/* A thread that has run for longer since its last sample may be anywhere. */
#define OLDEST_EARLIER_STACK (20 * NS_PER_MS)
/* A shorter one may be a step of a tracer, or the recorder's own. */
#define LEAST_TOLD_STOP (100 * NS_PER_MS)

enum {
	LEAST_PERCENT_WITHOUT_STACK = 1
};

/* What each stack that goes into the profile belongs to. Its row is known only at the end. */
enum stack_use {
	USE_WAIT,
	USE_WAKER, /* of the wait before */
	USE_SAMPLE,
};

struct listing {
	struct wait_list *list;
	const struct analysis *analysis;
	struct selection selection;
	struct wakers wakers;
	struct resolver *resolver;
	struct aggregator *aggregator;
	VECTOR(uint8_t) uses;
};

static void listing_deinit(struct listing *listing)
{
	selection_deinit(&listing->selection);
	wakers_deinit(&listing->wakers);
	resolver_destroy(listing->resolver);
	aggregator_destroy(listing->aggregator);
	vector_deinit(&listing->uses);
}

static struct error *add_stack(struct listing *listing, const struct span *span, enum stack_use use,
			       uint32_t *task)
{
	struct tally_weight weight = { .weight = span->weight,
				       .samples = 1,
				       .event = span->event->index,
				       .activity = span->activity,
				       .no_stack = !span->has_stack };
	struct resolved_sample resolved;

	resolver_sample(listing->resolver, span->sample, &resolved);
	if (span->has_stack)
		TRY(resolver_stack(listing->resolver, &resolved, 0));
	*task = resolved.moment.task ? resolved.moment.task->id : PROFILE_NONE;
	TRY_ALLOC(vector_push(&listing->uses, (uint8_t)use));
	return aggregator_add_weight(listing->aggregator, &resolved, &weight);
}

static struct waker unknown_waker(void)
{
	return (struct waker){ WAKER_UNKNOWN, -1, -1, PROFILE_NONE,
			       waker_words[WAKER_UNKNOWN].name };
}

static struct error *add_waker(struct listing *listing, const struct span *span,
			       struct waker *waker)
{
	struct found_waker found = wakers_find(&listing->wakers, span);
	struct sample sample = { .origin = span->sample->origin, .misc = WIRE_MISC_KERNEL };
	struct moment moment;
	uint32_t task;

	*waker = (struct waker){
		found.kind, found.pid, found.tid, PROFILE_NONE, waker_words[found.kind].name,
		found.time
	};
	if (found.kind == WAKER_THREAD || found.kind == WAKER_EXIT) {
		if (!timeline_moment(listing->analysis->model.timeline,
				     (struct when){ found.time, found.pid, found.tid }, &moment)) {
			*waker = unknown_waker();
			return NULL;
		}
		waker->task = moment.task->id;
		waker->name = moment.name;
		sample.origin.pid = found.pid;
		sample.origin.tid = found.tid;
		sample.misc = WIRE_MISC_USER;
	}
	if (!found.stack)
		return NULL;
	sample.origin.time = found.time;
	sample.ip = found.stack->callchain[1];
	sample.callchain = found.stack->callchain;
	sample.callchain_length = found.stack->length;
	sample.stack_end = found.stack->end;
	return add_stack(listing, &(struct span){ &sample, true, .event = span->event }, USE_WAKER,
			 &task);
}

static struct error *take_span(void *context, const struct span *span)
{
	struct listing *listing = context;
	struct wait_list *list = listing->list;
	const struct origin *origin = &span->sample->origin;

	if (span->activity == ACTIVITY_RUNNING) {
		struct cpu_sample sample = { origin->time, span->weight };

		if (!span->has_stack || !span->samples ||
		    span->event->logical != listing->selection.waiting.main_event->logical)
			return NULL;
		TRY(add_stack(listing, span, USE_SAMPLE, &sample.task));
		TRY_ALLOC(vector_push(&list->samples, sample));
		return NULL;
	}
	if (wakers_doubt(&listing->wakers, span)) {
		list->doubtful++;
		return NULL;
	}
	struct wait wait = { origin->time,
			     span->weight,
			     .cpu = origin->cpu,
			     .has_stack = span->has_stack,
			     .is_open = span->is_open,
			     .is_inferred = span_is_inferred(span) };

	if (span->has_stack && span->sample->misc & WIRE_MISC_STOPPED)
		wait.kind = WAIT_STOPPED;
	TRY(add_stack(listing, span, USE_WAIT, &wait.task));
	TRY(add_waker(listing, span, &wait.waker));
	TRY_ALLOC(vector_push(&list->waits, wait));
	return NULL;
}

static void hand_out_rows(const struct listing *listing)
{
	const struct wait_list *list = listing->list;
	struct profile *profile = list->profile;
	size_t waits = 0, samples = 0;

	assert(profile->samples.count == listing->uses.count);
	for (size_t i = 0; i < listing->uses.count; i++) {
		const struct profile_row *row = &profile->rows.items[profile->samples.items[i].row];

		if (listing->uses.items[i] == USE_WAIT)
			list->waits.items[waits++].row = row;
		else if (listing->uses.items[i] == USE_WAKER)
			list->waits.items[waits - 1].waker.stack = row;
		else
			list->samples.items[samples++].row = row;
	}
	vector_deinit(&profile->samples);
}

static int compare_waits(const void *left, const void *right)
{
	const struct wait *a = left, *b = right;

	return COMPARE(a->task, b->task) ?: COMPARE(a->start, b->start);
}

static int compare_samples(const void *left, const void *right)
{
	const struct cpu_sample *a = left, *b = right;

	return COMPARE(a->task, b->task) ?: COMPARE(a->time, b->time);
}

static int longest_first(const void *left, const void *right)
{
	const struct wait *a = *(const struct wait *const *)left;
	const struct wait *b = *(const struct wait *const *)right;

	return COMPARE(b->duration, a->duration) ?: compare_waits(a, b);
}

size_t wait_list_next_wait(const struct wait_list *list, uint32_t task, uint64_t time)
{
	const struct wait *waits = list->waits.items;

	return PARTITION_POINT(list->waits.count, i,
			       waits[i].task < task ||
				       (waits[i].task == task && wait_end(&waits[i]) <= time));
}

size_t wait_list_next_sample(const struct wait_list *list, uint32_t task, uint64_t time)
{
	const struct cpu_sample *samples = list->samples.items;

	return PARTITION_POINT(list->samples.count, i,
			       samples[i].task < task ||
				       (samples[i].task == task && samples[i].time <= time));
}

static bool has_python(const struct profile *profile, const struct profile_row *row)
{
	for (uint32_t position = 0; position < row->depth; position++)
		if (profile_object_of(profile, row->frames[position])->kind == CODE_PYTHON)
			return true;
	return false;
}

/* A wait's stack holds until its end. */
static void find_earlier_stack(const struct wait_list *list, struct waker *waker)
{
	size_t wait = wait_list_next_wait(list, waker->task, waker->time);
	size_t sample = wait_list_next_sample(list, waker->task, waker->time);
	const struct profile_row *row = NULL;
	uint64_t seen = 0;

	if (wait && list->waits.items[wait - 1].task == waker->task) {
		row = list->waits.items[wait - 1].row;
		seen = wait_end(&list->waits.items[wait - 1]);
	}
	if (sample && list->samples.items[sample - 1].task == waker->task &&
	    list->samples.items[sample - 1].time > seen) {
		row = list->samples.items[sample - 1].row;
		seen = list->samples.items[sample - 1].time;
	}
	if (!row || waker->time - seen > OLDEST_EARLIER_STACK || !has_python(list->profile, row))
		return;
	waker->earlier_stack = row;
	waker->earlier_by = waker->time - seen;
}

/* NULL unless the recorder has recorded itself, as it does with -a. */
static const struct process *find_recorder(const struct analysis *analysis)
{
	struct recorder_part part;
	struct moment moment;

	if (!recorder_part_decode(recording_part(analysis->recording, PART_RECORDER), &part) ||
	    part.pid <= 0 ||
	    !timeline_moment(analysis->model.timeline,
			     (struct when){ part.start_time, part.pid, part.pid }, &moment))
		return NULL;
	return moment.task->process;
}

/* Any wait of the recorder's, or that of a kernel thread which already slept: that one has no
 * stack to judge by. */
static bool is_background(const struct wait_list *list, const struct wait *wait,
			  const struct process *recorder)
{
	if (wait->task == PROFILE_NONE)
		return false;
	const struct process *process = timeline_task(list->timeline, wait->task)->process;

	return process == recorder || (process->kernel_thread && !wait->has_stack &&
				       wait->kind == WAIT_OTHER && wait->start <= list->start_time);
}

/* A thread looks for work in its outermost loop. If it waits in the same way further in, it is in
 * the middle of something, such as a request to another server. */
static struct error *classify(struct wait_list *list, const struct process *recorder)
{
	const struct profile *profile = list->profile;
	AUTO_VECTOR VECTOR(struct wait_verdict) verdicts = { 0 };
	CLEANUP(map_deinit) struct map loops = { 0 }; /* by task: the least depth, plus one */

	TRY(wait_rules_init(&list->rules, profile));
	vector_for_each(row, &profile->rows) {
		struct wait_verdict verdict = wait_rules_judge(&list->rules, row);

		TRY_ALLOC(vector_push(&verdicts, verdict));
		/* A stack that is cut short only seems to be further out. */
		if (verdict.idleness != IDLE_IF_OUTERMOST || stack_end_is_cut(row->end))
			continue;
		struct map_entry *loop = map_insert(&loops, profile_label_of(profile, row)->task);

		TRY_ALLOC(loop);
		loop->value = MIN(loop->value ?: UINT64_MAX, verdict.depth + UINT64_C(1));
	}
	vector_for_each(wait, &list->waits) {
		assert(verdicts.items);
		const struct wait_verdict *verdict =
			&verdicts.items[wait->row - profile->rows.items];
		const struct map_entry *loop = map_find(&loops, wait->task);

		/* The stack of a stopped thread shows only what the stop has interrupted. */
		if (wait->kind != WAIT_STOPPED) {
			wait->kind = verdict->kind;
			wait->is_idle = verdict->idleness == IDLE_ALWAYS ||
					(verdict->idleness == IDLE_IF_OUTERMOST &&
					 (!loop || loop->value > verdict->depth));
		}
		wait->is_idle |= is_background(list, wait, recorder);
		/* Nothing shows whom a task wakes as it ends, so an exit counts only where one was
		 * awaited. And a slow one looks like a waker outside. */
		if (wait->kind == WAIT_CHILD
			    ? wait->waker.kind == WAKER_OUTSIDE && !wait->waker.time
			    : wait->waker.kind == WAKER_EXIT)
			wait->waker = unknown_waker();
		if (wait->waker.kind == WAKER_THREAD && wait->waker.stack)
			find_earlier_stack(list, &wait->waker);
	}
	return NULL;
}

/* Each look at a mutex belongs to the wait that it fell into. */
static void assign_mutexes(struct wait_list *list)
{
	vector_for_each(lock, &list->locks) {
		struct when when = { lock->time, lock->pid, lock->tid };
		struct moment moment;

		if (!timeline_moment(list->timeline, when, &moment))
			continue;
		size_t at = wait_list_next_wait(list, moment.task->id, lock->time);

		if (at == list->waits.count)
			continue;
		struct wait *wait = &list->waits.items[at];

		if (wait->task != moment.task->id || wait->start > lock->time)
			continue;
		wait->mutex = lock;
		if (wait->kind != WAIT_STOPPED)
			wait->kind = WAIT_LOCK;
		wait->is_idle = false;
		when.tid = lock->owner;
		wait->owner_name = lock->owner_kind == OWNER_SIBLING &&
						   timeline_moment(list->timeline, when, &moment)
					   ? moment.name
					   : NULL;
	}
}

static bool has_code(const struct wait_list *list, const struct filter *filter,
		     const struct profile_row *row)
{
	const struct profile_function *site = wait_list_site(list, row);
	const struct profile_object *object = &list->profile->objects.items[site->object];
	struct function_names names = profile_function_names(site);

	return filter_has_function(filter, object->name, object->path, &names) ||
	       filter_has_owner(filter, list->profile, row);
}

static bool is_chosen(const struct listing *listing, const struct wait *wait)
{
	const struct selection *selection = &listing->selection;
	const struct filter *filter = &selection->filter;
	const struct profile *profile = listing->list->profile;
	struct profile_label label = *profile_label_of(profile, wait->row);

	label.host = listing->analysis->recording->header.hostname;
	label.cpu = wait->cpu;
	return (selection_has_time(selection, wait->start) ||
		selection_next_edge(selection, wait->start) < wait_end(wait)) &&
	       filter_has_label(filter, &label, profile->events.items[label.event].name) &&
	       (!filter_is_by_code(filter) || has_code(listing->list, filter, wait->row));
}

static bool tell_of_stops(struct wait_list *list)
{
	vector_for_each(each, &list->chosen) {
		const struct wait *wait = *each;

		if (wait->kind == WAIT_STOPPED && wait->is_open &&
		    wait->duration >= LEAST_TOLD_STOP)
			return notices_add(
				&list->notices,
				"Let it go on with `kill -CONT`, or in its debugger. `perfline stacks` "
				"tells which.",
				"process %d was still stopped by a signal or a tracer when the "
				"recording ended",
				profile_label_of(list->profile, wait->row)->pid);
	}
	return true;
}

static struct error *add_notices(struct listing *listing)
{
	const struct waiting_plan *plan = &listing->selection.waiting;
	struct wait_list *list = listing->list;
	struct wait_coverage coverage = { 0 };
	uint64_t count = 0;

	vector_for_each(each, &list->chosen) {
		const struct wait *wait = *each;

		wait_coverage_count(&coverage, wait->duration, wait->has_stack, wait->is_inferred);
		count += !wait->has_stack;
	}
	double percent = percent_of(coverage.without_stack, coverage.waited);
	bool wants_privilege = plan->lacks_stacks || plan->lacks_privilege;

	TRY_ALLOC(deadlocks_add_notices(&list->locks, list->timeline, &list->notices));
	TRY_ALLOC(tell_of_stops(list));
	if (count && (wants_privilege || percent >= LEAST_PERCENT_WITHOUT_STACK))
		TRY_ALLOC(notices_add(
			&list->notices,
			wants_privilege
				? "With sudo, `perfline record --off-cpu` takes the stack of every "
				  "wait, and its waker."
				: "A wait has none if it ended as the recording began, or is a new "
				  "thread's for its first turn.",
			"%ju of %zu waits have no stack, which is %.1f%% of their time",
			(uintmax_t)count, list->chosen.count, percent));
	TRY_ALLOC(wait_coverage_tell_inferred(&coverage, &list->notices));
	if (list->doubtful)
		TRY_ALLOC(notices_add(
			&list->notices, "Record with a larger -m, or with --call-graph fp.",
			"%ju waits are left out: records were lost during them, so each may be "
			"several",
			(uintmax_t)list->doubtful));
	TRY_ALLOC(wakers_add_notices(&listing->wakers, &list->notices));
	return NULL;
}

struct error *wait_list_init(struct wait_list *list, const struct analysis *analysis,
			     const struct wait_options *options)
{
	const struct aggregate_options needs = {
		.stacks = true, .inlines = true, .lines = true, .keep_samples = true
	};
	const struct recording *recording = analysis->recording;
	CLEANUP(listing_deinit) struct listing listing = { list, analysis };
	struct filter filter = options->filter;

	*list = (struct wait_list){ 0 };
	filter.time_spent = TIME_SPENT_WAITING;
	TRY(selection_init(&listing.selection, &filter, analysis));
	TRY(wakers_load(&listing.wakers, analysis));
	TRY(resolver_create(&analysis->model, recording->header.architecture, &listing.resolver));
	TRY(aggregator_create(&recording->schema, &needs, &listing.aggregator));
	TRY(waiting_for_each(analysis, &listing.selection.waiting, take_span, &listing));
	TRY(aggregator_finish(listing.aggregator, &list->profile));
	list->timeline = analysis->model.timeline;
	list->start_time = listing.selection.waiting.start_time;
	hand_out_rows(&listing);
	vector_sort(&list->waits, compare_waits);
	vector_sort(&list->samples, compare_samples);
	TRY(classify(list, find_recorder(analysis)));
	TRY_ALLOC(lock_waits_load(recording, &list->locks));
	assign_mutexes(list);
	vector_for_each(wait, &list->waits)
		if (wait->duration >= options->least_duration && is_chosen(&listing, wait))
			TRY_ALLOC(vector_push(&list->chosen, wait));
	vector_sort(&list->chosen, longest_first);
	return add_notices(&listing);
}

void wait_list_deinit(struct wait_list *list)
{
	profile_destroy(list->profile);
	vector_deinit(&list->chosen);
	vector_deinit(&list->waits);
	vector_deinit(&list->samples);
	vector_deinit(&list->locks);
	wait_rules_deinit(&list->rules);
	notices_deinit(&list->notices);
	*list = (struct wait_list){ 0 };
}
