#include "runtime/hotspot/frames.h"

#include "runtime/hotspot/methods.h"
#include "runtime/hotspot/x86_64.h"

/* A method has at most 65,535 locals, and as many operands. */
#define LARGEST_FRAME MIB
#define LARGEST_ENTRY_FRAME (4 * KIB)

static bool lies_within(const struct frame_place *place, uint64_t size)
{
	return place->fp % HOTSPOT_WORD == 0 && place->fp - place->sp < size;
}

/* A running frame has its bytecode pointer in a register, and stores it for each call. */
static bool find_bci(const struct java_method *method, uint64_t stored,
		     const struct registers *registers, int32_t *bci)
{
	uint64_t pointer;

	if (!registers || !register_get(registers, REGISTER_BYTECODE, &pointer) ||
	    pointer - method->code >= method->code_size)
		pointer = stored;
	*bci = method->code_size ? (int32_t)(pointer - method->code) : BCI_ENTRY;
	return !method->code_size || pointer - method->code < method->code_size;
}

static enum java_frame_kind identify_interpreted(struct hotspot *vm, const struct stack_copy *stack,
						 const struct registers *registers,
						 struct java_frame *frame)
{
	const struct frame_place *place = &frame->place;
	uint64_t pointer = 0, stored = 0;
	int32_t bci = BCI_ENTRY;

	if (!lies_within(place, LARGEST_FRAME))
		return JAVA_FRAME_INVALID;
	bool is_whole = place->fp - place->sp >= slot_of_bytecode(vm);

	if (!is_whole && !registers)
		return JAVA_FRAME_INVALID;
	if (place->fp - place->sp < SLOT_METHOD)
		register_get(registers, REGISTER_METHOD, &pointer);
	else if (!stack_read(stack, place->fp - SLOT_METHOD, &pointer) ||
		 (is_whole && !stack_read(stack, place->fp - slot_of_bytecode(vm), &stored)))
		return JAVA_FRAME_PAST_COPY;
	struct java_method *method = method_at(vm, pointer);

	if (method && (!is_whole || find_bci(method, stored, registers, &bci))) {
		frame->site = site_in_bytecode(vm, method, bci);
		frame->observation = &method->observation;
	}
	return JAVA_FRAME_INTERPRETED;
}

static enum java_frame_kind identify_compiled(struct hotspot *vm, const struct stack_copy *stack,
					      struct java_frame *frame)
{
	struct code_blob *blob = frame->blob;
	uint64_t ip = frame->place.ip;

	if (frame->place.is_return &&
	    (ip == blob->deopt_handlers[0] || ip == blob->deopt_handlers[1])) {
		if (!stack_read(stack, frame->place.sp + blob->original_pc, &ip))
			return JAVA_FRAME_PAST_COPY;
	}
	if (ip >= blob->code && ip < blob->end)
		frame->site = site_in_compiled(vm, blob, ip, frame->place.is_return);
	/* The adapters of method handles are methods in name, but only jump. */
	return blob->frame_size > HOTSPOT_WORD ? JAVA_FRAME_COMPILED : JAVA_FRAME_STUB;
}

static enum java_frame_kind identify(struct hotspot *vm, const struct stack_copy *stack,
				     const struct registers *registers, struct java_frame *frame)
{
	uint64_t ip = frame->place.ip;

	if (!code_cache_holds(vm, ip))
		return JAVA_FRAME_NATIVE;
	if (ip == vm->call_stub_return)
		return lies_within(&frame->place, LARGEST_ENTRY_FRAME) ? JAVA_FRAME_ENTRY
								       : JAVA_FRAME_INVALID;
	frame->blob = code_cache_find(vm, ip);
	if (!frame->blob || ip < frame->blob->code)
		return JAVA_FRAME_INVALID;
	frame->observation = &frame->blob->observation;
	if (frame->blob->kind == BLOB_METHOD)
		return identify_compiled(vm, stack, frame);
	if (frame->blob->kind == BLOB_INTERPRETER && !x86_64_is_frameless(vm, ip))
		return identify_interpreted(vm, stack, registers, frame);
	frame->site.frames = frame->blob->frames;
	return JAVA_FRAME_STUB;
}

struct java_frame java_frame_at(struct hotspot *vm, const struct stack_copy *stack,
				const struct frame_place *place, const struct registers *registers)
{
	struct java_frame frame = { .place = *place };

	frame.kind = identify(vm, stack, place->is_return ? NULL : registers, &frame);
	return frame;
}

static enum caller_verdict judge_method(const struct hotspot *vm, const struct java_frame *caller,
					uint64_t callee)
{
	/* A stub that cannot stop for a collection is called without a description. */
	if (!caller->site.is_call)
		return !callee && caller->kind == JAVA_FRAME_COMPILED &&
				       x86_64_follows_call(vm, caller->place.ip)
			       ? CALLER_POSSIBLE
			       : CALLER_IMPOSSIBLE;
	if (!callee || !caller->site.called)
		return CALLER_POSSIBLE;
	return caller->site.called == callee ? CALLER_MATCHES : CALLER_OF_ANOTHER;
}

enum caller_verdict judge_caller(struct hotspot *vm, const struct stack_copy *stack,
				 const struct frame_place *caller, uint64_t callee)
{
	const struct java_frame frame = java_frame_at(vm, stack, caller, NULL);

	switch (frame.kind) {
	case JAVA_FRAME_PAST_COPY:
		return CALLER_PAST_COPY;
	case JAVA_FRAME_ENTRY:
		return CALLER_MATCHES;
	case JAVA_FRAME_INTERPRETED:
	case JAVA_FRAME_COMPILED:
		return judge_method(vm, &frame, callee);
	case JAVA_FRAME_STUB:
		/* A virtual thread's frames return to a barrier, which follows no call. */
		return (callee && vm->layout.version >= 21) || x86_64_follows_call(vm, caller->ip)
			       ? CALLER_POSSIBLE
			       : CALLER_IMPOSSIBLE;
	default:
		return CALLER_IMPOSSIBLE;
	}
}
