#include "analysis/live/chains.h"

#include "analysis/live/runtimes/runtimes.h"
#include "analysis/live/stage.h"
#include "unwind/arch/machine.h"
#include "unwind/history.h"

enum {
	/* A record holds 8,191 words, and this leaves room for a sample's other fields. */
	LONGEST_CHAIN = 7168
};

struct thread_stacks {
	uint64_t task_start;
	uint64_t image_start;
	struct stack_history history;
};

bool live_request_stacks(struct event_attr *attr, uint32_t size)
{
	const struct machine *machine = machine_for(architecture_of_host(), true);

	if (!machine)
		return false;
	attr->sample_type |= WIRE_SAMPLE_CALLCHAIN | WIRE_SAMPLE_REGS_USER | WIRE_SAMPLE_STACK_USER;
	attr->sample_regs_user = machine_sample_mask(machine);
	attr->sample_stack_user = size;
	return true;
}

void live_request_link_register(struct event_attr *attr, enum architecture architecture)
{
	const struct machine *machine = machine_for(architecture, true);

	if (!machine || machine->link_register == NO_REGISTER)
		return;
	attr->sample_type |= WIRE_SAMPLE_REGS_USER;
	attr->sample_regs_user |= machine_sample_bit(machine, machine->link_register);
}

void live_request_vector_granule(struct event_attr *attr, enum architecture architecture)
{
	const struct machine *machine = machine_for(architecture, true);

	/* Only the processor's own PMU gives it. */
	if (machine && machine->has_vector_granule && attr->type != WIRE_TYPE_SOFTWARE &&
	    attr->type != WIRE_TYPE_TRACEPOINT && attr->type != WIRE_TYPE_BREAKPOINT)
		attr->sample_regs_user |= UINT64_C(1) << VECTOR_GRANULE;
}

static void forget_copies(struct event_attr *attr)
{
	attr->sample_type &= ~(uint64_t)(WIRE_SAMPLE_REGS_USER | WIRE_SAMPLE_STACK_USER);
	attr->sample_type |= WIRE_SAMPLE_CALLCHAIN;
	attr->sample_regs_user = 0;
	attr->sample_stack_user = 0;
}

void live_describe_output(struct event_attr *attr)
{
	if (attr_copies_stacks(attr))
		forget_copies(attr);
}

void chain_maker_forget_thread(struct chain_maker *maker, int32_t tid)
{
	struct thread_stacks *thread = map_pointer(&maker->threads, (uint32_t)tid);

	if (!thread)
		return;
	stack_history_deinit(&thread->history);
	free(thread);
	map_remove(&maker->threads, (uint32_t)tid);
}

void chain_maker_deinit(struct chain_maker *maker)
{
	map_for_each(entry, &maker->threads) {
		struct thread_stacks *thread = entry->pointer;

		stack_history_deinit(&thread->history);
		free(thread);
	}
	map_deinit(&maker->threads);
	vector_deinit(&maker->chain);
	vector_deinit(&maker->user.addresses);
}

/* Inside execve the registers are still the old image's, whose stack is gone but in the history. */
static bool is_current(const struct thread_stacks *thread, const struct resolved_sample *resolved)
{
	const struct moment *moment = &resolved->moment;

	return thread->task_start == moment->task->start &&
	       (thread->image_start == moment->image->start || !resolved->sample->stack_size);
}

/* A thread that has ended gets none, since no record would come to free it. */
static struct error *find_history(struct chain_maker *maker, const struct resolved_sample *resolved,
				  struct stack_history **history)
{
	const struct task *task = resolved->moment.task;

	if (!task || task->end != TIME_NEVER || !resolved->sample->regs_abi)
		return NULL;
	struct thread_stacks *thread = map_pointer(&maker->threads, (uint32_t)task->tid);

	if (!thread || !is_current(thread, resolved)) {
		chain_maker_forget_thread(maker, task->tid);
		if (!resolved->sample->stack_size)
			return NULL;
		AUTO_FREE struct thread_stacks *made = calloc(1, sizeof(*made));

		TRY_ALLOC(made && map_set_pointer(&maker->threads, (uint32_t)task->tid, made));
		thread = TAKE(made);
		thread->task_start = task->start;
		thread->image_start = resolved->moment.image->start;
	}
	*history = &thread->history;
	return NULL;
}

