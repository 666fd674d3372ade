#include "analysis/weights/calls/pairing.h"

enum {
	/* The kernel hooks no more returns of one thread at a time. */
	HOOKS_MAX = 64
};

struct open_call {
	uint64_t start;
	uint64_t stack;
	uint64_t return_address;
	uint64_t inner_time;
	const char *comm;
	uint32_t function;
	uint32_t node;
	uint8_t hooks; /* in use, by this call and all that it lies in */
	bool selected;
	bool outlasts_tail_calls;
	bool shows_its_jumps;
	bool has_jumped;
	bool by_tail_call; /* it returns together with the call beneath it */
	bool inherited;
	bool outermost; /* of its function on this stack */
};

struct open_calls {
	struct open_call *items;
	size_t count;
	size_t capacity;
};

struct shadow {
	const struct task *task;
	const struct image *image;
	struct open_calls calls;
	/* Calls that a new one seemed to replace. They were skipped, unless the new one is a signal
	 * handler on a stack of its own: then one of them will return after all. */
	struct open_calls aside;
	size_t aside_depth; /* where they stood */
	uint64_t aside_time;
	uint64_t announced; /* the stack of the next call, if its caller is watched */
	struct map depths; /* by function: how many of its calls are open */
};

struct pairing {
	struct call_summary *summary;
	struct map shadows; /* by task id */
};

struct error *pairing_create(struct call_summary *summary, struct pairing **pairing)
{
	TRY_ALLOC(*pairing = calloc(1, sizeof(**pairing)));
	(*pairing)->summary = summary;
	return NULL;
}

static void shadow_destroy(struct shadow *shadow)
{
	if (!shadow)
		return;
	vector_deinit(&shadow->calls);
	vector_deinit(&shadow->aside);
	map_deinit(&shadow->depths);
	free(shadow);
}

void pairing_destroy(struct pairing *pairing)
{
	if (!pairing)
		return;
	map_for_each(entry, &pairing->shadows)
		shadow_destroy(entry->pointer);
	map_deinit(&pairing->shadows);
	free(pairing);
}

static void add_times(struct call_totals *totals, uint64_t total, uint64_t own)
{
	totals->total += total;
	totals->own += own;
}

/* Takes the last call off `calls`, and counts it. */
static struct error *close_call(struct pairing *pairing, const struct shadow *shadow,
				struct open_calls *calls, uint64_t time, enum call_ending ending)
{
	struct call_summary *summary = pairing->summary;
	const struct open_call *open = &calls->items[--calls->count];
	bool is_timed = ending != ENDING_LOST && summary->has_times;
	uint64_t duration = is_timed ? MAX(time, open->start) - open->start : 0;
	uint64_t own = duration - MIN(duration, open->inner_time);
	struct call call = { open->function,	ending,	    shadow->task->process->pid,
			     shadow->task->tid, open->comm, open->start,
			     duration };

	if (calls->count)
		vector_last(calls)->inner_time += duration;
	if (!open->selected)
		return NULL;
	add_times(&summary->functions.items[open->function].totals, open->outermost ? duration : 0,
		  own);
	if (open->node != CALL_ROOT) {
		add_times(&summary->nodes.items[open->node].totals, duration, own);
		summary->nodes.items[open->node].totals.count += !open->inherited;
	}
	return open->inherited ? NULL : summary_add_call(summary, &call);
}

/* From the stack, or onto it. */
static void count_depth(struct shadow *shadow, const struct open_call *call, int change)
{
	struct map_entry *depth = map_find(&shadow->depths, call->function);

	if (depth)
		depth->value += (uint64_t)change;
}

static bool is_open(const struct shadow *shadow, uint32_t function)
{
	const struct map_entry *depth = map_find(&shadow->depths, function);

	return depth && depth->value;
}

static struct error *close_aside(struct pairing *pairing, struct shadow *shadow)
{
	if (!shadow->aside.count)
		return NULL;
	if (shadow->aside_depth && pairing->summary->has_times)
		shadow->calls.items[shadow->aside_depth - 1].inner_time +=
			shadow->aside_time - MIN(shadow->aside_time, shadow->aside.items[0].start);
	while (shadow->aside.count)
		TRY(close_call(pairing, shadow, &shadow->aside, shadow->aside_time,
			       ENDING_SKIPPED));
	return NULL;
}

