#include "analysis/resolve/resolver.h"

#include "analysis/resolve/execve.h"
#include "analysis/resolve/unwinding.h"
#include "symbols/runtime/functions.h"

enum {
	REMEMBERED_THREADS = 64
};

struct remembered {
	int32_t pid;
	int32_t tid;
	uint64_t epoch;
	struct moment moment;
};

struct resolver {
	const struct model *model;
	struct unwinding *unwinding;
	uint64_t epoch;
	struct remembered threads[REMEMBERED_THREADS];
	VECTOR(struct stack_address) addresses;
	bool has_runtimes;
	VECTOR(struct stack_address) folded;
	bool has_unwound;
	struct unwound_stack unwound;
	const struct runtime_stepper *runtime; /* during resolver_next_stack() */
	const struct early_walk *early; /* likewise */
	char apart[CACHE_LINE]; /* from the next thread's resolver */
};

struct error *resolver_create(const struct model *model, enum architecture architecture,
			      struct resolver **resolver)
{
	AUTO(resolver) struct resolver *created = calloc(1, sizeof(*created));

	TRY_ALLOC(created);
	created->model = model;
	resolver_reset(created);
	TRY(unwinding_create(architecture, &created->unwinding));
	*resolver = TAKE(created);
	return NULL;
}

void resolver_destroy(struct resolver *resolver)
{
	if (!resolver)
		return;
	if (resolver->unwinding)
		unwinding_destroy(resolver->unwinding);
	vector_deinit(&resolver->addresses);
	vector_deinit(&resolver->folded);
	free(resolver);
}

void resolver_reset(struct resolver *resolver)
{
	resolver->epoch++;
	resolver->has_runtimes = symbols_have_runtimes(resolver->model->symbols);
}

/* In the user's part of a callchain, each further mark of the user's context begins or ends a run
 * of the interpreter's frames. Other readers pass over those marks. */
static uint64_t runtime_leaf(const struct resolver *resolver, const struct sample *sample)
{
	bool folds = !resolver->model->interpreter_frames, skipped = false;
	unsigned marks = 0;

	for (uint32_t i = 0; i < sample->callchain_length; i++) {
		uint64_t entry = sample->callchain[i];

		if (entry >= WIRE_CONTEXT_FIRST)
			marks += entry == WIRE_CONTEXT_USER;
		else if (folds && marks && marks % 2 == 0)
			skipped = true;
		else
			return skipped || is_runtime_address(entry) ? entry : sample->ip;
	}
	return sample->ip;
}

void resolver_sample(struct resolver *resolver, const struct sample *sample,
		     struct resolved_sample *resolved)
{
	const struct origin *origin = &sample->origin;
	struct remembered *last = &resolver->threads[(uint32_t)origin->tid % REMEMBERED_THREADS];
	unsigned mode = sample->misc & WIRE_MISC_CPUMODE_MASK;

	if (UNLIKELY(last->epoch != resolver->epoch || last->tid != origin->tid ||
		     last->pid != origin->pid || origin->time < last->moment.from ||
		     origin->time >= last->moment.until)) {
		*last = (struct remembered){ origin->pid, origin->tid, resolver->epoch };
		if (!timeline_moment(resolver->model->timeline,
				     (struct when){ origin->time, origin->pid, origin->tid },
				     &last->moment))
			last->moment.name = ":?";
	}
	resolved->sample = sample;
	resolved->symbols = resolver->model->symbols;
	resolved->moment = last->moment;
	resolved->user_space = last->moment.space;
	resolved->leaf = (struct stack_address){
		.address = sample->ip,
		.in_kernel = mode == WIRE_MISC_KERNEL,
		.foreign = mode != WIRE_MISC_KERNEL && mode != WIRE_MISC_USER,
	};
	if (UNLIKELY(resolver->has_runtimes) && mode == WIRE_MISC_USER)
		resolved->leaf.address = runtime_leaf(resolver, sample);
	resolved->addresses = NULL;
	resolved->depth = resolved->folded_count = 0;
	resolved->stack_end = sample->stack_end;
}

