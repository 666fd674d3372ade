#include "analysis/live/runtimes/python/python.h"

#include "analysis/live/runtimes/python/doubts.h"
#include "analysis/live/runtimes/python/interleave.h"
#include "analysis/live/runtimes/python/names.h"
#include "analysis/live/runtimes/python/source.h"
#include "analysis/live/still.h"
#include "proc/sleep.h"
#include "runtime/python/thread_copy.h"
#include "symbols/code.h"

enum {
	/* The first samples may come before the loader has relocated the file. */
	MAX_ATTEMPTS = 64
};

struct python_recording {
	/* By object id, a struct python_process at its link addresses. It serves those processes
	 * too that have ended before the live stage comes to them. */
	struct map files;
	struct interleaver interleaver;
	struct unwinding *unwinding; /* for stops */
	struct python_copier *copier; /* for stills */
	struct python_doubts doubts;
};

struct python_image {
	struct python_process process;
	bool is_known;
	unsigned attempts;
	struct python_names names;
};

static bool recognise(struct object *object)
{
	return object_exports(object, "_PyEval_EvalFrameDefault");
}

static uint32_t version_of(const struct runtime_image *image)
{
	uint64_t address, version = 0;

	if (object_exports(image->object, "Py_Version") &&
	    runtime_image_symbol(image, "Py_Version", &address))
		return memory_read_number(&image->memory, address, 4, &version) ? (uint32_t)version
										: UINT32_MAX;
	/* That came with 3.11, and each of these with its version. */
	if (object_exports(image->object, "PyIter_Send"))
		return PYTHON_VERSION(10);
	return object_exports(image->object, "PyFrame_GetCode") ? PYTHON_VERSION(9) : 0;
}

enum python_verdict python_describe(const struct runtime_image *image,
				    struct python_process *process, uint32_t *version)
{
	*version = version_of(image);
	if (*version == UINT32_MAX)
		return PYTHON_UNREADABLE;
	if (!*version)
		return PYTHON_UNKNOWN_VERSION;
	if (!runtime_image_symbol(image, "_PyRuntime", &process->runtime) ||
	    !runtime_image_symbol(image, "PyCode_Type", &process->code_type))
		return PYTHON_UNKNOWN_BUILD;
	return python_process_init(process, &image->memory, *version);
}

static struct error *learn_file(struct python_recording *recording, struct runtime_image *image)
{
	struct python_image *python = image->state;
	AUTO_FREE struct python_process *process = calloc(1, sizeof(*process));
	uint32_t version;

	TRY_ALLOC(process);
	enum python_verdict verdict = python_describe(image, process, &version);

	if (verdict == PYTHON_KNOWN) {
		python_process_move(process, 0 - image->load_bias);
		TRY_ALLOC(map_set_pointer(&recording->files, object_id(image->object), process));
		process = NULL;
	} else if (verdict != PYTHON_UNKNOWN_BUILD || python->attempts == MAX_ATTEMPTS) {
		TRY_ALLOC(python_doubts_refuse(&recording->doubts, object_path(image->object),
					       verdict, version, image->memory_errno));
	}
	return NULL;
}

static struct error *learn_image(struct python_recording *recording, struct runtime_image *image,
				 int32_t tid)
{
	struct python_image *python = image->state;
	struct python_target target = { .pid = image->pid, .tid = tid };

	python->attempts++;
	if (!map_find(&recording->files, object_id(image->object)))
		TRY(learn_file(recording, image));
	const struct python_process *file =
		map_pointer(&recording->files, object_id(image->object));

	if (!file || !runtime_image_symbol(image, "_PyEval_EvalFrameDefault", &target.code))
		return NULL;
	python->process = *file;
	python_process_move(&python->process, image->load_bias);
	target.process = python->process;
	python->is_known = true;
	return image->python_source->follow(image->python_source, &target);
}

static struct error *create(struct runtime_image *image)
{
	TRY_ALLOC(*image->shared || (*image->shared = calloc(1, sizeof(struct python_recording))));
	TRY_ALLOC(image->state = calloc(1, sizeof(struct python_image)));

	struct python_recording *recording = *image->shared;

	/* Until a file is known no frames are read, so the first image of each does not wait. */
	if (!image->python_source || map_find(&recording->files, object_id(image->object)))
		return NULL;
	return learn_image(recording, image, image->pid);
}

