/* One step from a frame of generated code to its caller. Each kind of frame proposes callers, the
 * likeliest first, and each is held against what the code there is known to be doing. */
#include "runtime/hotspot/frames.h"
#include "runtime/hotspot/methods.h"
#include "runtime/hotspot/x86_64.h"

#define WORD ((uint64_t)HOTSPOT_WORD)
/* How much code may push beyond its frame: a few registers, or all of them around a call. */
#define MOST_PUSHED (32 * WORD)
#define MOST_SAVED (320 * WORD)
#define LARGEST_STUB_FRAME (4 * KIB)
#define LARGEST_ARGUMENTS (4 * KIB)

/* The search for one frame's caller. */
struct caller_search {
	struct hotspot *vm;
	const struct stack_copy *stack;
	const struct registers *registers;
	struct java_frame frame;
	struct frame_place caller; /* the latest that was proposed */
};

static uint64_t register_or_zero(const struct registers *registers, unsigned number)
{
	uint64_t value = 0;

	register_get(registers, number, &value);
	return value;
}

static enum caller_verdict propose(struct caller_search *search, uint64_t ip, uint64_t sp,
				   uint64_t fp)
{
	search->caller = (struct frame_place){ ip, sp, fp, true };
	return judge_caller(search->vm, search->stack, &search->caller, search->frame.site.name);
}

/* The return address is in `slot`, and the caller's frame pointer below it or in its register. */
static enum caller_verdict propose_slot(struct caller_search *search, uint64_t slot, bool saved_fp)
{
	uint64_t ip, fp = search->frame.place.fp;

	search->caller.ip = 0;
	if (!stack_read(search->stack, slot, &ip) ||
	    (saved_fp && !stack_read(search->stack, slot - WORD, &fp)))
		return CALLER_PAST_COPY;
	return propose(search, ip, slot + WORD, fp);
}

static enum caller_verdict propose_record(struct caller_search *search)
{
	return propose_slot(search, search->frame.place.fp + WORD, true);
}

static bool has_record_nearby(const struct frame_place *place)
{
	return place->fp % WORD == 0 && place->fp - place->sp < LARGEST_STUB_FRAME;
}

/* The register's value if it can be the stack pointer that the caller had before its arguments
 * were moved, else `least`. */
static uint64_t caller_sp_from(const struct caller_search *search, unsigned number, uint64_t least)
{
	uint64_t sp = register_or_zero(search->registers, number);

	return sp % WORD == 0 && sp - least < LARGEST_ARGUMENTS ? sp : least;
}

static enum stack_end end_for(enum caller_verdict verdict)
{
	if (verdict == CALLER_PAST_COPY)
		return STACK_END_COPY_EXHAUSTED;
	return verdict == CALLER_IMPOSSIBLE ? STACK_END_BAD_FRAME : STEPPED;
}

/* A method that was first read after its sample, and that its caller does not call, may have taken
 * the place of the one that ran. */
static void doubt_name(struct caller_search *search, enum caller_verdict verdict)
{
	const struct observation *observation = search->frame.observation;

	if ((verdict == CALLER_OF_ANOTHER || verdict == CALLER_IMPOSSIBLE) && observation &&
	    !observation_is_certain(search->vm, observation))
		search->frame.site.frames = 0;
}

static enum stack_end step_entry(struct caller_search *search)
{
	search->frame.site.frames = vm_number_stub(search->vm, "call_stub");
	propose_record(search);
	return search->caller.ip ? STEPPED : STACK_END_COPY_EXHAUSTED;
}

/* The frame pointer is already the caller's, so the method that returns is no longer known. */
static bool step_returning(struct caller_search *search)
{
	const struct frame_place *place = &search->frame.place;
	const struct site running = search->frame.site;
	unsigned ip_register, sp_register;
	uint64_t ip = 0;

	if (!x86_64_is_returning(search->vm, place->ip, &ip_register, &sp_register))
		return false;
	if (ip_register == NO_REGISTER)
		stack_read(search->stack, place->sp, &ip);
	else
		ip = register_or_zero(search->registers, ip_register);
	search->frame.site = (struct site){ .frames = search->frame.blob->frames };
	if (propose(search, ip, caller_sp_from(search, sp_register, place->sp), place->fp) >=
	    CALLER_POSSIBLE)
		return true;
	search->frame.site = running;
	return false;
}

static enum stack_end step_interpreted(struct caller_search *search)
{
	const struct frame_place *place = &search->frame.place;
	uint64_t ip, fp, least = place->fp + 2 * WORD;
	uint64_t sp = register_or_zero(search->registers, REGISTER_BYTECODE);

	if (!stack_read(search->stack, place->fp, &fp) ||
	    !stack_read(search->stack, place->fp + WORD, &ip) ||
	    (place->fp > place->sp && !stack_read(search->stack, place->fp - SLOT_CALLER_SP, &sp)))
		return STACK_END_COPY_EXHAUSTED;
	/* A frame that a virtual thread has brought back to the stack may keep a stale one. */
	enum caller_verdict verdict = propose(search, ip, sp - least < MIB ? sp : least, fp);