/* Fills the addresses from the callchain, and gives the index of the first in user space. */
static size_t read_callchain(struct resolver *resolver, const struct sample *sample)
{
	struct stack_address *addresses = resolver->addresses.items;
	struct stack_address next = { 0 };
	size_t first_user = SIZE_MAX;
	size_t count = 0;

	for (uint32_t i = 0; i < sample->callchain_length; i++) {
		uint64_t entry = sample->callchain[i];

		if (UNLIKELY(entry >= WIRE_CONTEXT_FIRST)) {
			/* Its user frames never came: what follows is the key to them. */
			if (entry == WIRE_CONTEXT_USER_DEFERRED)
				break;
			if (entry == WIRE_CONTEXT_USER && first_user != SIZE_MAX &&
			    resolver->has_runtimes) {
				next.is_interpreter = !next.is_interpreter;
				continue;
			}
			next = (struct stack_address){
				.in_kernel = entry == WIRE_CONTEXT_KERNEL,
				.foreign =
					entry != WIRE_CONTEXT_KERNEL && entry != WIRE_CONTEXT_USER,
			};
			if (entry == WIRE_CONTEXT_USER)
				first_user = MIN(first_user, count);
			continue;
		}
		addresses[count] = next;
		addresses[count++].address = entry;
		next.is_return = true;
	}
	resolver->addresses.count = count;
	if (count && !addresses[0].in_kernel && !addresses[0].foreign)
		return 0;
	return MIN(first_user, count);
}

/* A runtime's address tells its line itself. Frames that it stands for are set aside. */
static struct error *settle_runtime_frames(struct resolver *resolver,
					   struct resolved_sample *resolved, size_t first_user)
{
	struct stack_address *addresses = resolver->addresses.items;
	size_t kept = first_user;

	resolver->folded.count = 0;
	for (size_t i = first_user; i < resolver->addresses.count; i++) {
		if (is_runtime_address(addresses[i].address))
			addresses[i].is_return = false;
		if (addresses[i].is_interpreter && !resolver->model->interpreter_frames)
			TRY_ALLOC(vector_push(&resolver->folded, addresses[i]));
		else
			addresses[kept++] = addresses[i];
	}
	resolver->addresses.count = kept;
	resolved->folded = resolver->folded.items;
	resolved->folded_count = resolver->folded.count;
	return NULL;
}

/* The processor's own stack of calls: where the last one went, then where each came from. */
static void read_branch_stack(struct resolver *resolver, const struct sample *sample,
			      size_t first_user)
{
	struct stack_address *addresses = resolver->addresses.items + first_user;

	addresses[0] = (struct stack_address){ sample->branches[0].to };
	for (uint32_t i = 0; i < sample->branch_count; i++)
		addresses[i + 1] = (struct stack_address){ sample->branches[i].from };
	resolver->addresses.count = first_user + 1 + sample->branch_count;
}

static bool may_be_in_execve(const struct resolved_sample *resolved)
{
	return resolved->leaf.in_kernel && resolved->moment.image &&
	       resolved->sample->origin.time < resolved->moment.image->running_time;
}

static struct error *unwind(struct resolver *resolver, struct resolved_sample *resolved,
			    size_t first_user, size_t max_depth, struct stack_history *history)
{
	const struct sample *sample = resolved->sample;
	struct unwound_stack stack;

	if (may_be_in_execve(resolved)) {
		TRY(unwinding_stack(resolver->unwinding, sample, NULL, 1, &stack));
		if (stack.count)
			resolved->user_space =
				execve_user_space(resolved, stack.addresses[0].address,
						  resolver->addresses.items, first_user);
	}
	if (history || resolver->runtime)
		TRY(unwinding_next_stack(resolver->unwinding, sample, resolved->user_space, history,
					 resolver->runtime, resolver->early, &stack));
	else
		TRY(unwinding_stack(resolver->unwinding, sample, resolved->user_space, max_depth,
				    &stack));
	resolver->addresses.count = first_user;
	TRY_ALLOC(vector_append(&resolver->addresses, stack.addresses, stack.count));
	resolved->stack_end = stack.end;
	resolver->unwound = stack;
	resolver->has_unwound = true;
	return NULL;
}

