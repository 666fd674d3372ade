#include "unwind/history.h"

enum {
	MAX_STATES = 1 << 16
};

void stack_history_deinit(struct stack_history *history)
{
	vector_deinit(&history->whole);
	vector_deinit(&history->probed);
	map_deinit(&history->lineages);
	map_deinit(&history->ambiguous);
}

static bool same_state(const struct frame *a, const struct frame *b)
{
	return a->sp == b->sp && a->ip == b->ip && a->fingerprint == b->fingerprint &&
	       a->number == b->number && a->is_return == b->is_return;
}

static uint64_t state_key(const struct frame *frame)
{
	return hash_number(hash_number(frame->ip) + frame->sp) +
	       map_pair(frame->number, frame->fingerprint);
}

/* Notices when one state of a frame turns out to have been reached by different callers. */
static bool note_lineage(struct stack_history *history, const struct known_frame *known)
{
	uint64_t key = state_key(&known->frame);

	if (history->lineages.count >= MAX_STATES)
		map_clear(&history->lineages);
	struct map_entry *entry = map_insert(&history->lineages, key);

	if (!entry)
		return false;
	uint64_t before = entry->value;

	entry->value = known->lineage;
	if (!before || before == known->lineage)
		return true;
	if (history->ambiguous.count >= MAX_STATES)
		map_clear(&history->ambiguous);
	return map_insert(&history->ambiguous, key);
}

/* Puts the first `count` of `frames` on top of the first `kept` of the whole stack. */
static bool replace_top(struct stack_history *history, size_t kept, const struct frame_list *frames,
			size_t count)
{
	history->whole.count = kept;
	if (!vector_reserve(&history->whole, count))
		return false;
	for (size_t i = 0; history->is_deep && i < count; i++)
		map_prefetch(&history->lineages, state_key(&frames->items[i]));
	while (count--) {
		const struct frame *frame = &frames->items[count];
		uint64_t below = history->whole.count ? vector_last(&history->whole)->lineage : 0;
		struct known_frame known = {
			*frame, hash_number(below + frame->ip + map_pair(frame->number, 0)) | 1
		};

		history->whole.items[history->whole.count++] = known;
		if (history->is_deep && !note_lineage(history, &known))
			return false;
	}
	return true;
}

static bool remember(struct stack_history *history, const struct frame_list *frames)
{
	size_t shared = 0, limit = MIN(history->whole.count, frames->count);

	while (shared < limit && same_state(&history->whole.items[shared].frame,
					    &frames->items[frames->count - 1 - shared]))
		shared++;
	return replace_top(history, shared, frames, frames->count - shared);
}

static bool become_deep(struct stack_history *history)
{
	if (history->is_deep)
		return true;
	history->is_deep = true;
	vector_for_each(known, &history->whole) {
		if (!note_lineage(history, known))
			return false;
	}
	return true;
}

static bool complete(struct stack_history *history, struct frame_list *frames, size_t max_depth,
		     enum stack_end *end)
{
	const struct frame *outermost = vector_last(frames);
	size_t anchor = history->whole.count, own = frames->count;

	while (anchor && !same_state(&history->whole.items[anchor - 1].frame, outermost))
		anchor--;
	if (!anchor || map_find(&history->ambiguous, state_key(outermost)))
		return true;
	size_t callers = anchor - 1, room = max_depth - own;

	if (!vector_reserve(frames, MIN(callers, room)))
		return false;
	for (size_t i = 0; i < MIN(callers, room); i++)
		frames->items[frames->count++] = history->whole.items[callers - 1 - i].frame;
	*end = callers > room ? STACK_END_DEPTH_LIMIT : STACK_END_COMPLETED;
	return callers > room || replace_top(history, anchor, frames, own - 1);
}

bool stack_history_advance(struct stack_history *history, struct frame_list *frames,
			   size_t max_depth, enum stack_end *end)
{
	if (*end == STACK_END_ROOT)
		return remember(history, frames);
	if (*end != STACK_END_COPY_EXHAUSTED && *end != STACK_END_NO_COPY &&
	    *end != STACK_END_OTHER_STACK)
		return true;
	return become_deep(history) && complete(history, frames, max_depth, end);
}

bool stack_history_note_probe(struct stack_history *history, const struct frame *caller)
{
	struct frame_list *probed = &history->probed;

	while (probed->count && vector_last(probed)->sp <= caller->sp)
		probed->count--;
	return vector_push(probed, *caller);
}

bool stack_history_probed_return(const struct stack_history *history, uint64_t sp,
				 uint64_t *address)
{
	const struct frame_list *probed = &history->probed;
	size_t above = probed->count;

	while (above && probed->items[above - 1].sp < sp)
		above--;
	if (!above || probed->items[above - 1].sp != sp)
		return false;
	*address = probed->items[above - 1].ip;
	return true;
}
