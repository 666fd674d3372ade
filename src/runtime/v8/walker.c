#include "runtime/v8/walker.h"

#include "runtime/v8/x86.h"

enum {
	MAX_INTERPRETER_ADDRESSES = 1 << 16, /* a flag gives each function its own entry */
	/* How far from the stack pointer a builtin without a frame may have its return address. */
	LEAF_SLOTS = 2,
};

struct walk {
	struct v8_walker *walker;
	struct v8_isolate *isolate;
	const struct v8_layout *layout;
	const struct v8_sample *sample;
	struct v8_stack *stack;
	/* Whether the frame put last could be the handler of a bytecode. */
	bool follows_stub;
};

/* What lies below a frame pointer. A slot that is not in the copy, or not yet pushed, is 0. */
struct slots {
	uint64_t marker; /* the context in a function's frame, else twice the frame's type */
	uint64_t closure;
	uint64_t bytecode;
	uint64_t bytecode_offset;
};

void v8_walker_deinit(struct v8_walker *walker)
{
	map_deinit(&walker->interpreter);
}

static uint64_t word_at(const struct walk *walk, uint64_t address)
{
	uint64_t word;

	return stack_read(walk->sample->copy, address, &word) ? word : 0;
}

static uint64_t slot(const struct walk *walk, const struct frame *frame, int32_t offset)
{
	uint64_t address = frame->fp + (uint64_t)offset;

	return address >= frame->sp ? word_at(walk, address) : 0;
}

static struct slots read_slots(const struct walk *walk, const struct frame *frame)
{
	const struct v8_layout *layout = walk->layout;

	return (struct slots){ slot(walk, frame, layout->frame_marker),
			       slot(walk, frame, layout->frame_function),
			       slot(walk, frame, layout->frame_bytecode),
			       slot(walk, frame, layout->frame_bytecode_offset) };
}

static bool has_type(const struct slots *slots, int32_t type)
{
	return type && slots->marker == 2 * (uint64_t)type;
}

static bool is_function(const struct slots *slots)
{
	return v8_is_object(slots->marker) && v8_is_object(slots->closure);
}

static bool may_be_interpreted(const struct slots *slots)
{
	return is_function(slots) && v8_is_object(slots->bytecode) && slots->bytecode_offset &&
	       v8_is_smi(slots->bytecode_offset);
}

static enum code_presence presence(const struct walk *walk, uint64_t address)
{
	return walk->sample->presence(walk->sample->context, address);
}

static bool is_interpreter_entry(const struct walk *walk, uint64_t address)
{
	return map_find(&walk->walker->interpreter, address);
}

static bool is_builtin(const struct walk *walk, const struct slots *slots)
{
	return v8_isolate_closure_kind(walk->isolate, slots->closure) == V8_CLOSURE_BUILTIN;
}

static void put(struct walk *walk, struct frame frame)
{
	v8_allocated(&walk->isolate->heap, vector_push(&walk->stack->frames, frame));
	walk->follows_stub = false;
}

static void put_native(struct walk *walk, const struct frame *frame, bool is_interpreter)
{
	struct frame copy = *frame;

	copy.fingerprint = copy.fingerprint << 1 | is_interpreter;
	put(walk, copy);
}

static void put_address(struct walk *walk, const struct frame *frame, uint64_t address,
			int32_t inlining)
{
	uint32_t digest = (uint32_t)hash_number(frame->ip + (uint64_t)inlining);

	put(walk, (struct frame){ .ip = address, .sp = frame->fp, .fingerprint = digest << 1 });
	walk->stack->has_javascript = true;
}

static void put_function(struct walk *walk, const struct frame *frame,
			 const struct v8_function *function, int32_t line, int32_t inlining)
{
	put_address(walk, frame, runtime_address_at_line(function->address, (uint32_t)line),
		    inlining);
}

static void put_label(struct walk *walk, const struct frame *frame, const char *label,
		      uint64_t *address)
{
	const struct v8_host *host = walk->isolate->functions.host;
	const struct runtime_frame named = { LANGUAGE_JAVASCRIPT, label };

	if (*address ||
	    v8_allocated(&walk->isolate->heap, host->name(host->context, &named, address)))
		put_address(walk, frame, *address, V8_NOT_INLINED);
}

static void put_unknown(struct walk *walk, const struct frame *frame)
{
	put_label(walk, frame, "[unknown JavaScript]", &walk->walker->unknown);
	walk->stack->has_unknown = true;
}