/* Closes all but the first `depth` calls. */
static struct error *close_down_to(struct pairing *pairing, struct shadow *shadow, size_t depth,
				   uint64_t time, enum call_ending ending)
{
	if (depth < shadow->aside_depth)
		TRY(close_aside(pairing, shadow));
	while (shadow->calls.count > depth) {
		count_depth(shadow, vector_last(&shadow->calls), -1);
		TRY(close_call(pairing, shadow, &shadow->calls, time, ending));
	}
	return NULL;
}

static struct error *close_all(struct pairing *pairing, struct shadow *shadow, uint64_t time,
			       enum call_ending ending)
{
	TRY(close_aside(pairing, shadow));
	return close_down_to(pairing, shadow, 0, time, ending);
}

/* Ends the calls with their image, with their task, or else at `end_time`. */
static struct error *close_with_image(struct pairing *pairing, struct shadow *shadow,
				      uint64_t end_time)
{
	const struct image *next = shadow->image->next;

	if (next && next->start <= shadow->task->end)
		return close_all(pairing, shadow, next->start, ENDING_EXEC);
	if (shadow->task->end != TIME_NEVER)
		return close_all(pairing, shadow, shadow->task->end, ENDING_EXIT);
	return close_all(pairing, shadow, end_time, ENDING_STILL_OPEN);
}

static struct error *find_shadow(struct pairing *pairing, const struct task *task,
				 const struct image *image, struct shadow **found)
{
	struct shadow *shadow = map_pointer(&pairing->shadows, task->id);

	if (!shadow) {
		AUTO_FREE struct shadow *created = calloc(1, sizeof(*created));

		TRY_ALLOC(created && map_set_pointer(&pairing->shadows, task->id, created));
		shadow = TAKE(created);
		shadow->task = task;
	} else if (shadow->image != image) {
		TRY(close_with_image(pairing, shadow, image->start));
	}
	shadow->image = image;
	*found = shadow;
	return NULL;
}

static struct error *push(struct shadow *shadow, struct open_call call)
{
	struct map_entry *depth = map_insert(&shadow->depths, call.function);

	if (shadow->calls.count >= SHADOW_STACK_MAX)
		return error_with_remedy(error_new(ERROR_LIMIT, "thread %d has over %d open calls",
						   shadow->task->tid, SHADOW_STACK_MAX),
					 "Record a shorter stretch, or fewer functions.");
	TRY_ALLOC(depth);
	call.outermost = !depth->value++;
	TRY_ALLOC(vector_push(&shadow->calls, call));
	return NULL;
}

/* Functions that jump round in a circle would pile up without end. */
static struct error *close_circle(struct pairing *pairing, struct shadow *shadow,
				  const struct step *step)
{
	for (size_t depth = shadow->calls.count; depth && is_open(shadow, step->function);
	     depth--) {
		const struct open_call *call = &shadow->calls.items[depth - 1];

		if (!call->by_tail_call)
			break;
		if (call->function == step->function)
			return close_down_to(pairing, shadow, depth - 1, step->time, ENDING_RETURN);
	}
	return NULL;
}

static struct error *open_call(struct pairing *pairing, struct shadow *shadow,
			       const struct step *step, bool by_tail_call)
{
	uint8_t hooks = shadow->calls.count ? vector_last(&shadow->calls)->hooks : 0;
	bool is_hooked = step->outlasts_tail_calls && hooks < HOOKS_MAX;
	bool is_announced = step->stack && step->stack == shadow->announced;

	if (is_announced)
		shadow->announced = 0;
	if (by_tail_call)
		TRY(close_circle(pairing, shadow, step));

	const struct open_call *caller = shadow->calls.count ? vector_last(&shadow->calls) : NULL;
	const struct open_call *jumper = by_tail_call ? caller : NULL;
	struct open_call call = {
		.start = step->time,
		.stack = step->stack,
		.return_address = jumper ? jumper->return_address : step->return_address,
		.comm = step->moment->name,
		.function = step->function,
		.node = CALL_ROOT,
		.hooks = (uint8_t)(hooks + is_hooked),
		.selected = step->selected,
		.outlasts_tail_calls =
			is_hooked || is_announced || (jumper && jumper->outlasts_tail_calls),
		.shows_its_jumps =
			step->shows_its_jumps || !(step->outlasts_tail_calls || is_announced),
		.by_tail_call = jumper,
	};

	if (pairing->summary->wants_tree)
		TRY(summary_node(pairing->summary, caller ? caller->node : CALL_ROOT, call.function,
				 &call.node));
	return push(shadow, call);
}

