#include "analysis/weights/waits/wakers.h"

#include <fnmatch.h>

#include "format/parts/recorder.h"
#include "format/parts/wakeups.h"

const struct waker_words waker_words[WAKER_KIND_COUNT] = {
	[WAKER_UNKNOWN] = { "unknown", "[unknown]" },
	[WAKER_THREAD] = { "thread" },
	[WAKER_EXIT] = { "exit", "[after an exit]" },
	[WAKER_OUTSIDE] = { "outside", "[outside]" },
	[WAKER_TIMER] = { "timer", "[timer]" },
	[WAKER_DISK] = { "disk", "[disk interrupt]" },
	[WAKER_NETWORK] = { "network", "[network interrupt]" },
	[WAKER_INTERRUPT] = { "interrupt", "[interrupt]" },
};

struct stored_wakeup {
	uint64_t resumed;
	uint64_t delay;
	int32_t tid;
	int32_t waker_pid;
	int32_t waker_tid;
	uint32_t stack; /* from 1; 0 for none */
	enum wakeup_source source;
};

/* The innermost of these on an interrupt's stack tells its kind. */
static const struct {
	const char *pattern;
	enum waker_kind kind;
} handlers[] = {
	{ "hrtimer_*", WAKER_TIMER },
	{ "__hrtimer_*", WAKER_TIMER },
	{ "call_timer_fn", WAKER_TIMER },
	{ "process_timeout", WAKER_TIMER },
	{ "blk_*", WAKER_DISK },
	{ "bio_endio", WAKER_DISK },
	{ "net_rx_action", WAKER_NETWORK },
	{ "sock_def_*", WAKER_NETWORK },
};

/* Beyond these lie the frames of whatever was interrupted. */
static const char *const entries[] = { "*do_softirq*",	    "handle_softirqs", "*sysvec_*",
				       "*common_interrupt", "*handle_irq",     "do_IRQ" };

static void study_interrupt(const struct analysis *analysis, struct waker_stack *stack)
{
	for (uint32_t depth = 1; depth < stack->length; depth++) {
		uint64_t start;
		const char *name = analysis_name_kernel_function(
			(void *)analysis, stack->callchain[depth] - 1, &start);

		for (size_t i = 0; name && i < ARRAY_SIZE(handlers); i++)
			if (stack->interrupt == WAKER_INTERRUPT &&
			    !fnmatch(handlers[i].pattern, name, 0))
				stack->interrupt = handlers[i].kind;
		for (size_t i = 0; name && i < ARRAY_SIZE(entries); i++)
			if (!fnmatch(entries[i], name, 0))
				stack->length = depth + 1;
	}
}

static struct error *add_stack(struct wakers *wakers, const uint64_t *numbers, size_t count,
			       uint32_t *id)
{
	TRY_ALLOC(interner_add(&wakers->chains, numbers, count * sizeof(*numbers), id));
	if (*id < wakers->stacks.count)
		return NULL;
	const uint64_t *kept = interner_key(&wakers->chains, *id);
	struct waker_stack stack = { kept + 1, (uint32_t)count - 1, (enum stack_end)kept[0],
				     WAKER_INTERRUPT };

	if (stack.callchain[0] == WIRE_CONTEXT_KERNEL)
		study_interrupt(wakers->analysis, &stack);
	TRY_ALLOC(vector_push(&wakers->stacks, stack));
	return NULL;
}

static struct error *load_part(struct wakers *wakers, const struct part *part,
			       struct wakeups_entry *entry)
{
	struct cursor cursor = cursor_over(part->bytes, part->size, false);
	AUTO_VECTOR VECTOR(uint32_t) stacks = { 0 };

	TRY_ALLOC(vector_push(&stacks, 0));
	do {
		TRY(wakeups_part_decode(&cursor, entry));
		const uint64_t *numbers = entry->numbers.items;
		size_t count = entry->numbers.count;
		struct wakeup wakeup;
		uint32_t id;

		if (entry->kind == WAKEUPS_STACK) {
			if (count < 3 || count > PROFILE_DEPTH_MAX || numbers[0] >= STACK_END_COUNT)
				break;
			TRY(add_stack(wakers, numbers, count, &id));
			TRY_ALLOC(vector_push(&stacks, id + 1));
		} else if (entry->kind == WAKEUPS_GAP) {
			if (count < 2 || numbers[0] > numbers[1])
				break;
			TRY_ALLOC(vector_push(
				&wakers->gaps,
				(struct gap){ saturating_add(numbers[0], part->time_shift),
					      saturating_add(numbers[1], part->time_shift) }));
		} else if (entry->kind == WAKEUPS_WAKEUP) {
			if (count * sizeof(*numbers) < sizeof(wakeup))
				break;
			memcpy(&wakeup, numbers, sizeof(wakeup));
			if (wakeup.stack >= stacks.count || wakeup.delay > wakeup.resumed)
				break;
			TRY_ALLOC(wakeup.source >= WAKEUP_SOURCE_COUNT ||
				  vector_push(
					  &wakers->wakeups,
					  (struct stored_wakeup){
						  saturating_add(wakeup.resumed, part->time_shift),
						  wakeup.delay, (int32_t)wakeup.tid,
						  (int32_t)wakeup.waker_pid,
						  (int32_t)wakeup.waker_tid,
						  stacks.items[wakeup.stack],
						  (enum wakeup_source)wakeup.source }));
		}
	} while (entry->kind);
	wakers->is_damaged |= entry->kind || cursor.failed;
	return NULL;
}

static int compare_wakeups(const void *left, const void *right)
{
	const struct stored_wakeup *a = left, *b = right;

	return COMPARE(a->tid, b->tid) ?: COMPARE(a->resumed, b->resumed);
}

