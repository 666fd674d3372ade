#include "analysis/live/runtimes/python/interleave.h"

#include "runtime/python/snapshot.h"

#define LOOP_NAME "_PyEval_EvalFrameDefault"
#define NOWHERE SIZE_MAX

void interleaver_deinit(struct interleaver *interleaver)
{
	vector_deinit(&interleaver->frames);
	map_deinit(&interleaver->loop_callers);
	vector_deinit(&interleaver->loops);
	vector_deinit(&interleaver->merged);
}

static struct location location_at(const struct runtime_stack *stack, size_t index)
{
	struct stack_address at = stack->addresses.items[index];

	at.address -= at.is_return;
	at.is_return = false;
	return address_location(stack->resolved, &at);
}

static bool is_named(struct location location, const char *prefix, bool *has_name)
{
	struct symbol symbol;

	*has_name = location_symbol(location, &symbol) && symbol.name;
	return *has_name && !strncmp(symbol.name, prefix, strlen(prefix));
}

/* The compiler moves the loop's rare paths apart, where a stripped file has no name for them. They
 * are known by their caller. */
struct error *interleaver_find_loops(struct interleaver *interleaver,
				     const struct runtime_image *image,
				     const struct runtime_stack *stack)
{
	uint64_t caller = 0;

	interleaver->loops.count = 0;
	for (size_t index = stack->addresses.count; index--;) {
		struct location location = location_at(stack, index);
		bool is_ours = location.object == image->object, has_name = true;
		bool is_loop = is_ours && is_named(location, LOOP_NAME, &has_name);

		if (is_loop && caller)
			TRY_ALLOC(map_insert(&interleaver->loop_callers, caller));
		if (is_loop || (!has_name && map_find(&interleaver->loop_callers, caller)))
			TRY_ALLOC(vector_push(&interleaver->loops, index));
		caller =
			is_ours ? map_pair(object_id(image->object), (uint32_t)location.offset) : 0;
	}
	return NULL;
}

/* `loops` is root first. Gives the nth from the leaf. */
static size_t nth_loop(const struct interleaver *interleaver, size_t nth)
{
	size_t count = interleaver->loops.count;

	return nth < count ? interleaver->loops.items[count - 1 - nth] : NOWHERE;
}

/* The native frame that holds `address`, from `first` on. */
static size_t frame_holding(const struct unwound_stack *unwound, size_t first, uint64_t address)
{
	for (size_t index = first; index + 1 < unwound->count; index++)
		if (unwound->frames[index].sp <= address && address < unwound->frames[index + 1].sp)
			return index;
	return NOWHERE;
}

/* CPython's perf trampolines are generated code that calls the loop, under the function's name. */
static bool is_trampoline(const struct interleaver *interleaver, const struct runtime_stack *stack,
			  size_t index, struct location location)
{
	bool has_name;

	if (!location.object || object_kind(location.object) != OBJECT_JIT)
		return false;
	if (is_named(location, "py::", &has_name))
		return true;
	for (size_t nth = 0; !has_name && nth < interleaver->loops.count; nth++)
		if (nth_loop(interleaver, nth) + 1 == index)
			return true;
	return !has_name && !index && stack->addresses.count > 1;
}

/* Takes native frames up to `end`. */
static void take_native(struct interleaver *interleaver, const struct runtime_image *image,
			const struct runtime_stack *stack, size_t *taken, size_t end, bool is_below)
{
	for (; *taken < end; ++*taken) {
		struct stack_address at = stack->addresses.items[*taken];
		struct location location = location_at(stack, *taken);

		at.is_interpreter |= is_below && location.object == image->object;
		if (!is_trampoline(interleaver, stack, *taken, location))
			interleaver->merged.items[interleaver->merged.count++] = at;
	}
}

struct error *interleaver_merge(struct interleaver *interleaver, const struct runtime_image *image,
				struct runtime_stack *stack)
{
	const struct python_named_frame *frames = interleaver->frames.items;
	size_t count = interleaver->frames.count, depth = stack->addresses.count;
	bool is_whole = stack->end == STACK_END_ROOT || stack->end == STACK_END_COMPLETED;
	bool has_frames = stack->unwound && stack->unwound->count == depth;
	size_t calls = 0, taken = 0;

	for (size_t index = 0; index < count; index++)
		calls += frames[index].entry || index + 1 == count;
	/* The innermost call may be just before its first frame, or just past its last. */
	size_t nth = is_whole && interleaver->loops.count == calls + 1;

	interleaver->merged.count = 0;
	TRY_ALLOC(vector_reserve(&interleaver->merged, depth + count));
	for (size_t first = 0, last = 0; first < count; first = ++last, nth++) {
		while (last + 1 < count && !frames[last].entry)
			last++;
		size_t loop = has_frames && frames[last].entry > PYTHON_ENTRY_SOMEWHERE
				      ? frame_holding(stack->unwound, taken, frames[last].entry)
				      : NOWHERE;

		if (loop == NOWHERE)
			loop = nth_loop(interleaver, nth);
		/* What a cut stack has lost lies beyond its end. */
		if (loop != NOWHERE || !is_whole || !taken)
			take_native(interleaver, image, stack, &taken,
				    loop == NOWHERE ? depth : loop + 1, true);
		for (size_t index = first; index <= last; index++)
			if (frames[index].address)
				interleaver->merged.items[interleaver->merged.count++] =
					(struct stack_address){ frames[index].address };
	}
	take_native(interleaver, image, stack, &taken, depth, false);
	stack->addresses.count = 0;
	TRY_ALLOC(vector_append(&stack->addresses, interleaver->merged.items,
				interleaver->merged.count));
	return NULL;
}
