#include "analysis/resolve/unwinding.h"

#include "analysis/resolve/roots.h"
#include "symbols/cfi/cfi.h"
#include "symbols/code.h"
#include "unwind/chain.h"
#include "unwind/scan.h"

enum {
	/* The cache starts anew past this, so that a long run stays small. */
	MAX_CACHED = 1 << 18,
	RECENT_MAPPINGS = 4,
	KEY_OFFSET_BITS = 38,
	ANY_PAGE_SIZE = 4096, /* divides every page size */
};

/* What is cached for a location. */
enum question {
	RULE_IF_INTERRUPTED,
	RULE_AT_RETURN,
	CALL_BEFORE,
};

/* A cached rule is a pointer aligned to 8, with the kind of code in its low bits. */
#define KIND_MASK ((uintptr_t)7)

struct unwinding {
	enum architecture architecture;
	struct map cache;
	struct interner rules;
	struct frame_list frames;
	VECTOR(struct stack_address) addresses;

	/* Of the walk under way. */
	const struct machine *machine;
	struct registers registers;
	struct stack_copy copy;
	const struct space *space;
	struct recent_mapping {
		uint64_t start;
		uint64_t size;
		uint64_t offset;
		uint64_t key; /* the object's part of the cache's keys; 0 unless it is a file */
		struct object *object;
	} recent[RECENT_MAPPINGS];
	unsigned next_recent;
	bool out_of_memory;
};

struct error *unwinding_create(enum architecture architecture, struct unwinding **unwinding)
{
	TRY_ALLOC(*unwinding = calloc(1, sizeof(**unwinding)));
	(*unwinding)->architecture = architecture;
	return NULL;
}

static void forget_rules(struct unwinding *unwinding)
{
	map_deinit(&unwinding->cache);
	interner_deinit(&unwinding->rules);
}

void unwinding_destroy(struct unwinding *unwinding)
{
	forget_rules(unwinding);
	vector_deinit(&unwinding->frames);
	vector_deinit(&unwinding->addresses);
	free(unwinding);
}

static uint64_t object_key(const struct mapping *mapping)
{
	const uint64_t offsets = UINT64_C(1) << KEY_OFFSET_BITS;

	if (!mapping->object || !object_kind_has_file_offsets(object_kind(mapping->object)) ||
	    mapping->offset >= offsets ||
	    mapping->end - mapping->start >= offsets - mapping->offset)
		return 0;
	return ((uint64_t)object_id(mapping->object) + 1) << (KEY_OFFSET_BITS + 2);
}

static const struct recent_mapping *find_mapping(struct unwinding *unwinding, uint64_t address)
{
	for (unsigned i = 0; i < RECENT_MAPPINGS; i++) {
		if (address - unwinding->recent[i].start < unwinding->recent[i].size)
			return &unwinding->recent[i];
	}
	const struct mapping *mapping = space_find(unwinding->space, address);

	if (!mapping || !mapping->executable)
		return NULL;
	struct recent_mapping *recent =
		&unwinding->recent[unwinding->next_recent++ % RECENT_MAPPINGS];

	*recent = (struct recent_mapping){ mapping->start, mapping->end - mapping->start,
					   mapping->offset, object_key(mapping), mapping->object };
	return recent;
}

static bool read_window(struct object *object, uint64_t offset, struct code_window *code)
{
	/* The window may reach past the end of the code, so it is tried in shorter forms too. */
	static const uint8_t reaches[][2] = {
		{ CODE_REACH, CODE_REACH }, { 0, 9 }, { 8, 8 }, { 8, 0 }
	};

	for (size_t i = 0; i < ARRAY_SIZE(reaches); i++) {
		size_t before = (size_t)MIN(offset, reaches[i][0]);

		*code = (struct code_window){ 0 };
		struct error *error =
			object_read_code(object, offset - before, code->bytes + CODE_REACH - before,
					 before + reaches[i][1]);

		if (!error)
			return true;
		error_destroy(error);
	}
	return false;
}

static const struct frame_rule *keep_rule(struct unwinding *unwinding,
					  const struct frame_rule *rule)
{
	uint32_t id;

	if (interner_add(&unwinding->rules, rule, frame_rule_size(rule), &id))
		return interner_key(&unwinding->rules, id);
	unwinding->out_of_memory = true;
	return NULL;
}

