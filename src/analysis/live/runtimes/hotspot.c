#include "analysis/live/runtimes/hotspot.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>

#include "analysis/live/clock.h"
#include "base/percent.h"
#include "runtime/hotspot/hotspot.h"
#include "symbols/code.h"
#include "unwind/walker.h"

/* A thread's name is read again after each of these pauses, which double. */
#define FIRST_NAME_PAUSE (10 * NS_PER_MS)
#define LONGEST_NAME_PAUSE NS_PER_SECOND

enum {
	MAX_THREAD_NAME = 256,
	PERCENT_WORTH_A_NOTICE = 1,
};

/* Of all JVMs of the recording. */
struct java_totals {
	uint64_t samples; /* with a Java frame */
	uint64_t lacking_inlined;
	unsigned unknown_version;
	bool has_other_machine;
	int32_t unreadable_pid;
	int unreadable_errno;
};

struct java_thread {
	uint64_t due;
	uint64_t pause;
	uint64_t name_digest; /* of the name that it was left with */
};

struct java_image {
	struct hotspot *vm;
	struct runtime_stepper stepper;
	struct map threads; /* by tid */
	VECTOR(struct stack_address) addresses;
	char thread_name[MAX_THREAD_NAME];
};

static bool recognise(struct object *object)
{
	return object_exports(object, "gHotSpotVMStructs");
}

static bool find_symbol(void *image, const char *name, uint64_t *address)
{
	return runtime_image_symbol(image, name, address);
}

static struct error *create(struct runtime_image *image)
{
	const struct hotspot_host host = {
		image->memory, { find_symbol, image }, runtime_image_name_frame, image
	};
	struct java_image *java = image->state = calloc(1, sizeof(*java));

	if (!*image->shared)
		*image->shared = calloc(1, sizeof(struct java_totals));
	TRY_ALLOC(java && *image->shared && (java->vm = hotspot_create(&host)));
	java->stepper = (struct runtime_stepper){ hotspot_step, java->vm };
	return NULL;
}

static void destroy(struct runtime_image *image)
{
	struct java_image *java = image->state;

	if (!java)
		return;
	if (java->vm)
		hotspot_destroy(java->vm);
	map_for_each(entry, &java->threads)
		free(entry->pointer);
	map_deinit(&java->threads);
	vector_deinit(&java->addresses);
	free(java);
}

static bool is_supported(const struct sample *sample)
{
	return architecture_of_host() == ARCHITECTURE_X86_64 && sample->regs_abi != 1;
}

static const struct runtime_stepper *begin_sample(struct runtime_image *image,
						  const struct resolved_sample *resolved)
{
	struct java_image *java = image->state;

	if (!is_supported(resolved->sample))
		return NULL;
	hotspot_begin_sample(java->vm, resolved->sample->origin.time,
			     record_clock_now(image->clock_offset));
	return &java->stepper;
}

/* The number of the frame at that address. `*next` is the first of the walker's that is left. */
static uint32_t number_of(struct java_image *java, const struct runtime_stack *stack,
			  const struct stack_address *at, size_t *next)
{
	const struct unwound_stack *unwound = stack->unwound;

	if (is_runtime_address(at->address))
		return 0;
	if (!unwound || !at->unwound) {
		const struct mapping *mapping =
			space_find(stack->resolved->user_space, at->address);

		return mapping && mapping->object && object_kind(mapping->object) == OBJECT_JIT
			       ? hotspot_number_address(java->vm, at->address, at->is_return)
			       : 0;
	}
	/* Another runtime may have changed the addresses, and a precise event the first. */
	size_t index = *next;

	while (index < unwound->count && unwound->frames[index].ip != at->address &&
	       at != stack->addresses.items)
		index++;
	if (index == unwound->count)
		return 0;
	*next = index + 1;
	return unwound->frames[index].number;
}

static struct error *add_frames(struct runtime_image *image, struct runtime_stack *stack)
{
	const uint64_t unnamed = runtime_address(LANGUAGE_JAVA, 0);
	struct java_image *java = image->state;
	struct java_totals *totals = *image->shared;
	bool has_java = false, lacks_inlined = false;
	size_t next = 0;

	java->addresses.count = 0;
	vector_for_each(at, &stack->addresses) {
		uint32_t number = number_of(java, stack, at, &next);

		if (!number) {
			TRY_ALLOC(vector_push(&java->addresses, *at));
			continue;
		}
		struct hotspot_frames frames = hotspot_frames(java->vm, number);

		has_java = true;
		lacks_inlined |= frames.lacks_inlined;
		for (size_t i = 0; i < MAX(frames.count, 1); i++)
			TRY_ALLOC(vector_push(&java->addresses,
					      (struct stack_address){ frames.count
									      ? frames.addresses[i]
									      : unnamed }));
	}
	totals->samples += has_java;
	totals->lacking_inlined += lacks_inlined;
	if (java->addresses.count > UNWINDING_MAX_DEPTH) {
		java->addresses.count = UNWINDING_MAX_DEPTH;
		stack->end = STACK_END_DEPTH_LIMIT;
	}
	stack->addresses.count = 0;
	TRY_ALLOC(vector_append(&stack->addresses, java->addresses.items, java->addresses.count));
	return NULL;
}