static void put_without_position(struct walk *walk, const struct frame *frame,
				 const struct v8_function *function)
{
	put_function(walk, frame, function, 0, V8_NOT_INLINED);
	walk->stack->lacks_inlined = true;
}

static int64_t offset_in(const struct v8_code *code, const struct frame *frame)
{
	return (int64_t)(frame->ip - frame->is_return - code->start);
}

static void put_optimized(struct walk *walk, const struct frame *frame, const struct v8_code *code)
{
	int64_t offset = offset_in(code, frame);
	/* A frame that waits to be deoptimised returns to the start of an exit. */
	bool in_exit = code->exits && offset + frame->is_return >= code->exits;

	if ((in_exit || !code->rows.count) && code->inlinings) {
		put_without_position(walk, frame, code->function);
		return;
	}
	const struct v8_row *row = v8_find_row(&code->rows, offset);
	int32_t line = row && !in_exit ? row->value : 0;

	walk->stack->lacks_inlined |= row && row->is_vague;
	for (int32_t id = row ? row->inlining : V8_NOT_INLINED; id != V8_NOT_INLINED;) {
		const struct v8_inlining *inlining = &code->inlinings[id];

		assert(inlining->caller < id);
		put_function(walk, frame, inlining->function, line, id);
		line = inlining->line;
		id = inlining->caller;
	}
	put_function(walk, frame, code->function, line, V8_NOT_INLINED);
}

static void put_bytecode(struct walk *walk, const struct frame *frame,
			 const struct v8_code *bytecode, int64_t offset)
{
	const struct v8_row *row =
		offset < bytecode->size ? v8_find_row(&bytecode->rows, offset) : NULL;

	put_function(walk, frame, bytecode->function, row ? row->value : 0, V8_NOT_INLINED);
}

static void put_baseline(struct walk *walk, const struct frame *frame, const struct v8_code *code,
			 uint64_t closure)
{
	const struct v8_code *bytecode =
		v8_isolate_bytecode(walk->isolate, code->bytecode, closure, false);
	const struct v8_row *row = v8_find_row(&code->rows, offset_in(code, frame));
	int64_t offset = code->rows.count ? V8_FUNCTION_ENTRY : INT64_MAX;

	if (bytecode)
		put_bytecode(walk, frame, bytecode, row ? row->value : offset);
	else
		put_unknown(walk, frame);
}

/* The frame counts from the tagged pointer to the BytecodeArray. */
static int64_t bytecode_index(const struct walk *walk, int64_t saved)
{
	return saved - (walk->layout->bytecode_data - 1);
}

/* A handler saves its offset only when it calls. Until then it is in a register. */
static int64_t interpreted_offset(const struct walk *walk, const struct slots *slots,
				  const struct v8_code *bytecode, bool is_running)
{
	const struct registers *registers = walk->sample->registers;
	uint64_t array, offset;

	if (is_running &&
	    register_get(registers, v8_x86_register(walk->layout->bytecode_register), &array) &&
	    register_get(registers, v8_x86_register(walk->layout->bytecode_offset_register),
			 &offset) &&
	    array == slots->bytecode && offset <= INT32_MAX &&
	    (uint64_t)bytecode_index(walk, (int64_t)offset) < bytecode->size)
		return bytecode_index(walk, (int64_t)offset);
	return bytecode_index(walk, v8_smi(slots->bytecode_offset));
}

/* False if the frame is not the interpreter's. No symbol is needed to tell: its return addresses
 * are learnt from frames whose closure and bytecode agree. */
static bool put_interpreted(struct walk *walk, const struct frame *frame, const struct slots *slots,
			    bool is_running)
{
	bool is_sure = is_interpreter_entry(walk, frame->ip);
	const struct v8_code *bytecode =
		may_be_interpreted(slots) ? v8_isolate_bytecode(walk->isolate, slots->bytecode,
								slots->closure, !is_sure)
					  : NULL;
	struct map *entries = &walk->walker->interpreter;

	if (!bytecode && !is_sure)
		return false;
	if (!is_sure && frame->is_return && entries->count < MAX_INTERPRETER_ADDRESSES)
		v8_allocated(&walk->isolate->heap, map_insert(entries, frame->ip));
	is_running |= walk->follows_stub && walk->stack->frames.count == 1;
	if (walk->follows_stub && walk->stack->frames.count)
		vector_last(&walk->stack->frames)->fingerprint |= 1;
	put_native(walk, frame, true);
	if (bytecode)
		put_bytecode(walk, frame, bytecode,
			     interpreted_offset(walk, slots, bytecode, is_running));
	else
		put_unknown(walk, frame);
	return true;
}

