#include "analysis/live/runtimes/v8/v8.h"

#include <errno.h>

#include "analysis/live/clock.h"
#include "analysis/live/runtimes/v8/tally.h"
#include "runtime/v8/walker.h"
#include "symbols/cfi/cfi.h"
#include "symbols/code.h"

struct v8_thread {
	uint64_t task_start;
	struct v8_isolate isolate;
	/* The unwinder's history cannot tell one interpreted frame from another. This one holds
	 * the frames as they were named. */
	struct stack_history history;
};

struct v8_process {
	enum v8_support support;
	struct v8_layout layout;
	struct v8_host host;
	struct v8_walker walker;
	struct v8_stack stack;
	struct map threads; /* by tid */
};

static bool recognise(struct object *object)
{
	return object_exports(object, "v8dbg_off_fp_function");
}

static uint64_t read_clock(void *context)
{
	const struct runtime_image *image = context;

	return record_clock_now(image->clock_offset);
}

static struct error *create(struct runtime_image *image)
{
	if (!*image->shared)
		TRY_ALLOC(*image->shared = calloc(1, sizeof(struct v8_tally)));
	struct v8_process *process = calloc(1, sizeof(*process));

	TRY_ALLOC(image->state = process);
	process->host = (struct v8_host){ runtime_image_name_frame, read_clock, image };
	return NULL;
}

static void destroy_thread(struct v8_thread *thread)
{
	if (!thread)
		return;
	v8_isolate_deinit(&thread->isolate);
	stack_history_deinit(&thread->history);
	free(thread);
}

static void destroy(struct runtime_image *image)
{
	struct v8_process *process = image->state;

	if (!process)
		return;
	map_for_each(entry, &process->threads)
		destroy_thread(entry->pointer);
	map_deinit(&process->threads);
	v8_walker_deinit(&process->walker);
	vector_deinit(&process->stack.frames);
	free(process);
}

static void forget_thread(struct v8_process *process, int32_t tid)
{
	destroy_thread(map_pointer(&process->threads, (uint32_t)tid));
	map_remove(&process->threads, (uint32_t)tid);
}

static struct error *note_record(struct runtime_image *image, const struct record *record)
{
	if (record->type == WIRE_RECORD_EXIT)
		forget_thread(image->state, record->task.tid);
	return NULL;
}

static struct error *find_thread(struct runtime_image *image, const struct task *task,
				 struct v8_thread **thread)
{
	struct v8_process *process = image->state;

	*thread = map_pointer(&process->threads, (uint32_t)task->tid);
	if (*thread && (*thread)->task_start == task->start)
		return NULL;
	forget_thread(process, task->tid);
	AUTO_FREE struct v8_thread *made = calloc(1, sizeof(*made));

	TRY_ALLOC(made && map_set_pointer(&process->threads, (uint32_t)task->tid, made));
	made->task_start = task->start;
	v8_isolate_init(&made->isolate, &process->layout, &image->memory, &process->host);
	*thread = TAKE(made);
	return NULL;
}

static bool find_variable(void *context, const char *name, uint64_t *address)
{
	return runtime_image_symbol(context, name, address);
}

/* V8 maps its builtins a second time, near its generated code, so not every mapping of the file
 * tells where the variables are. That of the outermost frame does, or else a later sample's. */
static bool find_load_bias(struct runtime_image *image, const struct runtime_stack *stack)
{
	for (size_t i = stack->addresses.count; i--;) {
		const struct mapping *mapping =
			space_find(stack->resolved->user_space, stack->addresses.items[i].address);

		if (mapping && mapping->object == image->object)
			return object_load_bias(image->object, mapping->start, mapping->offset,
						&image->load_bias);
	}
	return false;
}

static bool is_readable(struct runtime_image *image, const struct runtime_stack *stack)
{
	struct v8_process *process = image->state;
	struct v8_tally *tally = *image->shared;
	const struct v8_variables variables = { find_variable, image };

	if (process->support != V8_UNREADABLE || !find_load_bias(image, stack))
		return process->support == V8_SUPPORTED;
	if (object_architecture(image->object) != ARCHITECTURE_X86_64) {
		tally->has_other_architecture = true;
		process->support = V8_UNKNOWN_BUILD;
		return false;
	}
	process->support = v8_layout_read(&image->memory, &variables, &process->layout);
	if (process->support == V8_UNKNOWN_BUILD) {
		tally->unknown_major = process->layout.version.major;
		tally->unknown_minor = process->layout.version.minor;
	}
	if (image->memory_errno == EACCES || image->memory_errno == EPERM) {
		tally->refusal = image->memory_errno;
		tally->refused_pid = image->pid;
		process->support = V8_UNKNOWN_BUILD;
	}
	return process->support == V8_SUPPORTED;
}

static enum code_presence find_presence(void *context, uint64_t address)
{
	const struct runtime_stack *stack = context;
	const struct mapping *mapping = space_find(stack->resolved->user_space, address);