static uint64_t digest_of(const char *name)
{
	return hash_bytes(name, strlen(name), 0);
}

/* A thread is found by its stack, which a later one may get once it has ended. */
static bool still_runs(const struct runtime_image *image, int32_t tid)
{
	char path[sizeof("-2147483648/task/-2147483648")];

	snprintf(path, sizeof(path), "%d/task/%d", image->pid, tid);
	return !faccessat(image->proc->fd, path, F_OK, 0);
}

static struct error *name_thread(struct runtime_image *image, struct runtime_stack *stack)
{
	struct java_image *java = image->state;
	const struct origin *origin = &stack->resolved->sample->origin;
	const struct moment *moment = &stack->resolved->moment;
	struct java_thread *thread = map_pointer(&java->threads, (uint32_t)origin->tid);

	if (!stack->unwound || !stack->unwound->copy || moment->task->end != TIME_NEVER)
		return NULL;
	if (!thread) {
		AUTO_FREE struct java_thread *made = calloc(1, sizeof(*made));

		TRY_ALLOC(made && map_set_pointer(&java->threads, (uint32_t)origin->tid, made));
		thread = TAKE(made);
	}
	if (origin->time < thread->due && digest_of(moment->name) == thread->name_digest)
		return NULL;
	if (hotspot_thread_name(java->vm, stack->unwound->copy->start, java->thread_name,
				sizeof(java->thread_name)) &&
	    still_runs(image, origin->tid))
		stack->thread_name = java->thread_name;
	thread->name_digest = digest_of(stack->thread_name ?: moment->name);
	thread->pause = MIN(MAX(2 * thread->pause, FIRST_NAME_PAUSE), LONGEST_NAME_PAUSE);
	thread->due = origin->time + thread->pause;
	return NULL;
}

static struct error *take_stack(struct runtime_image *image, struct runtime_stack *stack)
{
	struct java_image *java = image->state;
	struct java_totals *totals = *image->shared;

	if (!is_supported(stack->resolved->sample)) {
		totals->has_other_machine = true;
		return NULL;
	}
	TRY(add_frames(image, stack));
	if (hotspot_status(java->vm) == HOTSPOT_READY)
		TRY(name_thread(image, stack));
	if (hotspot_status(java->vm) == HOTSPOT_UNKNOWN_VERSION)
		totals->unknown_version = hotspot_version(java->vm);
	if (image->memory_errno == EACCES || image->memory_errno == EPERM) {
		totals->unreadable_pid = image->pid;
		totals->unreadable_errno = image->memory_errno;
	}
	TRY_ALLOC(hotspot_end_sample(java->vm));
	return NULL;
}

static struct error *take_record(struct runtime_image *image, const struct record *record)
{
	struct java_image *java = image->state;

	if (record->type != WIRE_RECORD_EXIT)
		return NULL;
	free(map_pointer(&java->threads, (uint32_t)record->task.tid));
	map_remove(&java->threads, (uint32_t)record->task.tid);
	return NULL;
}

static bool add_notices(void *shared, struct notices *notices)
{
	static const char perf_map[] =
		"Start java with -XX:+PreserveFramePointer -XX:+UnlockDiagnosticVMOptions "
		"-XX:+DumpPerfMapAtExit, for a perf map.";
	const struct java_totals *totals = shared;

	if (totals->has_other_machine &&
	    !notices_add(notices, perf_map, "Java's frames are read only in a JVM for x86-64"))
		return false;
	if (totals->unknown_version &&
	    !notices_add(notices, perf_map,
			 "the frames of JDK %u cannot be read: perfline knows 8, 11, 17, 21 and 25",
			 totals->unknown_version))
		return false;
	if (totals->unreadable_pid &&
	    !notices_add(notices,
			 "Let perfline start the JVM, or run with sudo, or set "
			 "kernel.yama.ptrace_scope=0.",
			 "Java's frames have no names: the memory of process %d cannot be read: %s",
			 totals->unreadable_pid, strerror(totals->unreadable_errno)))
		return false;
	if (totals->lacking_inlined * 100 <= totals->samples * PERCENT_WORTH_A_NOTICE)
		return true;
	return notices_add(
		notices, "Start java with -XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints.",
		"%.1f%% of Java's samples show the compiled method, but not the line or what was "
		"inlined there: this JVM keeps no record of them inside loops",
		percent_of(totals->lacking_inlined, totals->samples));
}

const struct runtime_ops hotspot_runtime = {
	.language = LANGUAGE_JAVA,
	.recognise = recognise,
	.create = create,
	.destroy = destroy,
	.stepper = begin_sample,
	.stack = take_stack,
	.record = take_record,
	.add_notices = add_notices,
	.destroy_shared = free,
};