/* A function's frame, of which we do not know the code. */
static void put_by_slots(struct walk *walk, const struct frame *frame, const struct slots *slots)
{
	const struct v8_code *bytecode =
		v8_isolate_bytecode(walk->isolate, slots->bytecode, slots->closure, true);

	if (bytecode) {
		put_function(walk, frame, bytecode->function, 0, V8_NOT_INLINED);
		return;
	}
	const struct v8_function *function = v8_isolate_closure(walk->isolate, slots->closure);

	if (function)
		put_without_position(walk, frame, function);
	else
		put_unknown(walk, frame);
}

static void put_code(struct walk *walk, const struct frame *frame, const struct v8_code *code,
		     uint64_t closure)
{
	if (code->kind == V8_OPTIMIZED)
		put_optimized(walk, frame, code);
	else if (code->kind == V8_BASELINE)
		put_baseline(walk, frame, code, closure);
	else if (code->kind == V8_BARE && code->learnt)
		put_function(walk, frame, code->learnt, 0, V8_NOT_INLINED);
	else if (code->kind == V8_BARE)
		put_unknown(walk, frame);
	else if (code->kind == V8_REGEXP)
		put_label(walk, frame, "[regular expression]", &walk->walker->regexp);
	else
		put_native(walk, frame, false);
}

static bool is_javascript(const struct v8_code *code)
{
	return code && code->kind != V8_REGEXP && code->kind != V8_STUB;
}

static struct v8_answer ask(struct walk *walk, const struct frame *frame, uint64_t closure)
{
	return v8_isolate_code(walk->isolate, frame->ip - frame->is_return, closure);
}

/* A frame to which its frame pointer belongs. */
static void put_frame(struct walk *walk, const struct frame *frame, bool is_running)
{
	struct slots slots = read_slots(walk, frame);
	bool is_generated = presence(walk, frame->ip - frame->is_return) == CODE_GENERATED;

	if (is_generated && has_type(&slots, walk->layout->regexp_frame)) {
		put_label(walk, frame, "[regular expression]", &walk->walker->regexp);
		return;
	}
	if (!is_function(&slots)) {
		put_native(walk, frame, false);
		walk->follows_stub = has_type(&slots, walk->layout->stub_frame);
		return;
	}
	struct v8_answer answer = { 0 };

	if (is_generated && !is_interpreter_entry(walk, frame->ip))
		answer = ask(walk, frame, slots.closure);
	if (is_javascript(answer.code))
		put_code(walk, frame, answer.code, slots.closure);
	else if (answer.function)
		put_without_position(walk, frame, answer.function);
	/* Generated code is a copy of the interpreter's entry only if it is known to be a stub. */
	else if ((!is_generated || answer.code || is_interpreter_entry(walk, frame->ip)) &&
		 put_interpreted(walk, frame, &slots, is_running))
		return;
	else if (!is_generated || answer.code || is_builtin(walk, &slots))
		put_native(walk, frame, false);
	else
		put_by_slots(walk, frame, &slots);
}

/* The frame at the leaf's frame pointer, if its return address is `words` up the stack. */
static struct frame caller_at(const struct walk *walk, const struct frame *leaf, int32_t words)
{
	uint64_t at = leaf->sp + (uint64_t)words * V8_WORD;

	return (struct frame){ word_at(walk, at), at + V8_WORD, .is_return = true, .fp = leaf->fp };
}

/* Whether a word near the top of the stack returns into the function whose frame that is. It may
 * be left over from an earlier call, or return into the prologue of a callee. */
static bool returns_into(struct walk *walk, const struct frame *caller, const struct slots *slots)
{
	if (is_interpreter_entry(walk, caller->ip))
		return may_be_interpreted(slots);
	if (presence(walk, caller->ip) != CODE_GENERATED)
		return false;
	const struct v8_code *code = ask(walk, caller, 0).code;

	if (!is_javascript(code))
		return false;
	if (code->kind == V8_BASELINE)
		return code->bytecode == slots->bytecode;
	const struct v8_function *function = v8_isolate_closure(walk->isolate, slots->closure);

	return !function || function == (code->function ? code->function : code->learnt);
}

