#include "record/blocked/still_reader.h"

#include "analysis/live/clock.h"
#include "record/source/python/remote.h"
#include "record/source/python/tracee.h"
#include "runtime/python/thread_copy.h"
#include "unwind/arch/machine.h"

#define LONGEST_STOP_WAIT (2 * NS_PER_SECOND)
#define LONGEST_INTERVAL NS_PER_MS

_Static_assert((int)STILL_REGISTERS >= (int)PYTHON_STOP_REGISTERS, "a stop's registers must fit");

struct still_reader {
	struct still_options options;
	struct output bytes; /* of the still */
	struct remote_memory memory;
	struct python_copier copier;
};

struct error *still_reader_create(const struct still_options *options, struct still_reader **reader)
{
	TRY_ALLOC(*reader = calloc(1, sizeof(**reader)));
	(*reader)->options = *options;
	(*reader)->bytes = OUTPUT_TO_MEMORY;
	return NULL;
}

void still_reader_destroy(struct still_reader *reader)
{
	output_deinit(&reader->bytes);
	python_copier_deinit(&reader->copier);
	free(reader);
}

/* /proc does not tell the width. No program of 64 bits has both its code and its stack so low. */
static bool is_64_bit(uint64_t ip, uint64_t sp)
{
	return (ip | sp) > UINT32_MAX;
}

static size_t size_of_stack(const struct still *head, uint64_t sp)
{
	/* In all threads but the first, the struct pthread lies just above the stack. */
	if (head->thread.pointer - sp < head->stack_limit)
		return (size_t)ALIGN_UP(head->thread.pointer - sp, 8);
	return head->stack_limit;
}

/* `head` lacks only its origin and its sizes. */
static struct error *copy_memory(struct still_reader *reader, struct proc_thread thread,
				 struct still *head, uint64_t sp)
{
	const struct still_options *options = &reader->options;
	struct output *bytes = &reader->bytes;
	struct python_process python;

	head->stack_limit = options->stack_limit;
	size_t size = size_of_stack(head, sp);

	bytes->size = 0;
	char *room = output_room(bytes, sizeof(*head) + size);

	TRY_ALLOC(room);
	head->stack_size = (uint32_t)remote_read(thread.tid, sp, room + sizeof(*head), size) & ~7U;
	bytes->size = sizeof(*head) + head->stack_size;
	remote_memory_reset(&reader->memory, thread.tid);
	if (python_targets_guess(options->python, thread.pid, &python) &&
	    python_is_there(&reader->memory.reader, &python))
		python_copy_thread(&reader->copier, &reader->memory.reader, &python, thread.pid,
				   head->thread, bytes);
	TRY(output_flush(bytes));
	head->python_size = bytes->size - sizeof(*head) - head->stack_size;
	head->origin = (struct origin){ options->event, .pid = thread.pid, .tid = thread.tid };
	if (options->event->attr.sample_type & WIRE_SAMPLE_CPU)
		head->origin.cpu = proc_last_cpu(thread);
	head->origin.time = record_clock_now(options->clock_offset);
	memcpy(bytes->bytes, head, sizeof(*head));
	return NULL;
}

struct error *still_read_asleep(struct still_reader *reader, struct proc_thread thread,
				const struct proc_sleep *sleep, const struct still **still)
{
	bool is_wide = is_64_bit(sleep->ip, sleep->sp);
	const struct machine *machine = machine_for(architecture_of_host(), is_wide);
	struct still head = { .ip = sleep->ip, .regs_abi = 1 + is_wide, .turns = sleep->turns };

	if (machine) {
		uint64_t ip_bit = machine_sample_bit(machine, machine->instruction_pointer);
		uint64_t sp_bit = machine_sample_bit(machine, machine->stack_pointer);

		head.register_mask = ip_bit | sp_bit;
		head.registers[ip_bit > sp_bit] = sleep->ip;
		head.registers[sp_bit > ip_bit] = sleep->sp;
	}
	*still = NULL;
	if (proc_stop_cause(thread) != STOP_NONE)
		head.misc = WIRE_MISC_STOPPED;
	if (!remote_find_thread(thread.tid, &head.thread))
		head.thread = (struct python_thread){ .tid = (uint32_t)thread.tid };
	TRY(copy_memory(reader, thread, &head, sleep->sp));
	if (proc_has_slept_on(thread, sleep->turns))
		*still = (const struct still *)reader->bytes.bytes;
	return NULL;
}

static enum tracee_state await_stop(struct tracee *tracee)
{
	for (uint64_t asked = clock_read(CLOCK_MONOTONIC);;) {
		uint64_t age = clock_read(CLOCK_MONOTONIC) - asked;
		enum tracee_state state = tracee_poll(tracee, age);

		if (state != TRACEE_RUNNING || age > LONGEST_STOP_WAIT)
			return state;
		nanosleep(&(struct timespec){ 0, (long)MIN(tracee_poll_interval(age),
							   LONGEST_INTERVAL) },
			  NULL);
	}
}

struct error *still_read_stopped(struct still_reader *reader, struct proc_thread thread,
				 const struct still **still)
{
	struct tracee tracee = { thread.pid, thread.tid };

	*still = NULL;
	if (!CAN_STOP_THREADS || !tracee_interrupt(&tracee) ||
	    await_stop(&tracee) != TRACEE_STOPPED)
		return NULL;
	struct still head = {
		.ip = tracee.instruction_pointer,
		.regs_abi = 1 + is_64_bit(tracee.instruction_pointer, tracee.stack_pointer),
		.register_mask = (UINT64_C(1) << PYTHON_STOP_REGISTERS) - 1,
		.thread = { tracee.thread_pointer },
	};

	memcpy(head.registers, tracee.registers, sizeof(tracee.registers));
	struct error *error = copy_memory(reader, thread, &head, tracee.stack_pointer);

	/* One that has called execve meanwhile has another tid, and another program. */
	if (tracee_release(&tracee) && !error && head.ip && tracee.tid == thread.tid)
		*still = (const struct still *)reader->bytes.bytes;
	return error;
}
