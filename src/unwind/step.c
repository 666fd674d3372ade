#include "unwind/step.h"

#include "unwind/expression.h"

/* An address this far above the copy is on another stack, or on none. */
#define LARGEST_FRAME (8 * MIB)

static bool is_just_past(const struct stack_copy *stack, uint64_t address)
{
	return address - stack->start < stack->size + LARGEST_FRAME;
}

static enum stack_end why_unreadable(const struct stack_copy *stack, uint64_t sp, uint64_t address)
{
	if (is_just_past(stack, address))
		return STACK_END_COPY_EXHAUSTED;
	return is_just_past(stack, sp) ? STACK_END_BAD_FRAME : STACK_END_OTHER_STACK;
}

void step_to(const struct machine *machine, struct frame_state *state, uint64_t ip, uint64_t sp)
{
	state->registers.ip = ip;
	state->is_return = true;
	state->sp_is_bound = false;
	register_set(&state->registers, machine->instruction_pointer, ip);
	register_set(&state->registers, machine->stack_pointer, sp);
	if (machine->link_register != NO_REGISTER)
		register_forget(&state->registers, machine->link_register);
}

/* What the recoveries of one rule share. */
struct unwind_step {
	const struct stack_copy *stack;
	const struct registers *callee;
	uint64_t sp;
	uint64_t cfa;
};

static enum stack_end evaluate(const struct unwind_step *step, const struct recovery *recovery,
			       const uint64_t *initial, uint64_t *value)
{
	enum evaluation evaluation =
		expression_evaluate(recovery, step->callee, step->stack, initial, value);

	if (evaluation == EVALUATION_PAST_COPY)
		return why_unreadable(step->stack, step->sp, *value);
	return evaluation == EVALUATED ? STEPPED : STACK_END_BAD_FRAME;
}

/* A function that saves the frame pointer also points it at the saved one, which places the CFA. */
static bool find_cfa_by_record(const struct machine *machine, const struct frame_rule *rule,
			       struct unwind_step *step)
{
	for (unsigned i = 0; i < rule->count; i++) {
		const struct recovery *saved = &rule->registers[i];

		if (saved->target != machine->frame_pointer || saved->kind != RECOVER_AT_OFFSET)
			continue;
		if (!register_get(step->callee, saved->target, &step->cfa))
			return false;
		step->cfa -= (uint64_t)(int64_t)saved->offset;
		return true;
	}
	return false;
}

static enum stack_end find_cfa(const struct machine *machine, const struct frame_rule *rule,
			       bool sp_is_bound, struct unwind_step *step)
{
	if (UNLIKELY(rule->cfa.kind == RECOVER_IS_EXPRESSION))
		return evaluate(step, &rule->cfa, NULL, &step->cfa);
	if (UNLIKELY(sp_is_bound) && rule->cfa.base == machine->stack_pointer &&
	    find_cfa_by_record(machine, rule, step))
		return STEPPED;
	if (!register_get(step->callee, rule->cfa.base, &step->cfa))
		return STACK_END_BAD_FRAME;
	step->cfa += (uint64_t)(int64_t)rule->cfa.offset;
	return STEPPED;
}

/* STACK_END_BAD_FRAME means only that this register is lost. */
static enum stack_end recover(const struct unwind_step *step, const struct recovery *recovery,
			      uint64_t *value)
{
	uint64_t address = step->cfa + (uint64_t)(int64_t)recovery->offset;
	enum stack_end end;

	switch (recovery->kind) {
	case RECOVER_AT_OFFSET:
		break;
	case RECOVER_AT_EXPRESSION:
		end = evaluate(step, recovery, &step->cfa, &address);
		if (end != STEPPED)
			return end;
		break;
	case RECOVER_IS_OFFSET:
		*value = address;
		return STEPPED;
	case RECOVER_IS_EXPRESSION:
		return evaluate(step, recovery, &step->cfa, value);
	case RECOVER_IN_REGISTER:
		return register_get(step->callee, recovery->base, value) ? STEPPED
									 : STACK_END_BAD_FRAME;
	default:
		return STACK_END_BAD_FRAME;
	}
	if (LIKELY(stack_read(step->stack, address, value)))
		return STEPPED;
	return why_unreadable(step->stack, step->sp, address);
}

/* Compilers do not say that an epilogue has popped a register: its slot just falls below the stack
 * pointer. In a realigned frame, the slot's address even follows the popped frame pointer. */