/* Signal handlers and coroutines return to the first instruction of a trampoline. The tables of
 * most begin a byte early, for unwinders that look for a call there. */
static bool find_tabled_rule(const struct machine *machine, struct object *object, uint64_t offset,
			     bool is_return, struct frame_rule *rule)
{
	if (!cfi_find_rule(object, offset - is_return, rule))
		return is_return && cfi_find_rule(object, offset, rule) &&
		       (rule->is_signal_frame || rule->is_outermost);
	if (machine->mend_rule)
		machine->mend_rule(rule);
	return true;
}

static struct code_info load_code_info(struct unwinding *unwinding, struct object *object,
				       uint64_t offset, bool is_return)
{
	const struct machine *machine = unwinding->machine;
	bool is_vdso = object_kind(object) == OBJECT_VDSO;
	struct frame_rule tabled, decoded;
	struct code_window code;
	bool has_table = find_tabled_rule(machine, object, offset, is_return, &tabled);

	/* The vdso's trampoline may lack tables, and follow a function that has them. */
	if (has_table && !tabled.is_signal_frame && !is_vdso)
		return (struct code_info){ CODE_IN_FILE, keep_rule(unwinding, &tabled) };
	bool has_code = read_window(object, offset, &code);

	if (has_code && machine->rule_from_code(&code, !is_return, &decoded) &&
	    (!has_table || decoded.is_signal_frame))
		return (struct code_info){ CODE_IN_FILE, keep_rule(unwinding, &decoded) };
	if (has_table)
		return (struct code_info){ CODE_IN_FILE, keep_rule(unwinding, &tabled) };
	if (!has_code)
		return (struct code_info){ CODE_GENERATED };
	bool is_entry = !is_vdso && cfi_is_near_entry(object, offset);

	if (is_return && !is_entry)
		return (struct code_info){ classify_return(machine, object, offset, &code) };
	return (struct code_info){ is_entry ? CODE_AT_ENTRY : CODE_IN_FILE };
}

static uint64_t load_answer(struct unwinding *unwinding, struct object *object, uint64_t offset,
			    enum question question)
{
	struct code_window code;

	if (question != CALL_BEFORE) {
		struct code_info info =
			load_code_info(unwinding, object, offset, question == RULE_AT_RETURN);

		return (uintptr_t)info.rule | info.kind;
	}
	if (!read_window(object, offset, &code))
		return 0;
	struct call_site call = unwinding->machine->call_before(&code);

	return map_pair((uint32_t)call.distance, call.is_direct | call.is_indirect << 1);
}

static uint64_t cache_key(const struct recent_mapping *mapping, uint64_t address,
			  enum question question)
{
	return mapping->key | (address - mapping->start + mapping->offset) << 2 | question;
}

static uint64_t answer(struct unwinding *unwinding, const struct recent_mapping *mapping,
		       uint64_t address, enum question question)
{
	uint64_t offset = address - mapping->start + mapping->offset;
	uint64_t key = cache_key(mapping, address, question);
	const struct map_entry *entry = map_find(&unwinding->cache, key);

	if (LIKELY(entry))
		return entry->value;
	uint64_t value = load_answer(unwinding, mapping->object, offset, question);

	if (unwinding->out_of_memory || !map_set(&unwinding->cache, key, value))
		unwinding->out_of_memory = true;
	return value;
}

static struct code_info find_code(void *context, uint64_t address, bool is_return)
{
	const struct recent_mapping *mapping = find_mapping(context, address - is_return);

	/* A signal trampoline may have a page to itself. */
	if (!mapping && is_return)
		mapping = find_mapping(context, address);
	if (!mapping || !mapping->key)
		return (struct code_info){ mapping ? CODE_GENERATED : CODE_NONE };
	uintptr_t value = (uintptr_t)answer(context, mapping, address,
					    is_return ? RULE_AT_RETURN : RULE_IF_INTERRUPTED);

	return (struct code_info){ value & KIND_MASK, (const void *)(value & ~KIND_MASK) };
}

static struct call_site find_call(void *context, uint64_t address)
{
	const struct recent_mapping *mapping = find_mapping(context, address - 1);
	uint64_t value =
		mapping && mapping->key ? answer(context, mapping, address, CALL_BEFORE) : 0;

