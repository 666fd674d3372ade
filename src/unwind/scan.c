#include "unwind/scan.h"

enum {
	MOST_WALKS = 256,
	/* A walk that gets this much further is no accident, even if it then misses the root. */
	CONVINCING_FRAMES = 8,
	PROLOGUE_SIZE = 64,
	/* So much of a function is searched for a tail call. */
	LONGEST_FUNCTION = 8192,
};

/* Whether one frame was called from where the next stands. */
enum call_link {
	LINK_NONE, /* no call stands there */
	LINK_FOREIGN, /* it calls another function */
	LINK_OPEN, /* it calls by pointer, or the code cannot be read */
	LINK_SURE,
};

struct pointer_scan {
	const struct walker *walker;
	const struct code_reader *code;
	struct registers registers;
	size_t stuck; /* the index of the frame that needs the pointer */
	/* Of the latest candidate. */
	struct frame_list frames;
	enum stack_end end;
	enum call_link link; /* from that frame to its caller */
	enum call_link next_link;
	unsigned walks;
	bool out_of_memory;
};

static enum call_link judge_target(const struct pointer_scan *scan, uint64_t target, uint64_t start,
				   uint64_t size)
{
	const struct machine *machine = scan->walker->machine;
	void *context = scan->walker->code.context;
	uint64_t first, length;
	uint8_t bytes[LONGEST_FUNCTION];

	if (target == start)
		return LINK_SURE;
	if (!machine->jumps_into || !scan->code->read(context, target, bytes, CODE_REACH))
		return LINK_FOREIGN;
	if (machine->is_linkage_stub(bytes))
		return LINK_OPEN;
	if (!scan->code->bounds(context, target, &first, &length))
		return LINK_FOREIGN;
	length = MIN(length, sizeof(bytes));
	return scan->code->read(context, first, bytes, (size_t)length) &&
			       machine->jumps_into(bytes, (size_t)length, start - first, size)
		       ? LINK_SURE
		       : LINK_FOREIGN;
}

static enum call_link judge_link(const struct pointer_scan *scan, size_t index)
{
	const struct code_source *source = &scan->walker->code;

	if (index + 1 >= scan->frames.count)
		return scan->end == STACK_END_ROOT && index > scan->stuck ? LINK_OPEN : LINK_NONE;
	const struct frame *callee = &scan->frames.items[index], *caller = callee + 1;
	struct code_info info = source->find(source->context, caller->ip, caller->is_return);
	uint64_t start, size;

	if (!caller->is_return || info.kind == CODE_GENERATED)
		return LINK_OPEN;
	struct call_site call = source->call_before(source->context, caller->ip);

	if (!call.is_direct)
		return call.is_indirect ? LINK_OPEN : LINK_NONE;
	if (!scan->code->bounds(source->context, callee->ip - callee->is_return, &start, &size))
		return LINK_OPEN;
	enum call_link link =
		judge_target(scan, caller->ip + (uint64_t)(int64_t)call.distance, start, size);

	return link == LINK_FOREIGN && call.is_indirect ? LINK_OPEN : link;
}

/* False if there is no frame record at that address. */
static bool try_record(struct pointer_scan *scan, uint64_t record)
{
	const struct walker *walker = scan->walker;
	uint64_t ip;

	if (!stack_read(&walker->stack, record + walker->machine->word_size, &ip) ||
	    walker->code.find(walker->code.context, ip, true).kind == CODE_NONE)
		return false;
	scan->walks++;
	register_set(&scan->registers, walker->machine->frame_pointer, record);
	if (!walker_run(walker, &scan->registers, &scan->frames, &scan->end)) {
		scan->out_of_memory = true;
		return false;
	}
	scan->link = judge_link(scan, scan->stuck);
	scan->next_link = judge_link(scan, scan->stuck + 1);
	return scan->link != LINK_NONE;
}

static bool goes_far(const struct pointer_scan *scan)
{
	return scan->end == STACK_END_ROOT || scan->frames.count > scan->stuck + CONVINCING_FRAMES;
}

/* Where the prologue has put the record, unless the function has taken more of the stack since. */
static bool predict_record(const struct pointer_scan *scan, const struct frame *frame,
			   uint64_t *record)
{
	const struct walker *walker = scan->walker;
	const struct frame_rule *rule =
		walker->code.find(walker->code.context, frame->ip, frame->is_return).rule;
	uint8_t prologue[PROLOGUE_SIZE];
	uint64_t start, size;
	int64_t lowest = 0;

	if (!rule || !walker->machine->locals_size ||
	    !scan->code->bounds(walker->code.context, frame->ip - frame->is_return, &start, &size))
		return false;
	size = MIN(frame->ip - start, sizeof(prologue));
	if (!scan->code->read(walker->code.context, start, prologue, (size_t)size))
		return false;
	for (unsigned i = 0; i < rule->count; i++)
		if (rule->registers[i].kind == RECOVER_AT_OFFSET)
			lowest = MIN(lowest, (int64_t)rule->registers[i].offset);
	*record = frame->sp + walker->machine->locals_size(prologue, (size_t)size) -
		  (uint64_t)(lowest + rule->cfa.offset);
	return rule->cfa.kind == RECOVER_IN_REGISTER;
}

static bool find_record(struct pointer_scan *scan, const struct frame *frame)
{
	const struct stack_copy *stack = &scan->walker->stack;
	enum call_link needed = LINK_OPEN;
	uint64_t record;

	if (predict_record(scan, frame, &record) && record >= frame->sp &&
	    try_record(scan, record) && scan->link >= LINK_OPEN &&
	    (scan->next_link >= LINK_OPEN || (scan->link == LINK_SURE && !goes_far(scan))))
		return true;
	for (record = frame->sp; record < stack_copy_end(stack) && scan->walks < MOST_WALKS;
	     record += stack->word_size) {
		if (!try_record(scan, record))
			continue;
		if (scan->link >= needed && scan->next_link >= LINK_OPEN &&
		    (scan->link == LINK_SURE || goes_far(scan)))
			return true;
		/* It may be the true one, reached by calls that we cannot follow. The records above
		 * it would then lead to the root too, and leave out frames. */
		if (goes_far(scan))
			needed = LINK_SURE;
	}
	return false;
}

bool walker_scan_for_frame_pointer(const struct walker *walker, const struct code_reader *code,
				   struct registers *registers, struct frame_list *frames,
				   enum stack_end *end, bool *is_inferred)
{
	struct pointer_scan scan = { walker, code, *registers, frames->count - 1 };

	*is_inferred = false;
	if ((*end != STACK_END_BAD_FRAME && *end != STACK_END_NO_RULE) ||
	    registers->known >> walker->machine->frame_pointer & 1 || vector_last(frames)->fp)
		return true;
	*is_inferred = find_record(&scan, vector_last(frames));
	if (*is_inferred) {
		struct frame_list first_walk = *frames;

		*frames = scan.frames;
		scan.frames = first_walk;
		*registers = scan.registers;
		*end = scan.end;
	} else if (*end == STACK_END_BAD_FRAME) {
		*end = STACK_END_NO_REGISTER;
	}
	vector_deinit(&scan.frames);
	return !scan.out_of_memory;
}