	doubt_name(search, verdict);
	/* A frame whose class has gone since cannot be named, but the chain of records holds. */
	if (verdict == CALLER_IMPOSSIBLE &&
	    java_frame_at(search->vm, search->stack, &search->caller, NULL).kind ==
		    JAVA_FRAME_INTERPRETED)
		return STEPPED;
	return end_for(verdict);
}

static enum caller_verdict propose_by_size(struct caller_search *search)
{
	const struct java_frame *frame = &search->frame;

	assert(frame->blob);
	uint64_t sp = frame->place.sp, slot = sp + frame->blob->frame_size - WORD;

	switch (frame->place.is_return
			? EXTENT_WHOLE
			: x86_64_frame_extent(search->vm, frame->blob, frame->place.ip)) {
	case EXTENT_RETURN_ADDRESS:
		return propose_slot(search, sp, false);
	case EXTENT_RECORD:
		return propose_slot(search, sp + WORD, true);
	case EXTENT_BEFORE_SAVING:
		return propose_slot(search, slot, false);
	default:
		return propose_slot(search, slot, true);
	}
}

/* Slots hold the leftovers of earlier calls, so only a caller of this very method will do. */
static bool find_displaced_caller(struct caller_search *search)
{
	const struct frame_place *place = &search->frame.place;
	uint64_t slot = place->sp + search->frame.blob->frame_size - WORD;

	if (!place->is_return && (propose_slot(search, place->sp, false) == CALLER_MATCHES ||
				  propose_slot(search, place->sp + WORD, true) == CALLER_MATCHES))
		return true;
	for (uint64_t pushed = 0; pushed <= (place->is_return ? MOST_SAVED : MOST_PUSHED);
	     pushed += WORD) {
		if (propose_slot(search, slot + pushed, true) == CALLER_MATCHES)
			return true;
	}
	return false;
}

static enum stack_end step_compiled(struct caller_search *search)
{
	enum caller_verdict verdict = propose_by_size(search);
	const struct frame_place by_size = search->caller;

	if (verdict >= CALLER_POSSIBLE || verdict == CALLER_PAST_COPY)
		return end_for(verdict);
	if (verdict == CALLER_IMPOSSIBLE && find_displaced_caller(search))
		return STEPPED;
	doubt_name(search, verdict);
	search->caller = by_size;
	return end_for(verdict);
}

/* Whether the frame pointer was left by an interpreted frame further out. */
static bool record_is_interpreted(const struct caller_search *search)
{
	const struct frame_place *place = &search->frame.place;
	uint64_t pointer;

	return place->fp - place->sp >= slot_of_bytecode(search->vm) &&
	       stack_read(search->stack, place->fp - SLOT_METHOD, &pointer) &&
	       method_at(search->vm, pointer);
}

/* On the way into an interpreted method, the return address is on top of the stack or in rax, and
 * the caller's stack pointer in r13. */
static bool step_transition(struct caller_search *search)
{
	const struct frame_place *place = &search->frame.place;
	uint64_t candidates[] = { 0, register_or_zero(search->registers, REGISTER_RESULT) };

	stack_read(search->stack, place->sp, &candidates[0]);
	for (size_t i = 0; i < ARRAY_SIZE(candidates); i++) {
		if (propose(search, candidates[i],
			    caller_sp_from(search, REGISTER_BYTECODE, place->sp),
			    place->fp) < CALLER_POSSIBLE)
			continue;
		/* An adapter may not have set r13 yet. What is too low, the next step mends. */
		if (search->frame.blob->kind == BLOB_ADAPTER)
			search->caller.sp = place->sp + (i ? 0 : WORD);
		return true;
	}
	return false;
}

/* The interpreter's entry has the method in rbx, which counts if the caller bears it out. */
static void name_entered_method(struct caller_search *search)
{
	struct java_method *method =
		method_at(search->vm, register_or_zero(search->registers, REGISTER_METHOD));

	if (method && judge_caller(search->vm, search->stack, &search->caller, method->name) ==
			      CALLER_MATCHES) {
		search->frame.site = site_in_bytecode(search->vm, method, BCI_ENTRY);
		search->frame.observation = &method->observation;
	}
}

static bool step_interrupted_stub(struct caller_search *search)
{
	const struct java_frame *frame = &search->frame;

	if (frame->blob->kind != BLOB_ADAPTER && frame->blob->kind != BLOB_INTERPRETER)
		return propose_slot(search, frame->place.sp, false) >= CALLER_POSSIBLE;
	if (!step_transition(search))
		return false;
	if (frame->blob->kind == BLOB_INTERPRETER)
		name_entered_method(search);
	return true;
}

