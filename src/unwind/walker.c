#include "unwind/walker.h"

#include "unwind/step.h"

enum {
	PROBE_TRAMPOLINE_ALIGNMENT = 4096,
	/* A direct call that led to an address aims no further before it. */
	LARGEST_STUB = 16 * 1024,
	STEPS_TO_CONFIRM = 3,
	CALL_ALIGNMENT = 16, /* of the stack pointer */
};

struct position {
	struct frame_state state;
	struct code_info info;
};

static uint64_t stack_pointer(const struct walker *walker, const struct position *position)
{
	return position->state.registers.values[walker->machine->stack_pointer];
}

static bool look_up(const struct walker *walker, struct position *position, uint64_t ip)
{
	position->info = walker->code.find(walker->code.context, ip, position->state.is_return);
	if (position->info.kind == CODE_NONE)
		return false;
	position->state.registers.ip = ip;
	position->state.registers.values[walker->machine->instruction_pointer] = ip;
	return true;
}

/* Finds the code that a step has led to, through a signature or a return probe. */
static bool arrive(const struct walker *walker, struct position *position)
{
	uint64_t ip = position->state.registers.ip, original;
	const uint8_t *bits = walker->machine->address_bits;
	bool found = look_up(walker, position, ip);

	for (; !found && bits && *bits; bits++) {
		if (ip >> *bits) {
			ip &= (UINT64_C(1) << *bits) - 1;
			found = look_up(walker, position, ip);
		}
	}
	if (position->info.rule || !walker->history ||
	    position->state.registers.ip % PROBE_TRAMPOLINE_ALIGNMENT ||
	    !stack_history_probed_return(walker->history, stack_pointer(walker, position),
					 &original))
		return found;
	return look_up(walker, position, original);
}

static struct call_site call_before(const struct walker *walker, const struct position *position)
{
	return walker->code.call_before(walker->code.context, position->state.registers.ip);
}

/* Whether the tables lead on from `position` as they do from a true frame. */
static bool is_confirmed(const struct walker *walker, struct position position)
{
	for (unsigned steps = 0; steps < STEPS_TO_CONFIRM && position.info.rule; steps++) {
		const struct frame_rule *rule = position.info.rule;

		if (rule->is_signal_frame)
			return true;
		struct call_site call = call_before(walker, &position);

		if (!call.is_direct && !call.is_indirect)
			return false;
		enum stack_end end =
			step_by_rule(walker->machine, &walker->stack, rule, &position.state);

		if (end != STEPPED)
			return end == STACK_END_ROOT || end == STACK_END_COPY_EXHAUSTED;
		if (!arrive(walker, &position))
			return false;
	}
	return true;
}

/* Whether the function at `stub` may have been called from where `caller` stands. */
static bool may_have_called(const struct walker *walker, const struct position *caller,
			    uint64_t stub)
{
	if (caller->info.rule->is_signal_frame)
		return true;
	struct call_site call = call_before(walker, caller);
	uint64_t target = caller->state.registers.ip + (uint64_t)(int64_t)call.distance;

	return call.is_indirect || (call.is_direct && stub - target < LARGEST_STUB);
}

/* With `rival`, the frame pointer offers a caller too, so a stale address must be ruled out. */
static bool try_caller(const struct walker *walker, struct position *position, uint64_t ip,
		       uint64_t sp, const struct position *rival)
{
	struct position caller = *position;

	step_to(walker->machine, &caller.state, ip, sp);
	caller.state.sp_is_bound = walker->machine->link_register != NO_REGISTER;
	if (!arrive(walker, &caller) || !caller.info.rule)
		return false;
	if (rival && (caller.state.registers.ip == rival->state.registers.ip ||
		      sp > stack_pointer(walker, rival) ||
		      !may_have_called(walker, &caller, position->state.registers.ip)))
		return false;
	if (!is_confirmed(walker, caller))
		return false;
	*position = caller;
	return true;
}

/* Code with neither tables nor a frame record: a leaf in assembly, or a JIT's trampoline that only
 * aligns the stack and calls. Its return address is in the link register or at the very top. Deeper
 * slots are never searched, since they hold the leftovers of earlier calls. */
static bool step_over_stub(const struct walker *walker, struct position *position,
			   const struct position *rival)
{
	const struct machine *machine = walker->machine;
	uint64_t sp = stack_pointer(walker, position), word = machine->word_size, ip;

	if (machine->link_register != NO_REGISTER)
		return register_get(&position->state.registers, machine->link_register, &ip) &&
		       try_caller(walker, position, ip, sp, rival);
	for (uint64_t slot = position->state.is_return ? sp + word : sp; slot - sp < CALL_ALIGNMENT;
	     slot += word) {
		if (stack_read(&walker->stack, slot, &ip) &&
		    try_caller(walker, position, ip, slot + word, rival))
			return true;
	}
	return false;
}

/* The ABIs mark the outermost frame by a frame pointer of zero. Code that does not keep frame
 * pointers may inherit that zero, so it counts only at an entry or at the end of a chain. */
