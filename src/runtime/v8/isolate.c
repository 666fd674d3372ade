#include "runtime/v8/isolate.h"

enum {
	/* All is forgotten past these, so that a long run stays small. */
	MAX_BYTES = 64 << 20,
	MAX_ADDRESSES = 1 << 19,
	SELDOM = 8,
};

void v8_isolate_init(struct v8_isolate *isolate, const struct v8_layout *layout,
		     const struct memory_reader *memory, const struct v8_host *host)
{
	*isolate = (struct v8_isolate){
		.heap = { layout, memory },
		.functions = { &isolate->heap, host },
	};
}

static void forget_code(struct v8_isolate *isolate)
{
	v8_functions_deinit(&isolate->functions);
	map_deinit(&isolate->bytecodes);
	map_deinit(&isolate->codes);
	map_deinit(&isolate->addresses);
	map_deinit(&isolate->codeless);
}

void v8_isolate_deinit(struct v8_isolate *isolate)
{
	forget_code(isolate);
	v8_heap_deinit(&isolate->heap);
}

static uint64_t now(const struct v8_isolate *isolate)
{
	return isolate->functions.host->now(isolate->functions.host->context);
}

static void look_at_collections(struct v8_isolate *isolate)
{
	struct v8_period *period = &isolate->period;
	struct v8_collections seen;

	isolate->looked_at = now(isolate);
	if (!isolate->owner || !v8_read_collections(&isolate->heap, isolate->owner, &seen)) {
		isolate->is_gone = isolate->period_count;
		return;
	}
	isolate->is_gone = false;
	if (period->number && (seen.is_moving || seen.full != isolate->collections.full)) {
		isolate->previous = *period;
		*period = (struct v8_period){ 0 };
	}
	if (seen.all != isolate->collections.all)
		isolate->still_since = now(isolate);
	isolate->collections = seen;
	if (seen.is_moving)
		return;
	if (!period->number)
		*period = (struct v8_period){ ++isolate->period_count, seen.full ? now(isolate) : 0,
					      .collections = seen.full };
	period->until = isolate->looked_at;
}

void v8_isolate_begin(struct v8_isolate *isolate, uint64_t time)
{
	if (isolate->has_other_owner) {
		struct v8_isolate old = *isolate;

		v8_isolate_init(isolate, old.heap.layout, old.heap.memory, old.functions.host);
		v8_isolate_deinit(&old);
	}
	if (isolate->functions.arena.total > MAX_BYTES ||
	    isolate->addresses.count + isolate->codeless.count > MAX_ADDRESSES)
		forget_code(isolate);
	isolate->time = time;
	if (time > isolate->looked_at)
		look_at_collections(isolate);
}

static bool is_within(const struct v8_period *period, uint64_t time)
{
	return period->number && period->from <= time && time <= period->until;
}

/* Whether all that has been read so far is as it was at the sample. */
static bool nothing_has_moved(struct v8_isolate *isolate)
{
	look_at_collections(isolate);
	return !isolate->is_gone && is_within(&isolate->period, isolate->time);
}

/* Without reading anything. Counts that have never moved may not be the counts at all. */
static bool is_known_to_hold(const struct v8_isolate *isolate, const struct v8_code *code)
{
	const struct v8_period *period =
		code->live_in == isolate->period.number ? &isolate->period : &isolate->previous;

	if (code->from <= isolate->time && isolate->time <= code->until)
		return true;
	return code->live_in == period->number && is_within(period, isolate->time) &&
	       isolate->collections.all;
}

/* A process's last samples come after it has gone. They are taken to lie in its last period if
 * that had lasted longer than they are late, and if the frame is as it was seen before. */
static bool holds_to_the_end(const struct v8_isolate *isolate, const struct v8_code *code,
			     uint64_t closure)
{
	const struct v8_period *last = &isolate->period;

	return last->number && code->live_in == last->number && isolate->time > last->until &&
	       isolate->time - last->until < last->until - last->from &&
	       (closure == code->closure || !isolate->collections.full);
}

/* For code whose address has just been found empty. After one collection, whatever had taken the
 * address by the time of the sample would still be there. */
