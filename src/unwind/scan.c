#include "unwind/scan.h"

enum {
	MOST_WALKS = 256,
	/* A walk that gets this much further is no accident, even if it then misses the root. */
	CONVINCING_FRAMES = 8,
	MOST_LINKS = 32, /* that are checked */
	LARGEST_BARE_FRAME = 1024,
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

/* A walk, and how it ended. */
struct scanned_walk {
	struct registers registers; /* of its first frame */
	struct frame_list frames;
	enum stack_end end;
};

struct pointer_scan {
	const struct walker *walker;
	const struct code_reader *code;
	unsigned *walks_left; /* shared with the scans further out in the stack */
	const struct scanned_walk *stuck; /* the walk that could not go on */
	struct scanned_walk tried; /* likewise, with the latest candidate */
	bool out_of_memory;
};

static bool scan_on(const struct walker *walker, const struct code_reader *code,
		    unsigned *walks_left, struct scanned_walk *walk, bool *is_inferred);

static bool is_linkage_stub(const struct pointer_scan *scan, uint64_t address)
{
	const struct walker *walker = scan->walker;
	uint8_t bytes[CODE_REACH];

	return walker->machine->is_linkage_stub &&
	       scan->code->read(walker->code.context, address, bytes, sizeof(bytes)) &&
	       walker->machine->is_linkage_stub(bytes);
}

/* For a direct call to `target`, while the callee stands at `ip`. */
static enum call_link judge_target(const struct pointer_scan *scan, uint64_t target, uint64_t ip)
{
	const struct machine *machine = scan->walker->machine;
	void *context = scan->walker->code.context;
	uint64_t start, size, first, length;
	uint8_t bytes[LONGEST_FUNCTION];
	bool has_bounds = scan->code->bounds(context, ip, &start, &size);

	if (has_bounds && target == start)
		return LINK_SURE;
	if (is_linkage_stub(scan, target))
		return LINK_OPEN;
	if (!scan->code->bounds(context, target, &first, &length))
		return !has_bounds && ip - target < LONGEST_FUNCTION ? LINK_OPEN : LINK_FOREIGN;
	length = MIN(length, sizeof(bytes));
	return has_bounds && machine->jumps_into &&
			       scan->code->read(context, first, bytes, (size_t)length) &&
			       machine->jumps_into(bytes, (size_t)length, start - first, size)
		       ? LINK_SURE
		       : LINK_FOREIGN;
}

static enum code_presence presence_at(const struct pointer_scan *scan, const struct frame *frame)
{
	const struct code_source *source = &scan->walker->code;

	return source->find(source->context, frame->ip, frame->is_return).kind;
}

static enum call_link judge_call(const struct pointer_scan *scan, const struct frame *callee,
				 const struct frame *caller)
{
	const struct code_source *source = &scan->walker->code;

	if (!caller->is_return || presence_at(scan, caller) == CODE_GENERATED)
		return LINK_OPEN;
	struct call_site call = source->call_before(source->context, caller->ip);

	if (!call.is_direct)
		return call.is_indirect ? LINK_OPEN : LINK_NONE;
	if (presence_at(scan, callee) == CODE_GENERATED)
		return LINK_OPEN;
	enum call_link link = judge_target(scan, caller->ip + (uint64_t)(int64_t)call.distance,
					   callee->ip - callee->is_return);

	return link == LINK_FOREIGN && call.is_indirect ? LINK_OPEN : link;
}

/* In the walk that was tried. Link 0 is from the frame that was stuck to its caller. */
static enum call_link judge_link(const struct pointer_scan *scan, size_t link)
{
	const struct frame_list *frames = &scan->tried.frames;
	size_t index = scan->stuck->frames.count - 1 + link;

	if (index + 1 < frames->count)
		return judge_call(scan, &frames->items[index], &frames->items[index + 1]);
	return link && scan->tried.end == STACK_END_ROOT ? LINK_OPEN : LINK_NONE;
}

static size_t frames_gained(const struct pointer_scan *scan)
{
	return scan->tried.frames.count - MIN(scan->tried.frames.count, scan->stuck->frames.count);
}

static bool goes_far(const struct pointer_scan *scan)
{
	return scan->tried.end == STACK_END_ROOT || frames_gained(scan) >= CONVINCING_FRAMES;
}

/* The frames of calls that have returned lead into the live ones, but by a call that does not fit.
 */
static bool all_links_fit(const struct pointer_scan *scan)
{
	for (size_t link = 1; link < MIN(frames_gained(scan), (size_t)MOST_LINKS); link++)
		if (judge_link(scan, link) < LINK_OPEN)
			return false;
	return true;
}

/* The link to the caller, if the frame record is at that address. */
static enum call_link try_record(struct pointer_scan *scan, uint64_t record)
{
	const struct walker *walker = scan->walker;
	struct scanned_walk *tried = &scan->tried;
	uint64_t ip;