/* The leaf has no frame, or has not finished it, and the frame pointer is a function's. */
static void put_caller_of_leaf(struct walk *walk, const struct frame *leaf,
			       const struct slots *slots)
{
	for (int32_t words = 0; words < LEAF_SLOTS; words++) {
		struct frame caller = caller_at(walk, leaf, words);

		if (returns_into(walk, &caller, slots)) {
			put_native(walk, leaf, false);
			walk->follows_stub = true;
			put_frame(walk, &caller, true);
			return;
		}
	}
	if (put_interpreted(walk, leaf, slots, true))
		return;
	put_native(walk, leaf, false);
	put_by_slots(walk, leaf, slots);
}

static void put_generated_leaf(struct walk *walk, const struct frame *leaf,
			       const struct slots *slots)
{
	const struct v8_code *code = ask(walk, leaf, 0).code;

	if (!code || code->kind == V8_STUB) {
		put_frame(walk, leaf, true);
		return;
	}
	const struct v8_row *row = v8_find_row(&code->frameless, offset_in(code, leaf));

	if (!row || row->value == V8_HAS_FRAME) {
		/* Now that the frame is known to be its own, it may tell what the code does not. */
		if (code->kind != V8_REGEXP)
			ask(walk, leaf, slots->closure);
		put_code(walk, leaf, code, slots->closure);
		return;
	}
	struct frame caller = caller_at(walk, leaf, row->value);
	uint64_t closure = 0; /* a prologue has it in a register */

	if (!row->offset && register_get(walk->sample->registers,
					 v8_x86_register(walk->layout->closure_register), &closure))
		ask(walk, leaf, closure);
	put_code(walk, leaf, code, closure);
	if (presence(walk, caller.ip) != CODE_NONE)
		put_frame(walk, &caller, false);
	else if (is_function(slots) && !is_builtin(walk, slots))
		put_by_slots(walk, leaf, slots);
}

/* Whether the frame at a builtin's frame pointer is that of a function from a script. */
static bool is_called_by_script(struct walk *walk, const struct frame *leaf,
				const struct slots *slots)
{
	enum v8_closure_kind kind = v8_isolate_closure_kind(walk->isolate, slots->closure);
	uint64_t top = word_at(walk, leaf->sp);

	if (kind != V8_CLOSURE_UNKNOWN)
		return kind == V8_CLOSURE_OF_SCRIPT;
	return is_interpreter_entry(walk, top) || presence(walk, top) == CODE_GENERATED;
}

static void put_leaf(struct walk *walk, const struct frame *leaf)
{
	struct slots slots = read_slots(walk, leaf);
	enum code_presence kind = presence(walk, leaf->ip);

	if (kind == CODE_GENERATED && !has_type(&slots, walk->layout->wasm_frame))
		put_generated_leaf(walk, leaf, &slots);
	else if (walk->sample->has_tables(walk->sample->context, leaf->ip))
		put_native(walk, leaf, false);
	else if (is_function(&slots) && is_called_by_script(walk, leaf, &slots))
		put_caller_of_leaf(walk, leaf, &slots);
	else if (is_function(&slots))
		put_native(walk, leaf, false);
	else
		put_frame(walk, leaf, true);
}

/* C++ may leave the register as it found it, or use it for something else. */
static bool owns_frame_pointer(const struct v8_sample *sample, size_t index)
{
	const struct frame *frame = &sample->frames[index];

	return frame->fp &&
	       (index + 1 == sample->count || frame[1].sp == frame->fp + 2 * (uint64_t)V8_WORD);
}

bool v8_walk(struct v8_walker *walker, struct v8_isolate *isolate, const struct v8_sample *sample,
	     struct v8_stack *stack)
{
	struct walk walk = { walker, isolate, isolate->heap.layout, sample, stack };

	*stack = (struct v8_stack){ .frames = stack->frames };
	stack->frames.count = 0;
	v8_isolate_begin(isolate, sample->time);
	for (size_t i = 0; i < sample->count; i++) {
		const struct frame *frame = &sample->frames[i];

		if (!owns_frame_pointer(sample, i))
			put_native(&walk, frame, false);
		else if (frame->is_return)
			put_frame(&walk, frame, false);
		else
			put_leaf(&walk, frame);
	}
	return !isolate->heap.out_of_memory;
}