static bool had_no_successor(struct v8_isolate *isolate, const struct v8_code *code)
{
	look_at_collections(isolate);
	return code->live_in && !isolate->is_gone && code->from <= isolate->time &&
	       isolate->collections.full - code->live_after <= 1;
}

static uint64_t shared_of(const struct v8_isolate *isolate, uint64_t closure)
{
	/* The Map is not checked: what the collector leaves behind of a closure still tells. */
	return v8_field(&isolate->heap, closure, isolate->heap.layout->function_shared);
}

static const struct v8_function *function_of(struct v8_isolate *isolate, uint64_t closure)
{
	return v8_function_of(&isolate->functions, shared_of(isolate, closure));
}

/* Whether the one collection since the sample ended a period that was long beside our delay. */
static bool collects_seldom(const struct v8_isolate *isolate)
{
	const struct v8_period *last = &isolate->previous;

	return last->number && last->from <= isolate->time &&
	       isolate->collections.full - last->collections <= 1 &&
	       (isolate->looked_at - last->until) * SELDOM < last->until - last->from;
}

/* Where scripts come and go with each collection, one that is newer than the sample may have put
 * both its closure and its code just where those of a dead one were. */
static bool is_witness(struct v8_isolate *isolate, uint64_t closure,
		       const struct v8_function *function, bool has_rival)
{
	return function &&
	       (function->script->known_since <= isolate->time ||
		(!has_rival && collects_seldom(isolate))) &&
	       function_of(isolate, closure) == function;
}

/* A thread that runs several isolates in turn starts anew with each. */
static bool is_ours(struct v8_isolate *isolate, const struct v8_code *code)
{
	uint64_t owner = v8_owner(&isolate->heap, code->object);

	if (!isolate->owner)
		isolate->owner = owner;
	isolate->has_other_owner |= owner && owner != isolate->owner;
	return !isolate->has_other_owner;
}

/* Notes in `map` what was found just after `time`, and gives the entry for it, or NULL. */
static struct v8_code *note_found(struct v8_isolate *isolate, struct map *map,
				  const struct v8_code *found, uint64_t time)
{
	struct v8_code *code = map_pointer(map, found->start);

	if (!code || !v8_same_code(code, found) ||
	    /* Without a function, nothing would tell it from a successor. */
	    (!code->function && code->live_in != isolate->period.number)) {
		code = is_ours(isolate, found) ? v8_load_code(&isolate->functions, found) : NULL;
		if (!code || !v8_allocated(&isolate->heap, map_set_pointer(map, code->start, code)))
			return NULL;
		code->from = now(isolate);
	}
	code->shared = found->shared;
	code->until = MAX(time, code->from);
	if (nothing_has_moved(isolate)) {
		code->from = MIN(code->from, isolate->time);
		code->live_in = isolate->period.number;
		code->live_after = isolate->period.collections;
		if (code->function)
			code->function->script->known_since =
				MIN(code->function->script->known_since, isolate->time);
	}
	return code;
}

static struct v8_code *find_bytecode(struct v8_isolate *isolate, uint64_t bytecode,
				     uint64_t closure)
{
	struct v8_code *known = map_pointer(&isolate->bytecodes, bytecode), *code = NULL, found;
	uint64_t time = now(isolate);

	if (known && is_known_to_hold(isolate, known))
		return known;
	if ((known && v8_identify_bytecode(&isolate->functions, known->shared, bytecode, &found)) ||
	    v8_identify_bytecode(&isolate->functions, shared_of(isolate, closure), bytecode,
				 &found))
		code = note_found(isolate, &isolate->bytecodes, &found, time);
	if (code && (is_known_to_hold(isolate, code) ||
		     is_witness(isolate, closure, code->function, known && known != code)))
		return code;
	if (known && !code &&
	    v8_type(&isolate->heap, bytecode) != isolate->heap.layout->bytecode_type &&
	    had_no_successor(isolate, known))
		return known;
	if (known && isolate->is_gone && holds_to_the_end(isolate, known, closure))
		return known;
	return known && is_witness(isolate, closure, known->function, true) ? known : NULL;
}