static bool was_popped(const struct machine *machine, const struct unwind_step *step,
		       const struct frame_rule *rule, const struct recovery *recovery)
{
	if (recovery->target == machine->instruction_pointer || rule->is_signal_frame)
		return false;
	if (recovery->kind == RECOVER_AT_OFFSET)
		return step->cfa + (uint64_t)(int64_t)recovery->offset < step->stack->start &&
		       step->sp == step->stack->start;
	uint64_t address;

	return recovery->kind == RECOVER_AT_EXPRESSION &&
	       evaluate(step, recovery, &step->cfa, &address) == STEPPED &&
	       (address < step->sp || address >= step->cfa);
}

/* The registers that a rule changes. */
struct recovered {
	uint64_t found;
	uint64_t lost;
	uint64_t values[FRAME_REGISTERS];
};

static enum stack_end recover_all(const struct machine *machine, const struct unwind_step *step,
				  const struct frame_rule *rule, bool is_return,
				  struct recovered *recovered)
{
	recovered->found = recovered->lost = 0;
	for (unsigned i = 0; i < rule->count; i++) {
		const struct recovery *recovery = &rule->registers[i];

		if (!is_return && was_popped(machine, step, rule, recovery))
			continue;
		enum stack_end end = recover(step, recovery, &recovered->values[recovery->target]);

		if (LIKELY(end == STEPPED))
			recovered->found |= UINT64_C(1) << recovery->target;
		else if (end == STACK_END_BAD_FRAME)
			recovered->lost |= UINT64_C(1) << recovery->target;
		else
			return end;
	}
	return STEPPED;
}

static bool find_return_address(const struct machine *machine, const struct unwind_step *step,
				unsigned number, const struct recovered *recovered, uint64_t *ip)
{
	if (recovered->found >> number & 1) {
		*ip = recovered->values[number];
		return true;
	}
	return !(recovered->lost >> number & 1) && number != machine->instruction_pointer &&
	       register_get(step->callee, number, ip);
}

enum stack_end step_by_rule(const struct machine *machine, const struct stack_copy *stack,
			    const struct frame_rule *rule, struct frame_state *state)
{
	struct registers *registers = &state->registers;
	struct unwind_step step = { stack, registers, registers->values[machine->stack_pointer] };
	struct recovered recovered;
	uint64_t ip;

	if (rule->is_outermost)
		return STACK_END_ROOT;
	if (rule->switches_stack)
		return STACK_END_OTHER_STACK;
	enum stack_end end = find_cfa(machine, rule, state->sp_is_bound, &step);

	if (end == STEPPED)
		end = recover_all(machine, &step, rule, state->is_return, &recovered);
	if (end != STEPPED)
		return end;
	if (!find_return_address(machine, &step, rule->return_register, &recovered, &ip))
		return STACK_END_BAD_FRAME;
	bool tells_sp = recovered.found >> machine->stack_pointer & 1;
	uint64_t sp = tells_sp ? recovered.values[machine->stack_pointer] : step.cfa;

	/* Only a rule that loads the stack pointer can lead down, to another stack. */
	if (!tells_sp && (sp < step.sp || (sp == step.sp && state->is_return)))
		return STACK_END_BAD_FRAME;
	for (uint64_t left = recovered.found; left; left &= left - 1) {
		unsigned number = (unsigned)__builtin_ctzll(left);

		registers->values[number] = recovered.values[number];
	}
	uint64_t known = (registers->known | recovered.found) & ~recovered.lost;

	registers->known = known;
	step_to(machine, state, ip, sp);
	if (rule->is_signal_frame) {
		registers->known |= known;
		state->is_return = false;
	}
	return STEPPED;
}

enum stack_end step_by_frame_pointer(const struct machine *machine, const struct stack_copy *stack,
				     struct frame_state *state)
{
	uint64_t sp = state->registers.values[machine->stack_pointer], word = machine->word_size;
	uint64_t record, previous, ip;

	if (!register_get(&state->registers, machine->frame_pointer, &record) || record % word ||
	    record - sp >= LARGEST_FRAME)
		return STACK_END_NO_RULE;
	if (!stack_read(stack, record, &previous) || !stack_read(stack, record + word, &ip))
		return why_unreadable(stack, sp, record);
	state->registers.known &= ~machine->preserved;
	register_set(&state->registers, machine->frame_pointer, previous);
	step_to(machine, state, ip, record + 2 * word);
	state->sp_is_bound = machine->link_register != NO_REGISTER;
	return STEPPED;
}