/* Whether a new call is one that `call` has jumped to, directly or through untraced code. */
static bool is_reached_by_jump(const struct open_call *call, const struct step *step)
{
	return call->stack == step->stack && call->outlasts_tail_calls &&
	       (call->has_jumped || (!call->shows_its_jumps && call->function != step->function));
}

/* The stack grows down, so calls at or below a new one's place cannot be its callers. */
static struct error *make_way(struct pairing *pairing, struct shadow *shadow,
			      const struct step *step)
{
	struct open_calls *calls = &shadow->calls;
	size_t depth = calls->count;

	while (depth && calls->items[depth - 1].stack <= step->stack)
		depth--;
	if (depth < calls->count && calls->items[depth].stack == step->stack)
		return close_down_to(pairing, shadow, depth, step->time, ENDING_SKIPPED);
	if (depth == calls->count)
		return NULL;
	TRY(close_aside(pairing, shadow));
	TRY_ALLOC(vector_append(&shadow->aside, calls->items + depth, calls->count - depth));
	vector_for_each(call, &shadow->aside)
		count_depth(shadow, call, -1);
	calls->count = shadow->aside_depth = depth;
	shadow->aside_time = step->time;
	return NULL;
}

struct error *pairing_call(struct pairing *pairing, const struct step *step)
{
	struct shadow *shadow;

	TRY(find_shadow(pairing, step->moment->task, step->moment->image, &shadow));
	if (step->stack && shadow->calls.count) {
		const struct open_call *last = vector_last(&shadow->calls);

		if (is_reached_by_jump(last, step))
			return open_call(pairing, shadow, step, true);
		if (step->may_be_loop && last->function == step->function &&
		    last->stack == step->stack)
			return NULL;
		TRY(make_way(pairing, shadow, step));
	}
	return open_call(pairing, shadow, step, false);
}

/* The depth of the innermost call of `function`, counting that call. It must be open. */
static size_t depth_of(const struct shadow *shadow, uint32_t function)
{
	size_t depth = shadow->calls.count;

	while (depth && shadow->calls.items[depth - 1].function != function)
		depth--;
	return depth;
}

struct error *pairing_tail_call(struct pairing *pairing, const struct step *step)
{
	struct shadow *shadow;

	TRY(find_shadow(pairing, step->moment->task, step->moment->image, &shadow));
	return open_call(pairing, shadow, step, true);
}

static bool is_answered_by(const struct open_call *call, const struct step *step)
{
	if (step->stack)
		return call->stack == step->stack && call->function == step->function;
	return call->return_address == step->return_address;
}

/* The depth of the call that the return answers, counting that call, or 0. */
static size_t find_call(const struct open_calls *calls, const struct step *step)
{
	size_t depth = calls->count;

	/* A signal handler returns to wherever the kernel chose. */
	if (!step->stack && depth && !vector_last(calls)->return_address)
		return depth;
	while (depth && !is_answered_by(&calls->items[depth - 1], step))
		depth--;
	return depth;
}

static struct error *bring_back(struct pairing *pairing, struct shadow *shadow, uint64_t time)
{
	TRY(close_down_to(pairing, shadow, shadow->aside_depth, time, ENDING_SKIPPED));
	TRY_ALLOC(vector_append(&shadow->calls, shadow->aside.items, shadow->aside.count));
	vector_for_each(call, &shadow->aside)
		count_depth(shadow, call, 1);
	shadow->aside.count = 0;
	return NULL;
}

struct error *pairing_return(struct pairing *pairing, const struct step *step)
{
	struct shadow *shadow;

	TRY(find_shadow(pairing, step->moment->task, step->moment->image, &shadow));
	size_t depth = find_call(&shadow->calls, step);

	if (!depth && find_call(&shadow->aside, step)) {
		TRY(bring_back(pairing, shadow, step->time));
		depth = find_call(&shadow->calls, step);
	}
	if (!depth) {
		bool counts = step->selected && !step->may_repeat;

		pairing->summary->unpaired_returns += counts;
		pairing->summary->functions.items[step->function].unpaired_returns += counts;
		return NULL;
	}
	/* The hook of a call also ends those that it has jumped to. */
	while (step->may_repeat && depth < shadow->calls.count &&
	       shadow->calls.items[depth].by_tail_call)
		depth++;
	TRY(close_down_to(pairing, shadow, depth, step->time, ENDING_SKIPPED));
	while (depth > 1 && shadow->calls.items[depth - 1].by_tail_call)
		depth--;
	return close_down_to(pairing, shadow, depth - 1, step->time, ENDING_RETURN);
}