const struct v8_code *v8_isolate_bytecode(struct v8_isolate *isolate, uint64_t bytecode,
					  uint64_t closure, bool must_agree)
{
	struct v8_code *code =
		v8_is_object(bytecode) ? find_bytecode(isolate, bytecode, closure) : NULL;

	if (!code || (must_agree && closure != code->closure &&
		      function_of(isolate, closure) != code->function))
		return NULL;
	code->closure = closure;
	return code;
}

/* What holds the address now. */
static struct v8_code *read_code(struct v8_isolate *isolate, const struct v8_code *known,
				 uint64_t address, bool *is_empty)
{
	const struct map_entry *lack = map_find(&isolate->codeless, address);
	uint64_t time = now(isolate);
	struct v8_code found;

	if (lack && lack->value == isolate->period.number)
		return NULL;
	if (!(known && v8_identify_code(&isolate->functions, known->start, &found) &&
	      address - found.start < found.size) &&
	    !v8_find_code(&isolate->functions, address, &found)) {
		*is_empty = true;
		if (nothing_has_moved(isolate))
			v8_allocated(&isolate->heap,
				     map_set(&isolate->codeless, address, isolate->period.number));
		return NULL;
	}
	return note_found(isolate, &isolate->codes, &found, time);
}

static struct v8_answer certain(struct v8_isolate *isolate, struct v8_code *code, uint64_t closure)
{
	if (closure && code->kind == V8_BARE && !code->learnt)
		code->learnt = v8_isolate_closure(isolate, closure);
	if (closure)
		code->closure = closure;
	return (struct v8_answer){ code };
}

struct v8_answer v8_isolate_code(struct v8_isolate *isolate, uint64_t address, uint64_t closure)
{
	struct v8_code *known = map_pointer(&isolate->addresses, address);

	if (known && is_known_to_hold(isolate, known))
		return certain(isolate, known, closure);
	bool is_empty = false;
	struct v8_code *code = read_code(isolate, known, address, &is_empty);

	if (code && is_known_to_hold(isolate, code)) {
		v8_allocated(&isolate->heap, map_set_pointer(&isolate->addresses, address, code));
		return certain(isolate, code, closure);
	}
	/* An instruction that no sample has met before may still lie in code that we know. */
	for (const struct map_entry *entry = NULL;
	     !known && isolate->is_gone && (entry = map_next(&isolate->codes, entry));) {
		struct v8_code *other = entry->pointer;

		if (address - other->start < other->size &&
		    other->live_in == isolate->period.number)
			known = other;
	}
	if (known && isolate->is_gone && holds_to_the_end(isolate, known, closure))
		return certain(isolate, known, closure);
	if (known && is_empty && had_no_successor(isolate, known))
		return certain(isolate, known, closure);
	if (code && is_witness(isolate, closure, code->function, known && known != code))
		return (struct v8_answer){ .function = code->function };
	if (known && is_witness(isolate, closure, known->function, true))
		return (struct v8_answer){ .function = known->function };
	return (struct v8_answer){ 0 };
}

const struct v8_function *v8_isolate_closure(struct v8_isolate *isolate, uint64_t closure)
{
	const struct v8_function *function = function_of(isolate, closure);
	bool is_old = function && v8_is_old(&isolate->heap, closure);

	if (!function || !nothing_has_moved(isolate))
		return NULL;
	return is_old || isolate->still_since <= isolate->time ? function : NULL;
}

enum v8_closure_kind v8_isolate_closure_kind(struct v8_isolate *isolate, uint64_t closure)
{
	struct v8_heap *heap = &isolate->heap;
	uint64_t shared = shared_of(isolate, closure);

	if (v8_type(heap, shared) != heap->layout->shared_type)
		return V8_CLOSURE_UNKNOWN;
	uint64_t scope = v8_field(heap, shared, heap->layout->shared_scope);

	return v8_type(heap, scope) == heap->layout->scope_type ? V8_CLOSURE_OF_SCRIPT
								: V8_CLOSURE_BUILTIN;
}