	if (!*scan->walks_left ||
	    !stack_read(&walker->stack, record + walker->machine->word_size, &ip) ||
	    walker->code.find(walker->code.context, ip, true).kind == CODE_NONE)
		return LINK_NONE;
	--*scan->walks_left;
	register_set(&tried->registers, walker->machine->frame_pointer, record);
	if (walker_run(walker, &tried->registers, &tried->frames, &tried->end))
		return judge_link(scan, 0);
	scan->out_of_memory = true;
	return LINK_NONE;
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
	enum call_link needed = LINK_OPEN, link;
	uint64_t record;

	if (predict_record(scan, frame, &record) && record >= frame->sp) {
		link = try_record(scan, record);
		if (link >= LINK_OPEN &&
		    (judge_link(scan, 1) >= LINK_OPEN || (link == LINK_SURE && !goes_far(scan))))
			return true;
	}
	for (record = frame->sp; record < stack_copy_end(stack) && *scan->walks_left;
	     record += stack->word_size) {
		link = try_record(scan, record);
		if (link == LINK_NONE)
			continue;
		if (link >= needed && frames_gained(scan) > 1 && all_links_fit(scan) &&
		    (link == LINK_SURE || goes_far(scan)))
			return true;
		/* It may be the true one, reached by calls that we cannot follow. The records above
		 * it would then lead to the root too, and leave out frames. */
		if (goes_far(scan) || frames_gained(scan) > 1)
			needed = LINK_SURE;
	}
	return false;
}

/* Walks on from a caller of the frame that is stuck. */
static bool try_caller(struct pointer_scan *scan, const struct frame *caller)
{
	const struct machine *machine = scan->walker->machine;
	const struct frame_list *known = &scan->stuck->frames;
	struct frame_list *frames = &scan->tried.frames;
	struct walker walker = *scan->walker;
	struct scanned_walk rest = { .registers.ip = caller->ip - 1 };
	bool is_inferred;

	--*scan->walks_left;
	walker.max_depth -= known->count;
	register_set(&rest.registers, machine->instruction_pointer, rest.registers.ip);
	register_set(&rest.registers, machine->stack_pointer, caller->sp);
	frames->count = 0;
	bool is_done = walker_run(&walker, &rest.registers, &rest.frames, &rest.end) &&
		       scan_on(&walker, scan->code, scan->walks_left, &rest, &is_inferred);

	assert(!is_done || (rest.frames.items && rest.frames.count));
	is_done = is_done && vector_append(frames, known->items, known->count) &&
		  vector_push(frames, *caller) &&
		  vector_append(frames, rest.frames.items + 1, rest.frames.count - 1);
	scan->tried.end = rest.end;
	scan->out_of_memory |= !is_done;
	vector_deinit(&rest.frames);
	return is_done;
}

/* A function without tables may have no record either, as in musl. But its return address lies
 * near, and follows a call of that very function. */
static bool find_caller(struct pointer_scan *scan, const struct frame *frame)
{
	const struct walker *walker = scan->walker;
	const struct code_source *source = &walker->code;
	struct frame caller = { .is_return = true };

	if (walker->machine->link_register != NO_REGISTER ||
	    scan->stuck->frames.count >= walker->max_depth ||
	    presence_at(scan, frame) == CODE_GENERATED ||
	    source->find(source->context, frame->ip, frame->is_return).rule)
		return false;
	for (uint64_t slot = frame->sp;
	     slot - frame->sp < LARGEST_BARE_FRAME && *scan->walks_left &&
	     stack_read(&walker->stack, slot, &caller.ip);
	     slot = caller.sp) {
		caller.sp = slot + walker->machine->word_size;
		if (presence_at(scan, &caller) <= CODE_GENERATED ||
		    !source->call_before(source->context, caller.ip).is_direct)
			continue;
		if (judge_call(scan, frame, &caller) >= LINK_OPEN && try_caller(scan, &caller) &&
		    all_links_fit(scan) && frames_gained(scan) > 1)
			return true;
	}
	return false;
}

static bool scan_on(const struct walker *walker, const struct code_reader *code,
		    unsigned *walks_left, struct scanned_walk *walk, bool *is_inferred)
{
	struct pointer_scan scan = { walker, code, walks_left, walk, { walk->registers } };
	const struct frame *last = vector_last(&walk->frames);

	*is_inferred = false;
	if ((walk->end != STACK_END_BAD_FRAME && walk->end != STACK_END_NO_RULE) ||
	    walk->registers.known >> walker->machine->frame_pointer & 1 || last->fp)
		return true;
	*is_inferred = find_caller(&scan, last) || find_record(&scan, last);
	if (*is_inferred) {
		vector_deinit(&walk->frames);
		*walk = scan.tried;
	} else {
		vector_deinit(&scan.tried.frames);
		if (walk->end == STACK_END_BAD_FRAME)
			walk->end = STACK_END_NO_REGISTER;
	}
	return !scan.out_of_memory;
}

bool walker_scan_for_frame_pointer(const struct walker *walker, const struct code_reader *code,
				   struct registers *registers, struct frame_list *frames,
				   enum stack_end *end, bool *is_inferred)
{
	struct scanned_walk walk = { *registers, *frames, *end };
	unsigned walks_left = MOST_WALKS;
	bool is_done = scan_on(walker, code, &walks_left, &walk, is_inferred);

	*registers = walk.registers;
	*frames = walk.frames;
	*end = walk.end;
	return is_done;
}