	if (!mapping || !mapping->executable)
		return CODE_NONE;
	return mapping->object && object_kind_has_file_offsets(object_kind(mapping->object))
		       ? CODE_IN_FILE
		       : CODE_GENERATED;
}

static bool has_tables(void *context, uint64_t address)
{
	const struct runtime_stack *stack = context;
	const struct mapping *mapping = space_find(stack->resolved->user_space, address);
	struct frame_rule rule;

	return find_presence(context, address) == CODE_IN_FILE &&
	       cfi_find_rule(mapping->object, address - mapping->start + mapping->offset, &rule);
}

static bool is_native_from(struct runtime_stack *stack, size_t first)
{
	const struct unwound_stack *unwound = stack->unwound;

	for (size_t i = first; i < unwound->count; i++)
		if (!has_tables(stack, unwound->frames[i].ip - unwound->frames[i].is_return))
			return false;
	return true;
}

/* How many frames can be named: beyond the copy, only native ones can. Sets `end` to what holds
 * for those. */
static size_t count_nameable(struct runtime_stack *stack, enum stack_end *end)
{
	const struct unwound_stack *unwound = stack->unwound;
	const struct stack_copy *copy = unwound->copy;
	size_t count = 0;

	while (count < unwound->count && unwound->frames[count].sp - copy->start <= copy->size)
		count++;
	*end = unwound->end;
	if (*end == STACK_END_COMPLETED && count && is_native_from(stack, count - 1))
		return unwound->count;
	if (count < unwound->count &&
	    (*end == STACK_END_COMPLETED || *end == STACK_END_DEPTH_LIMIT))
		*end = copy->size ? STACK_END_COPY_EXHAUSTED : STACK_END_NO_COPY;
	else if (*end != STACK_END_COPY_EXHAUSTED)
		return unwound->count;
	return MAX(count, (size_t)2) - 1;
}

static struct error *replace_addresses(struct runtime_stack *stack, const struct frame_list *frames)
{
	struct stack_address leaf = stack->addresses.items[0];

	stack->addresses.count = 0;
	TRY_ALLOC(vector_reserve(&stack->addresses, frames->count));
	vector_for_each(frame, frames) {
		stack->addresses.items[stack->addresses.count++] = (struct stack_address){
			.address = frame->ip,
			.is_return = frame->is_return,
			.unwound = true,
			.is_interpreter = v8_frame_is_interpreter(frame),
		};
	}
	/* A precise event's address is better than the register's. */
	if (!is_runtime_address(frames->items[0].ip))
		stack->addresses.items[0].address = leaf.address;
	return NULL;
}

static struct error *walk(struct runtime_image *image, struct v8_thread *thread,
			  struct runtime_stack *stack)
{
	struct v8_process *process = image->state;
	struct v8_stack *found = &process->stack;
	struct v8_tally *tally = *image->shared;
	const struct unwound_stack *unwound = stack->unwound;
	enum stack_end end;
	const struct v8_sample sample = {
		.time = stack->resolved->sample->origin.time,
		.frames = unwound->frames,
		.count = count_nameable(stack, &end),
		.copy = unwound->copy,
		.registers = unwound->registers,
		.presence = find_presence,
		.has_tables = has_tables,
		.context = stack,
	};

	TRY_ALLOC(v8_walk(&process->walker, &thread->isolate, &sample, found));
	if (!found->has_javascript && !thread->isolate.owner)
		return NULL;
	tally->samples += found->has_javascript;
	tally->unknown += found->has_unknown;
	tally->lacking_inlined += found->lacks_inlined;
	if (found->frames.count > UNWINDING_MAX_DEPTH) {
		found->frames.count = UNWINDING_MAX_DEPTH;
		end = STACK_END_DEPTH_LIMIT;
	}
	TRY_ALLOC(
		stack_history_advance(&thread->history, &found->frames, UNWINDING_MAX_DEPTH, &end));
	stack->end = end;
	return replace_addresses(stack, &found->frames);
}

static struct error *add_frames(struct runtime_image *image, struct runtime_stack *stack)
{
	const struct task *task = stack->resolved->moment.task;
	const struct unwound_stack *unwound = stack->unwound;
	struct v8_tally *tally = *image->shared;
	struct v8_thread *thread;

	/* A thread that has ended gets no state, since no record would come to free it. */
	if (!stack->addresses.count || !task || task->end != TIME_NEVER)
		return NULL;
	tally->lacks_copies |= !unwound && stack->addresses.count > 1;
	if (!unwound || unwound->count != stack->addresses.count || !is_readable(image, stack) ||
	    !unwound->copy)
		return NULL;
	TRY(find_thread(image, task, &thread));
	return walk(image, thread, stack);
}

static bool add_notices(void *shared, struct notices *notices)
{
	return v8_tally_add_notices(shared, notices);
}

const struct runtime_ops v8_runtime = {
	.language = LANGUAGE_JAVASCRIPT,
	.recognise = recognise,
	.create = create,
	.destroy = destroy,
	.stack = add_frames,
	.record = note_record,
	.add_notices = add_notices,
	.destroy_shared = free,
};