static void destroy(struct runtime_image *image)
{
	struct python_image *python = image->state;

	if (python)
		python_names_deinit(&python->names);
	free(python);
}

static struct error *name_function(const struct runtime_image *image,
				   struct python_function *function)
{
	const struct python_image *python = image->state;
	AUTO_FREE struct python_code_copy *copy = TAKE(function->copy);
	const struct python_code *code = &function->code;

	TRY(python_code_init(&function->code, &image->memory, &python->process.layout, copy,
			     function->copy_size));
	struct runtime_frame frame = { LANGUAGE_PYTHON, code->name ?: "[unknown]", code->file,
				       code->first_line };

	return symbols_runtime_address(image->symbols, &frame, &function->address);
}

/* Leaves no frames if one of them cannot be named. */
static struct error *name_frames(const struct runtime_image *image,
				 const struct python_stack *stack, struct interleaver *interleaver)
{
	interleaver->frames.count = 0;
	TRY_ALLOC(vector_reserve(&interleaver->frames, stack->count));
	for (size_t index = 0; index < stack->count; index++) {
		const struct python_frame *frame = &stack->frames[index];
		struct python_function *function =
			python_inbox_function(&image->python_source->inbox, frame->code);
		struct python_named_frame *named = &interleaver->frames.items[index];

		*named = (struct python_named_frame){ .entry = frame->entry };
		if (!frame->code)
			continue;
		if (!function)
			return NULL;
		if (function->copy)
			TRY(name_function(image, function));
		named->address = runtime_address_at_line(
			function->address, python_code_line(&function->code, frame->offset));
	}
	interleaver->frames.count = stack->count;
	return NULL;
}

/* The native frames must be of the same instant as Python's, so the stop stands for the sample. */
static struct error *take_native_frames(struct python_recording *recording,
					const struct python_stop *stop,
					struct unwound_stack *unwound, struct runtime_stack *stack)
{
	struct sample sample = *stack->resolved->sample;
	uint64_t mask = sample.origin.event->attr.sample_regs_user;
	uint64_t registers[PYTHON_STOP_REGISTERS];
	size_t count = 0;

	if (!stack->unwound || mask >> PYTHON_STOP_REGISTERS)
		return NULL;
	for (unsigned number = 0; number < PYTHON_STOP_REGISTERS; number++)
		if (mask >> number & 1)
			registers[count++] = stop->registers[number];
	sample.regs = registers;
	sample.stack = stop->stack;
	sample.stack_size = stop->stack_size;
	if (!recording->unwinding)
		TRY(unwinding_create(architecture_of_host(), &recording->unwinding));
	TRY(unwinding_stack(recording->unwinding, &sample, stack->resolved->user_space, 0,
			    unwound));
	if (!unwound->count)
		return NULL;
	stack->addresses.count = 0;
	TRY_ALLOC(vector_append(&stack->addresses, unwound->addresses, unwound->count));
	stack->unwound = unwound;
	stack->end = unwound->end;
	stack->ip = unwound->addresses[0].address;
	return NULL;
}

static struct error *add_snapshot(struct runtime_image *image, struct python_snapshot *snapshot,
				  struct runtime_stack *stack)
{
	struct python_recording *recording = *image->shared;
	struct python_image *python = image->state;
	const struct python_stack *frames = snapshot->stack;
	struct unwound_stack unwound;

	if (snapshot->stop.stack)
		TRY(take_native_frames(recording, &snapshot->stop, &unwound, stack));
	recording->doubts.samples++;
	recording->doubts.shared += snapshot->uses++ > 0;
	recording->doubts.cut += frames->is_cut;
	if (frames->is_cut)
		stack->end = STACK_END_DEPTH_LIMIT;

	struct error *error = interleaver_find_loops(&recording->interleaver, image, stack)
				      ?: interleaver_merge(&recording->interleaver, image, stack);

	stack->unwound = NULL;
	return error
		       ?: python_names_apply(&python->names, image, &python->process.layout, frames,
					     stack);
}

/* For a still that was made before its process was known to be Python's. Leaves `messages` empty if
 * the thread has run since. */