/* A call is stored as the byte before its return address, as perf's own unwinder shows it. Any
 * reader then names the caller, also where a call that never returns ends its function. */
static bool append_user_part(struct chain_maker *maker, struct runtime_stack *user)
{
	const struct stack_address *at = user->addresses.items;
	size_t count = user->addresses.count;
	bool in_interpreter = false;

	if (!vector_reserve(&maker->chain, 1 + 2 * count))
		return false;
	assert(maker->chain.items);
	uint64_t *entry = maker->chain.items + maker->chain.count;

	*entry++ = WIRE_CONTEXT_USER;
	for (const struct stack_address *end = at + count; at < end; at++) {
		/* With a mark between each two frames, a chain is twice as long as its stack. */
		if (entry - maker->chain.items >= LONGEST_CHAIN) {
			user->end = STACK_END_DEPTH_LIMIT;
			break;
		}
		if (at->is_interpreter != in_interpreter)
			*entry++ = WIRE_CONTEXT_USER;
		in_interpreter = at->is_interpreter;
		*entry++ = at->address -
			   (at->is_return && at->unwound && !is_runtime_address(at->address));
	}
	maker->chain.count = (size_t)(entry - maker->chain.items);
	return true;
}

static struct error *find_user_part(struct chain_maker *maker, const struct resolver *resolver,
				    const struct resolved_sample *resolved)
{
	struct runtime_stack *user = &maker->user;
	size_t first = 0;

	user->resolved = resolved;
	user->unwound = resolver_unwound(resolver);
	user->addresses.count = 0;
	user->end = resolved->stack_end;
	user->thread_name = NULL;
	user->ip = resolved->sample->ip;
	while (first < resolved->depth &&
	       (resolved->addresses[first].in_kernel || resolved->addresses[first].foreign))
		first++;
	if (first == resolved->depth)
		return NULL;
	TRY_ALLOC(vector_append(&user->addresses, resolved->addresses + first,
				resolved->depth - first));
	/* A precise event knows the instruction better than the registers do. */
	if ((resolved->sample->misc & WIRE_MISC_CPUMODE_MASK) == WIRE_MISC_USER)
		user->addresses.items[0].address = resolved->sample->ip;
	return NULL;
}

struct error *chain_maker_unwind(struct chain_maker *maker, struct resolver *resolver,
				 struct runtime_image *runtime, struct resolved_sample *resolved,
				 struct sample *sample)
{
	struct runtime_stack *user = &maker->user;
	struct stack_history *history = NULL;

	TRY(find_history(maker, resolved, &history));
	const struct runtime_stepper *stepper =
		runtime ? runtimes_stepper(runtime, resolved) : NULL;

	TRY(resolver_next_stack(resolver, resolved, history, stepper, maker->early));
	TRY(find_user_part(maker, resolver, resolved));
	if (user->unwound && user->unwound->is_inferred)
		sample->misc |= WIRE_MISC_INFERRED;
	if (runtime)
		TRY(runtimes_add_frames(runtime, user));

	maker->chain.count = 0;
	TRY_ALLOC(vector_append(&maker->chain, sample->callchain,
				sample_kernel_chain_length(sample)));
	if (user->addresses.count)
		TRY_ALLOC(append_user_part(maker, user));
	sample->callchain = maker->chain.items;
	sample->callchain_length = (uint32_t)maker->chain.count;
	sample->stack_end = user->end;
	/* A task that has exited has no stack in user space any more. */
	if (user->end == STACK_END_NO_COPY && resolved->moment.task &&
	    sample->origin.time >= resolved->moment.task->end)
		sample->stack_end = STACK_END_ROOT;
	sample->ip = user->ip;
	sample->regs_abi = 0;
	sample->regs = NULL;
	sample->stack = NULL;
	sample->stack_size = 0;
	return NULL;
}