	return (struct call_site){ value & 1, value >> 1 & 1, (int32_t)(value >> 32) };
}

static bool find_bounds(void *context, uint64_t address, uint64_t *start, uint64_t *size)
{
	const struct recent_mapping *mapping = find_mapping(context, address);

	if (!mapping || !mapping->key)
		return false;
	struct location location = { mapping->object, address - mapping->start + mapping->offset };
	struct symbol symbol;

	if (!cfi_function_bounds(location.object, location.offset, start, size)) {
		if (!location_symbol(location, &symbol) ||
		    location.offset - symbol.start >= symbol.size)
			return false;
		*start = symbol.start;
		*size = symbol.size;
	}
	*start += mapping->start - mapping->offset;
	return true;
}

static bool read_code(void *context, uint64_t address, void *bytes, size_t size)
{
	const struct recent_mapping *mapping = find_mapping(context, address);

	if (!mapping || !mapping->key)
		return false;
	struct error *error = object_read_code(
		mapping->object, address - mapping->start + mapping->offset, bytes, size);
	bool is_read = !error;

	error_destroy(error);
	return is_read;
}

/* The kernel's copy stops at the first page that is not there, and no larger size would help. */
static bool copy_broke_off(const struct sample *sample, const struct stack_copy *stack)
{
	uint64_t asked = sample->origin.event->attr.sample_stack_user;

	return !stack->size || (stack->size < asked && stack_copy_end(stack) % ANY_PAGE_SIZE == 0);
}

/* Whether the walk found no rule because the file that would have one could not be read. */
static bool lacked_file(struct unwinding *unwinding, enum stack_end end)
{
	if (end != STACK_END_NO_RULE)
		return false;
	const struct frame *last = vector_last(&unwinding->frames);
	const struct recent_mapping *mapping = find_mapping(unwinding, last->ip - last->is_return);

	return mapping && mapping->key &&
	       find_code(unwinding, last->ip, last->is_return).kind == CODE_GENERATED;
}

static bool is_probe(const struct event_attr *attr)
{
	return attr->type == WIRE_TYPE_TRACEPOINT ||
	       (attr->type > WIRE_TYPE_BREAKPOINT && !attr_has(attr, ATTR_FREQ) &&
		attr->sample_period == 1);
}

static bool consult_history(struct unwinding *unwinding, const struct sample *sample,
			    struct stack_history *history, enum stack_end *end)
{
	struct frame_list *frames = &unwinding->frames;

	if (is_probe(&sample->origin.event->attr) && frames->count > 1 &&
	    !stack_history_note_probe(history, &frames->items[1]))
		return false;
	return stack_history_advance(history, frames, UNWINDING_MAX_DEPTH, end);
}

static struct error *make_addresses(struct unwinding *unwinding, struct unwound_stack *stack)
{
	const struct frame_list *frames = &unwinding->frames;

	TRY_ALLOC(vector_reserve(&unwinding->addresses, frames->count));
	for (size_t i = 0; i < frames->count; i++) {
		unwinding->addresses.items[i] = (struct stack_address){
			.address = frames->items[i].ip,
			.is_return = frames->items[i].is_return,
			.unwound = true,
		};
	}
	stack->addresses = unwinding->addresses.items;
	stack->frames = frames->items;
	stack->count = frames->count;
	return NULL;
}

/* A goroutine returns to the second byte of runtime.goexit, where no call stands. Taken for an
 * unwound call, the address would be stored a byte earlier, and read as the function before. */
static void keep_made_up_return(struct unwinding *unwinding, size_t count)
{
	struct stack_address *root = &unwinding->addresses.items[count - 1];
	const struct frame_rule *rule = find_code(unwinding, root->address, root->is_return).rule;

	if (rule && rule->is_outermost && rule->keeps_frame_pointer)
		root->unwound = false;
}

/* Without an unwinder, a sample in user mode still tells its own address. */
static struct error *give_leaf(struct unwinding *unwinding, const struct sample *sample,
			       struct unwound_stack *stack)
{
	unwinding->frames.count = 0;
	if ((sample->misc & WIRE_MISC_CPUMODE_MASK) == WIRE_MISC_USER)
		TRY_ALLOC(vector_push(&unwinding->frames, (struct frame){ .ip = sample->ip }));
	stack->end = STACK_END_NO_RULE;
	return make_addresses(unwinding, stack);
}