struct error *pairing_jump_away(struct pairing *pairing, const struct step *step)
{
	struct shadow *shadow;

	TRY(find_shadow(pairing, step->moment->task, step->moment->image, &shadow));
	size_t depth = find_call(&shadow->calls, step);

	/* With its frame still on the stack, it jumps to another part of itself. */
	if (!depth && is_open(shadow, step->function) && !find_call(&shadow->aside, step))
		return NULL;
	if (!depth)
		return pairing_return(pairing, step);
	TRY(close_down_to(pairing, shadow, depth, step->time, ENDING_SKIPPED));
	vector_last(&shadow->calls)->has_jumped = true;
	if (vector_last(&shadow->calls)->outlasts_tail_calls)
		return NULL;
	return close_down_to(pairing, shadow, depth - 1, step->time, ENDING_JUMPED);
}

struct error *pairing_announce(struct pairing *pairing, const struct step *step)
{
	struct shadow *shadow;

	TRY(find_shadow(pairing, step->moment->task, step->moment->image, &shadow));
	shadow->announced = step->stack;
	return NULL;
}

struct error *pairing_resume(struct pairing *pairing, const struct step *step)
{
	struct shadow *shadow;

	TRY(find_shadow(pairing, step->moment->task, step->moment->image, &shadow));
	const struct open_call *calls = shadow->calls.items;
	size_t depth = shadow->calls.count;

	while (depth && calls[depth - 1].stack < step->stack)
		depth--;
	if (!depth || calls[depth - 1].stack != step->stack)
		return NULL;
	/* One that has neither returned nor jumped was left by an exception, caught just before. */
	bool has_left = calls[depth - 1].has_jumped || !calls[depth - 1].shows_its_jumps;

	TRY(close_down_to(pairing, shadow, depth, step->time, ENDING_SKIPPED));
	while (depth && calls[depth - 1].stack == step->stack)
		depth--;
	return close_down_to(pairing, shadow, depth, step->time,
			     has_left ? ENDING_RETURN : ENDING_SKIPPED);
}

struct error *pairing_land(struct pairing *pairing, const struct step *step)
{
	struct shadow *shadow;

	TRY(find_shadow(pairing, step->moment->task, step->moment->image, &shadow));
	if (!is_open(shadow, step->function))
		return NULL;
	return close_down_to(pairing, shadow, depth_of(shadow, step->function), step->time,
			     ENDING_SKIPPED);
}

struct error *pairing_fork(struct pairing *pairing, const struct task *child)
{
	const struct task *creator = child->creator;
	const struct shadow *parent = creator ? map_pointer(&pairing->shadows, creator->id) : NULL;
	struct shadow *shadow;

	if (!parent || creator->process == child->process || parent->image->end < child->start ||
	    map_find(&pairing->shadows, child->id))
		return NULL;
	TRY(find_shadow(pairing, child, child->process->first_image, &shadow));
	vector_for_each(call, &parent->calls) {
		struct open_call copy = *call;

		copy.start = child->start;
		copy.inner_time = 0;
		copy.inherited = true;
		pairing->summary->inherited += copy.selected;
		TRY(push(shadow, copy));
	}
	return NULL;
}

struct error *pairing_exit(struct pairing *pairing, const struct task *task)
{
	struct shadow *shadow = map_pointer(&pairing->shadows, task->id);

	if (!shadow)
		return NULL;
	TRY(close_with_image(pairing, shadow, task->end));
	map_remove(&pairing->shadows, task->id);
	shadow_destroy(shadow);
	return NULL;
}

struct error *pairing_lose_track(struct pairing *pairing, uint64_t time)
{
	map_for_each(entry, &pairing->shadows) {
		struct shadow *shadow = entry->pointer;

		if (shadow->image->end <= time)
			TRY(close_with_image(pairing, shadow, time));
		TRY(close_all(pairing, shadow, time, ENDING_LOST));
	}
	return NULL;
}

struct error *pairing_finish(struct pairing *pairing, uint64_t end_time)
{
	map_for_each(entry, &pairing->shadows)
		TRY(close_with_image(pairing, entry->pointer, end_time));
	summary_finish(pairing->summary);
	return NULL;
}