static int compare_gaps(const void *a, const void *b)
{
	return COMPARE(((const struct gap *)a)->first, ((const struct gap *)b)->first);
}

static struct error *settle_gaps(struct wakers *wakers)
{
	const struct analysis *analysis = wakers->analysis;
	size_t kept = 0;

	TRY_ALLOC(vector_append(&wakers->gaps, analysis->missed.gaps.items,
				analysis->missed.gaps.count));
	/* Other recorders tell only when a gap had ended. */
	if (!wakers->gaps.count)
		vector_for_each(record, &analysis->recording->lifecycle)
			TRY_ALLOC(record->type != WIRE_RECORD_LOST ||
				  vector_push(&wakers->gaps, (struct gap){ record->origin.time,
									   record->origin.time }));
	vector_sort(&wakers->gaps, compare_gaps);
	vector_for_each(gap, &wakers->gaps) {
		struct gap *before = kept ? &wakers->gaps.items[kept - 1] : NULL;

		if (before && gap->first <= before->last)
			before->last = MAX(before->last, gap->last);
		else
			wakers->gaps.items[kept++] = *gap;
	}
	wakers->gaps.count = kept;
	return NULL;
}

struct error *wakers_load(struct wakers *wakers, const struct analysis *analysis)
{
	struct wakeups_entry entry = { 0 };
	struct error *error = NULL;

	*wakers = (struct wakers){ analysis };
	vector_for_each(part, &analysis->recording->header.parts)
		if (!error && part->kind == PART_WAKEUPS && part->version == WAKEUPS_PART_VERSION)
			error = load_part(wakers, part, &entry);
	vector_deinit(&entry.numbers);
	vector_sort(&wakers->wakeups, compare_wakeups);
	return error ?: settle_gaps(wakers);
}

void wakers_deinit(struct wakers *wakers)
{
	vector_deinit(&wakers->wakeups);
	vector_deinit(&wakers->stacks);
	vector_deinit(&wakers->gaps);
	interner_deinit(&wakers->chains);
	interner_deinit(&wakers->labels);
}

static uint64_t end_of(const struct span *wait)
{
	return saturating_add(wait->sample->origin.time, wait->weight);
}

bool wakers_doubt(const struct wakers *wakers, const struct span *wait)
{
	const struct gap *gaps = wakers->gaps.items;
	size_t next =
		PARTITION_POINT(wakers->gaps.count, i, gaps[i].last < wait->sample->origin.time);

	return next < wakers->gaps.count && gaps[next].first < end_of(wait);
}

struct found_waker wakers_find(const struct wakers *wakers, const struct span *wait)
{
	static const enum waker_kind kinds[WAKEUP_SOURCE_COUNT] = {
		[WAKEUP_BY_THREAD] = WAKER_THREAD,	 [WAKEUP_FROM_OUTSIDE] = WAKER_OUTSIDE,
		[WAKEUP_BY_INTERRUPT] = WAKER_INTERRUPT, [WAKEUP_BY_TIMEOUT] = WAKER_TIMER,
		[WAKEUP_AFTER_EXIT] = WAKER_EXIT,
	};
	const struct stored_wakeup wanted = { end_of(wait), .tid = wait->sample->origin.tid };
	const struct stored_wakeup *wakeup =
		wakers->wakeups.count
			? bsearch(&wanted, wakers->wakeups.items, wakers->wakeups.count,
				  sizeof(wanted), compare_wakeups)
			: NULL;
	struct found_waker found = { .pid = -1, .tid = -1 };

	if (!wakeup || wait->activity != ACTIVITY_BLOCKED || wakers_doubt(wakers, wait))
		return found;
	found.time = wakeup->delay ? wakeup->resumed - wakeup->delay : 0;
	found.stack = wakeup->stack ? &wakers->stacks.items[wakeup->stack - 1] : NULL;
	found.kind = kinds[wakeup->source];
	if (found.kind == WAKER_INTERRUPT && found.stack)
		found.kind = found.stack->interrupt;
	found.pid = wakeup->waker_pid ?: -1;
	found.tid = wakeup->waker_tid ?: -1;
	return found;
}

struct error *wakers_label(struct wakers *wakers, const struct span *span, const char **label)
{
	struct found_waker waker = wakers_find(wakers, span);
	const char *name = waker_words[waker.kind].name;
	struct moment moment;

	if (span->activity != ACTIVITY_BLOCKED)
		name = span->activity == ACTIVITY_RUNNING ? "[running]" : "[runnable]";
	else if (span->is_open)
		name = "[still waiting]";
	else if (!name)
		name = timeline_moment(wakers->analysis->model.timeline,
				       (struct when){ waker.time, waker.pid, waker.tid }, &moment)
			       ? moment.name
			       : waker_words[WAKER_UNKNOWN].name;
	TRY_ALLOC(*label = interner_string(&wakers->labels, name));
	return NULL;
}

static bool were_traced(const struct wakers *wakers)
{
	struct recorder_part part;

	return recorder_part_decode(recording_part(wakers->analysis->recording, PART_RECORDER),
				    &part) &&
	       part.traits & RECORDER_WAKERS;
}

bool wakers_add_notices(const struct wakers *wakers, struct notices *notices)
{
	if (wakers->is_damaged)
		return notices_add(notices, NULL,
				   "the account of wakers is damaged, so some are unknown");
	/* Nothing wakes the threads of a process that hangs. */
	return wakers->wakeups.count || were_traced(wakers) ||
	       notices_add(notices,
			   "They are recorded by `sudo perfline record --off-cpu`, unless it is "
			   "given --no-wakers.",
			   "the recording names no wakers");
}