static void begin_walk(struct unwinding *unwinding, const struct machine *machine,
		       const struct space *space)
{
	if (unwinding->cache.count > MAX_CACHED)
		forget_rules(unwinding);
	unwinding->machine = machine;
	unwinding->space = space;
	unwinding->out_of_memory = false;
	for (unsigned i = 0; i < RECENT_MAPPINGS; i++)
		unwinding->recent[i].size = 0;
}

static bool follow_chain(struct unwinding *unwinding, const struct walker *walker,
			 const struct sample *sample, enum stack_end *end, bool *followed)
{
	*followed = false;
	if (!stack_end_is_cut(*end))
		return true;
	uint32_t first = sample_kernel_chain_length(sample) + 1;

	return first >= sample->callchain_length ||
	       walker_follow_chain(walker, &unwinding->registers, sample->callchain + first,
				   sample->callchain_length - first, &unwinding->frames, end,
				   followed);
}

/* The kernel's walk by frame pointers tells which rules ours is likely to want. Ours finds each
 * address only with the rule before, and so would wait for memory at every frame. */
static void prefetch_rules(struct unwinding *unwinding, const struct sample *sample)
{
	for (uint32_t i = sample_kernel_chain_length(sample) + 2; i < sample->callchain_length;
	     i++) {
		uint64_t address = sample->callchain[i];
		const struct recent_mapping *mapping = find_mapping(unwinding, address);

		if (!mapping)
			return;
		map_prefetch(&unwinding->cache, cache_key(mapping, address, RULE_AT_RETURN));
	}
}

enum walk_start {
	WALK_READY,
	WALK_NO_USER_PART,
	WALK_NO_UNWINDER,
};

/* Fills in the rest of `walker`, which has its history, its depth and its runtime. */
static enum walk_start start_walk(struct unwinding *unwinding, const struct sample *sample,
				  const struct space *space, struct walker *walker)
{
	const struct machine *machine = machine_for(unwinding->architecture, sample->regs_abi == 2);
	uint64_t mask = sample->origin.event->attr.sample_regs_user;
	struct registers *registers = &unwinding->registers;

	/* A kernel thread's stack has no user part, so the kernel's walk is all of it. */
	if (!sample->regs_abi || !sample->regs)
		return WALK_NO_USER_PART;
	if (!machine || !machine_load(machine, mask, sample->regs, registers))
		return WALK_NO_UNWINDER;
	if ((sample->misc & WIRE_MISC_CPUMODE_MASK) == WIRE_MISC_KERNEL)
		machine_forget_withheld(machine, registers);
	/* A worker that the kernel runs for a process, as for io_uring, was never in user mode. */
	if (!registers->ip && !registers->values[machine->stack_pointer])
		return WALK_NO_USER_PART;
	walker->machine = machine;
	walker->code = (struct code_source){ find_code, find_call, unwinding };
	walker->stack =
		(struct stack_copy){ registers->values[machine->stack_pointer], sample->stack,
				     sample->stack_size, machine->word_size };
	begin_walk(unwinding, machine, space);
	unwinding->copy = walker->stack;
	return WALK_READY;
}

static struct error *walk_copy(struct unwinding *unwinding, const struct sample *sample,
			       const struct walker *walker, struct unwound_stack *stack,
			       bool *followed)
{
	struct registers *registers = &unwinding->registers;

	if (walker->history)
		prefetch_rules(unwinding, sample);
	TRY_ALLOC(walker_run(walker, registers, &unwinding->frames, &stack->end));
	if (UNLIKELY(sample->misc & WIRE_MISC_STILL))
		TRY_ALLOC(walker_scan_for_frame_pointer(
			walker, &(struct code_reader){ find_bounds, read_code }, registers,
			&unwinding->frames, &stack->end, &stack->is_inferred));
	TRY_ALLOC(follow_chain(unwinding, walker, sample, &stack->end, followed));
	if (lacked_file(unwinding, stack->end))
		stack->end = STACK_END_NO_FILE;
	TRY_ALLOC(!unwinding->out_of_memory);
	if (stack_end_is_cut(stack->end) && stack->end != STACK_END_DEPTH_LIMIT &&
	    (stack->end == STACK_END_COPY_EXHAUSTED || !sample->stack_size) &&
	    copy_broke_off(sample, &walker->stack))
		stack->end = STACK_END_NO_COPY;
	return NULL;
}