static struct error *copy_late(const struct runtime_image *image, const struct still *still,
			       struct output *messages)
{
	struct python_recording *recording = *image->shared;
	const struct python_image *python = image->state;

	TRY_ALLOC(recording->copier || (recording->copier = calloc(1, sizeof(*recording->copier))));
	python_copy_thread(recording->copier, &image->memory, &python->process, image->pid,
			   still->thread, messages);
	TRY(output_flush(messages));
	if (!proc_has_slept_on((struct proc_thread){ image->proc, image->pid, still->origin.tid },
			       still->turns))
		messages->size = 0;
	return NULL;
}

/* Sets `*frames`, unless there are none, to what lies in the still or in `late`. */
static struct error *open_still(const struct runtime_image *image, const struct still *still,
				struct output *late, const struct python_stack **frames)
{
	const uint8_t *at = still->bytes + still->stack_size, *end = at + still->python_size;
	size_t size;

	if (!still->python_size) {
		TRY(copy_late(image, still, late));
		if (!late->size)
			return NULL;
		at = (const uint8_t *)late->bytes;
		end = at + late->size;
	}
	for (const void *message; (message = python_next_message(&at, end, &size));) {
		if (at == end)
			*frames = message;
		else
			TRY(python_inbox_add(&image->python_source->inbox, message, size, NULL));
	}
	return NULL;
}

static struct error *add_frames(struct runtime_image *image, struct runtime_stack *stack)
{
	struct python_recording *recording = *image->shared;
	struct python_image *python = image->state;
	struct python_source *source = image->python_source;
	const struct sample *sample = stack->resolved->sample;

	if (source && !python->is_known && python->attempts < MAX_ATTEMPTS)
		TRY(learn_image(recording, image, sample->origin.tid));
	if (!source || !python->is_known || !stack->addresses.count)
		return NULL;
	TRY(source->collect(source));

	CLEANUP(output_deinit) struct output late = OUTPUT_TO_MEMORY;
	struct python_snapshot of_still = { 0 }, *snapshot;

	if (stack->still) {
		TRY(open_still(image, stack->still, &late, &of_still.stack));
		snapshot = of_still.stack ? &of_still : NULL;
	} else {
		snapshot =
			python_inbox_find(&source->inbox, sample->origin.tid, sample->origin.time,
					  !stack->resolved->leaf.in_kernel &&
						  attr_measures_time(&sample->origin.event->attr));
		if (snapshot && snapshot->stack->start < image->start)
			snapshot = NULL;
	}
	if (snapshot && !snapshot->stack->is_broken) {
		if (!snapshot->stack->count)
			return NULL;
		TRY(name_frames(image, snapshot->stack, &recording->interleaver));
		if (recording->interleaver.frames.count)
			return add_snapshot(image, snapshot, stack);
	}
	TRY(interleaver_find_loops(&recording->interleaver, image, stack));
	if (!recording->interleaver.loops.count)
		return NULL;
	recording->doubts.samples++;
	if (snapshot && snapshot->stack->is_broken)
		recording->doubts.broken++;
	else
		recording->doubts.missed++;
	return NULL;
}

static struct error *take_record(struct runtime_image *image, const struct record *record)
{
	struct python_image *python = image->state;

	if (record->type == WIRE_RECORD_EXIT)
		python_names_forget(&python->names, record->task.tid);
	return NULL;
}

static bool add_notices(void *shared, struct notices *notices)
{
	const struct python_recording *recording = shared;

	return python_doubts_tell(&recording->doubts, notices);
}

static void destroy_shared(void *shared)
{
	struct python_recording *recording = shared;

	map_for_each(entry, &recording->files)
		free(entry->pointer);
	map_deinit(&recording->files);
	interleaver_deinit(&recording->interleaver);
	if (recording->unwinding)
		unwinding_destroy(recording->unwinding);
	if (recording->copier)
		python_copier_deinit(recording->copier);
	free(recording->copier);
	notices_deinit(&recording->doubts.notices);
	free(recording);
}

const struct runtime_ops python_runtime = {
	.language = LANGUAGE_PYTHON,
	.recognise = recognise,
	.create = create,
	.destroy = destroy,
	.stack = add_frames,
	.record = take_record,
	.add_notices = add_notices,
	.destroy_shared = destroy_shared,
};