static bool is_marked_outermost(const struct walker *walker, const struct position *position,
				bool came_by_record)
{
	uint64_t pointer;

	return register_get(&position->state.registers, walker->machine->frame_pointer, &pointer) &&
	       !pointer &&
	       (position->info.kind == CODE_AT_ENTRY ||
		(came_by_record &&
		 (position->info.kind == CODE_IN_FILE || position->info.kind == CODE_PLANTED)));
}

/* Where no caller can be found, this tells a root that has no tables to say so from a dead end. */
static bool is_unmarked_root(const struct walker *walker, const struct position *position,
			     bool came_by_record)
{
	return position->info.kind == CODE_BEFORE_END ||
	       (position->info.kind == CODE_PLANTED && !came_by_record &&
		stack_pointer(walker, position) % CALL_ALIGNMENT == 0);
}

static enum stack_end step_without_rule(const struct walker *walker, struct position *position,
					bool *by_record)
{
	bool came_by_record = *by_record;
	struct position rival = *position;

	if (position->info.kind == CODE_AT_ENTRY && is_marked_outermost(walker, position, false))
		return STACK_END_ROOT;
	enum stack_end end = step_by_frame_pointer(walker->machine, &walker->stack, &rival.state);

	if (end == STEPPED && !arrive(walker, &rival))
		end = STACK_END_NO_RULE;
	/* Within a chain of frames without tables, the chain is believed. */
	bool in_chain = end == STEPPED && !rival.info.rule;

	*by_record = false;
	if (!in_chain && step_over_stub(walker, position, end == STEPPED ? &rival : NULL))
		return STEPPED;
	if (end != STEPPED)
		return is_marked_outermost(walker, position, came_by_record) ||
				       is_unmarked_root(walker, position, came_by_record)
			       ? STACK_END_ROOT
			       : end;
	*by_record = true;
	*position = rival;
	return STEPPED;
}

static bool step_by_runtime(const struct walker *walker, struct position *position,
			    struct frame *frame, enum stack_end *end)
{
	const struct runtime_stepper *runtime = &walker->runtime;

	if (!runtime->step || position->info.rule || position->info.kind != CODE_GENERATED ||
	    !runtime->step(runtime->context, &walker->stack, &position->state, &frame->number, end))
		return false;
	if (*end == STEPPED && !arrive(walker, position))
		*end = STACK_END_NO_MAPPING;
	return true;
}

static enum stack_end step(const struct walker *walker, struct position *position, bool *by_record)
{
	if (!position->info.rule)
		return step_without_rule(walker, position, by_record);
	enum stack_end end = step_by_rule(walker->machine, &walker->stack, position->info.rule,
					  &position->state);

	*by_record = false;
	if (end != STEPPED)
		return end;
	/* A signal may interrupt code that is nowhere, as after a call through a bad pointer. */
	if (arrive(walker, position) || !position->state.is_return)
		return STEPPED;
	return position->state.registers.ip ? STACK_END_NO_MAPPING : STACK_END_ROOT;
}

static uint32_t fingerprint(const struct machine *machine, const struct registers *registers)
{
	uint64_t known = registers->known & machine->preserved, digest = known;

	for (; known; known &= known - 1)
		digest = (digest << 23 | digest >> 41) * 5 ^
			 registers->values[__builtin_ctzll(known)];
	return (uint32_t)hash_number(digest);
}

static struct frame describe(const struct walker *walker, const struct position *position)
{
	const struct frame_state *state = &position->state;
	const struct frame_rule *rule = position->info.rule;
	uint64_t fp = 0;

	register_get(&state->registers, walker->machine->frame_pointer, &fp);
	return (struct frame){
		.ip = state->registers.ip,
		.sp = stack_pointer(walker, position),
		.fp = fp,
		.fingerprint =
			walker->history ? fingerprint(walker->machine, &state->registers) : 0,
		/* A handler returns to the start of its trampoline, which follows no call. */
		.is_return = state->is_return && !(rule && rule->is_signal_frame),
	};
}

bool walker_run(const struct walker *walker, const struct registers *registers,
		struct frame_list *frames, enum stack_end *end)
{
	struct position position = { .state.registers = *registers };
	bool by_record = false;

	frames->count = 0;
	look_up(walker, &position, registers->ip);
	do {
		if (frames->count == walker->max_depth) {
			*end = STACK_END_DEPTH_LIMIT;
			break;
		}
		if (!vector_push(frames, describe(walker, &position)))
			return false;
		if (step_by_runtime(walker, &position, vector_last(frames), end))
			by_record = false;
		else
			*end = step(walker, &position, &by_record);
	} while (*end == STEPPED);
	return true;
}

bool walker_find_linked_caller(const struct walker *walker, uint64_t ip, uint64_t link,
			       uint64_t *caller)
{
	const struct frame_rule *rule = walker->code.find(walker->code.context, ip, false).rule;
	struct position position = { .state = { .registers.ip = link, .is_return = true } };

	if (!rule || rule->is_outermost || rule->return_register != walker->machine->link_register)
		return false;
	for (unsigned i = 0; i < rule->count; i++)
		if (rule->registers[i].target == rule->return_register)
			return false;
	if (!arrive(walker, &position))
		return false;
	*caller = position.state.registers.ip;
	return true;
}