/* Of a history, a walk reads only the callers of probed functions. */
static bool would_find_the_same(const struct early_walk *early, const struct space *space,
				const struct walker *walker)
{
	return early && early->space == space && !walker->runtime.step && walker->history &&
	       !walker->history->probed.count;
}

static struct error *unwind(struct unwinding *unwinding, const struct sample *sample,
			    const struct space *space, size_t max_depth,
			    struct stack_history *history, const struct runtime_stepper *runtime,
			    const struct early_walk *early, struct unwound_stack *stack)
{
	struct walker walker = {
		.history = history,
		.max_depth = max_depth,
		.runtime = runtime ? *runtime : (struct runtime_stepper){ 0 },
	};
	enum walk_start start = start_walk(unwinding, sample, space, &walker);
	bool followed;

	*stack = (struct unwound_stack){ .end = STACK_END_UNKNOWN };
	if (start != WALK_READY)
		return start == WALK_NO_UNWINDER ? give_leaf(unwinding, sample, stack) : NULL;
	stack->copy = &unwinding->copy;
	stack->registers = &unwinding->registers;
	if (would_find_the_same(early, space, &walker)) {
		unwinding->frames.count = 0;
		TRY_ALLOC(vector_append(&unwinding->frames, early->frames, early->count));
		stack->end = early->end;
		followed = early->followed_chain;
	} else {
		TRY(walk_copy(unwinding, sample, &walker, stack, &followed));
	}
	if (history && !followed)
		TRY_ALLOC(consult_history(unwinding, sample, history, &stack->end));
	TRY(make_addresses(unwinding, stack));
	keep_made_up_return(unwinding, stack->count);
	return NULL;
}

struct error *unwinding_stack(struct unwinding *unwinding, const struct sample *sample,
			      const struct space *space, size_t max_depth,
			      struct unwound_stack *stack)
{
	if (!max_depth || max_depth > UNWINDING_MAX_DEPTH)
		max_depth = UNWINDING_MAX_DEPTH;
	return unwind(unwinding, sample, space, max_depth, NULL, NULL, NULL, stack);
}

struct error *unwinding_next_stack(struct unwinding *unwinding, const struct sample *sample,
				   const struct space *space, struct stack_history *history,
				   const struct runtime_stepper *runtime,
				   const struct early_walk *early, struct unwound_stack *stack)
{
	return unwind(unwinding, sample, space, UNWINDING_MAX_DEPTH, history, runtime, early,
		      stack);
}

struct error *unwinding_walk_early(struct unwinding *unwinding, const struct sample *sample,
				   const struct space *space, struct early_walk *walk)
{
	/* With a history, the frames get their fingerprints. */
	static const struct stack_history empty;
	struct walker walker = { .history = &empty, .max_depth = UNWINDING_MAX_DEPTH };
	struct unwound_stack stack = { 0 };

	*walk = (struct early_walk){ space };
	if (start_walk(unwinding, sample, space, &walker) != WALK_READY)
		return NULL;
	TRY(walk_copy(unwinding, sample, &walker, &stack, &walk->followed_chain));
	walk->frames = unwinding->frames.items;
	walk->count = unwinding->frames.count;
	walk->end = stack.end;
	return NULL;
}

struct error *unwinding_linked_caller(struct unwinding *unwinding, const struct sample *sample,
				      const struct space *space, uint64_t ip, uint64_t *caller)
{
	const struct machine *machine = machine_for(unwinding->architecture, sample->regs_abi == 2);
	const struct walker walker = { machine, { find_code, find_call, unwinding } };
	struct registers registers;
	uint64_t link;

	*caller = 0;
	if (!machine || machine->link_register == NO_REGISTER)
		return NULL;
	UNUSED bool is_whole = machine_load(machine, sample->origin.event->attr.sample_regs_user,
					    sample->regs, &registers);

	if (!register_get(&registers, machine->link_register, &link))
		return NULL;
	begin_walk(unwinding, machine, space);
	UNUSED bool is_found = walker_find_linked_caller(&walker, ip, link, caller);

	TRY_ALLOC(!unwinding->out_of_memory);
	return NULL;
}