/* A method's entry barrier pushes -1 before its frame record. */
static bool propose_record_below_cookie(struct caller_search *search)
{
	uint64_t record = search->frame.place.fp, fp, cookie, ip;

	return stack_read(search->stack, record, &fp) &&
	       stack_read(search->stack, record + WORD, &cookie) && cookie == UINT64_MAX &&
	       stack_read(search->stack, record + 2 * WORD, &ip) &&
	       propose(search, ip, record + 3 * WORD, fp) >= CALLER_POSSIBLE;
}

static bool is_native_caller(const struct caller_search *search)
{
	return !code_cache_holds(search->vm, search->caller.ip) &&
	       x86_64_follows_call(search->vm, search->caller.ip);
}

/* Stubs are written by hand. They have a stated size, a frame record, a few pushes, or nothing. */
static enum stack_end step_stub(struct caller_search *search)
{
	const struct frame_place *place = &search->frame.place;
	const struct code_blob *blob = search->frame.blob;
	bool is_sized =
		blob->frame_size &&
		(place->is_return || (blob->frame_complete && place->ip >= blob->frame_complete));
	bool has_record = has_record_nearby(place) && !record_is_interpreted(search);

	search->frame.site.name = 0;
	if (is_sized &&
	    propose_slot(search, place->sp + blob->frame_size - WORD, true) >= CALLER_POSSIBLE)
		return STEPPED;
	/* An adapter that calls the JVM has its stack pointer in r13 meanwhile. */
	if (blob->kind == BLOB_ADAPTER && place->is_return &&
	    propose_slot(search, caller_sp_from(search, REGISTER_BYTECODE, place->sp), false) >=
		    CALLER_POSSIBLE)
		return STEPPED;
	if (!place->is_return && step_interrupted_stub(search))
		return STEPPED;
	if (has_record &&
	    (propose_record_below_cookie(search) || propose_record(search) >= CALLER_POSSIBLE))
		return STEPPED;
	/* The JVM calls stubs too, and so does a foreign function that calls back. */
	bool called_by_native = has_record && is_native_caller(search);
	const struct frame_place native = search->caller;

	if (called_by_native && !place->is_return &&
	    propose_slot(search, place->sp, false) == CALLER_IMPOSSIBLE && is_native_caller(search))
		return STEPPED;
	uint64_t reach = has_record ? MIN(place->fp - place->sp, MOST_PUSHED) : MOST_PUSHED;

	for (uint64_t pushed = 0; pushed < reach && !(called_by_native && place->is_return);
	     pushed += WORD) {
		if (propose_slot(search, place->sp + pushed, false) >= CALLER_POSSIBLE)
			return STEPPED;
	}
	search->caller = native;
	if (called_by_native)
		return STEPPED;
	return place->sp + MAX(blob->frame_size, MOST_PUSHED) > stack_copy_end(search->stack)
		       ? STACK_END_COPY_EXHAUSTED
		       : STACK_END_BAD_FRAME;
}

static enum stack_end step(struct caller_search *search)
{
	const struct java_frame *frame = &search->frame;

	if (frame->kind != JAVA_FRAME_STUB && !frame->place.is_return && frame->blob &&
	    frame->blob->kind == BLOB_INTERPRETER && step_returning(search))
		return STEPPED;
	switch (frame->kind) {
	case JAVA_FRAME_ENTRY:
		return step_entry(search);
	case JAVA_FRAME_INTERPRETED:
		return step_interpreted(search);
	case JAVA_FRAME_COMPILED:
		return step_compiled(search);
	case JAVA_FRAME_STUB:
		return step_stub(search);
	case JAVA_FRAME_PAST_COPY:
		return STACK_END_COPY_EXHAUSTED;
	default:
		return STACK_END_BAD_FRAME;
	}
}

bool hotspot_step(void *context, const struct stack_copy *stack, struct frame_state *state,
		  uint32_t *number, enum stack_end *end)
{
	struct hotspot *vm = context;
	struct registers *registers = &state->registers;
	const struct frame_place place = { registers->ip, register_or_zero(registers, REGISTER_SP),
					   register_or_zero(registers, REGISTER_FP),
					   state->is_return };
	struct caller_search search = { vm, stack, registers,
					java_frame_at(vm, stack, &place, registers) };
	const struct java_frame *frame = &search.frame;

	if (frame->kind == JAVA_FRAME_NATIVE)
		return false;
	if (!vm->thread)
		vm->thread = register_or_zero(registers, REGISTER_THREAD);
	*end = step(&search);
	if (*end == STEPPED && search.caller.sp < place.sp + (place.is_return ? WORD : 0))
		*end = STACK_END_BAD_FRAME;
	bool is_doubtful = frame->observation && observation_is_doubtful(vm, frame->observation);

	*number = frame->site.frames && !is_doubtful ? frame->site.frames : FRAMES_UNNAMED;
	if (*end != STEPPED)
		return true;
	registers->known = 0;
	register_set(registers, REGISTER_FP, search.caller.fp);
	step_to(&machine_x86_64, state, search.caller.ip, search.caller.sp);
	return true;
}