/* On aarch64 a leaf makes no frame record, so the kernel's walk skips its caller. */
static struct error *add_linked_caller(struct resolver *resolver,
				       const struct resolved_sample *resolved, size_t first_user)
{
	size_t after = resolver->addresses.count - first_user - 1;
	struct stack_address *leaf = &resolver->addresses.items[first_user];
	uint64_t caller;

	TRY(unwinding_linked_caller(resolver->unwinding, resolved->sample, resolved->user_space,
				    leaf->address, &caller));
	if (!caller || (after && leaf[1].address == caller))
		return NULL;
	TRY_ALLOC(vector_extend(&resolver->addresses, 1));
	leaf = &resolver->addresses.items[first_user];
	memmove(leaf + 2, leaf + 1, after * sizeof(*leaf));
	leaf[1] = (struct stack_address){ .address = caller, .is_return = true };
	return NULL;
}

static struct error *find_stack(struct resolver *resolver, struct resolved_sample *resolved,
				size_t max_depth, bool is_live, struct stack_history *history)
{
	const struct sample *sample = resolved->sample;
	const struct event_attr *attr = &sample->origin.event->attr;

	resolver->addresses.count = 0;
	resolver->has_unwound = false;
	TRY_ALLOC(vector_reserve(&resolver->addresses,
				 (size_t)sample->callchain_length + sample->branch_count + 1));
	size_t first_user = read_callchain(resolver, sample);
	bool has_user_frames = first_user < resolver->addresses.count;

	/* simpleperf leaves the registers in a sample that it has unwound itself. */
	if (attr->sample_type & WIRE_SAMPLE_STACK_USER && sample->regs_abi &&
	    (is_live || sample->stack_size || !has_user_frames)) {
		TRY(unwind(resolver, resolved, first_user, max_depth, history));
	} else if (has_user_frames) {
		if (attr->branch_sample_type & WIRE_BRANCH_CALL_STACK && sample->branch_count)
			read_branch_stack(resolver, sample, first_user);
		if (UNLIKELY(may_be_in_execve(resolved)))
			resolved->user_space = execve_user_space(
				resolved, resolver->addresses.items[first_user].address,
				resolver->addresses.items, first_user);
		if (UNLIKELY(sample->regs_abi && sample->regs) &&
		    !(attr->sample_type & WIRE_SAMPLE_STACK_USER))
			TRY(add_linked_caller(resolver, resolved, first_user));
		if (UNLIKELY(resolver->has_runtimes))
			TRY(settle_runtime_frames(resolver, resolved, first_user));
	}
	resolved->addresses = resolver->addresses.items;
	resolved->depth = resolver->addresses.count;
	if (max_depth && resolved->depth > max_depth) {
		resolved->depth = max_depth;
		resolved->stack_end = STACK_END_DEPTH_LIMIT;
	}
	return NULL;
}

struct error *resolver_stack(struct resolver *resolver, struct resolved_sample *resolved,
			     size_t max_depth)
{
	return find_stack(resolver, resolved, max_depth, false, NULL);
}

struct error *resolver_next_stack(struct resolver *resolver, struct resolved_sample *resolved,
				  struct stack_history *history,
				  const struct runtime_stepper *runtime,
				  const struct early_walk *early)
{
	resolver->early = early;
	resolver->runtime = runtime;
	struct error *error = find_stack(resolver, resolved, 0, true, history);

	resolver->runtime = NULL;
	resolver->early = NULL;
	return error;
}

const struct unwound_stack *resolver_unwound(const struct resolver *resolver)
{
	return resolver->has_unwound ? &resolver->unwound : NULL;
}

static struct location unmapped_location(const struct resolved_sample *resolved,
					 const struct stack_address *at)
{
	struct object *object =
		is_runtime_address(at->address) && !at->in_kernel && !at->foreign
			? symbols_runtime(resolved->symbols, runtime_address_language(at->address))
			: NULL;

	return (struct location){ object,
				  object ? runtime_address_offset(at->address) : at->address };
}

struct location address_location(const struct resolved_sample *resolved,
				 const struct stack_address *at)
{
	const struct mapping *mapping = space_find(address_space(resolved, at), at->address);

	if (!mapping)
		return unmapped_location(resolved, at);
	struct location location = { mapping->object,
				     at->address - mapping->start + mapping->offset };

	if (object_kind(mapping->object) == OBJECT_JIT)
		location.generation = object_generation(mapping->object, at->address,
							resolved->sample->origin.time);
	return location;
}
