/* Runs in the kernel at each sample, and sends the Python frames of the thread, if it has any. */
#include <linux/bpf.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#include "record/source/python/bpf_maps.h"
#include "runtime/python/walk.h"

enum {
	KEEP_SAMPLE = 1,
	MAX_PROCESSES = 4096,
	MAX_NAMESPACE_LEVEL = 32,
	KNOWN_STATES = 8192,
	SENT_CODES = 65536,
	/* The verifier follows each turn of a loop, but checks a global function only once. */
	TURNS = 32,
};

/* The kernel's types, as far as they are read. libbpf fits the offsets to the running kernel. */
#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)
struct mm_struct {
	unsigned long start_code, end_code, start_stack;
};

struct ns_common {
	unsigned int inum;
};

struct pid_namespace {
	struct ns_common ns;
};

struct upid {
	int nr;
	struct pid_namespace *ns;
};

struct pid {
	unsigned int level;
	struct upid numbers[1];
};

struct thread_struct {
	unsigned long fsbase;
	struct {
		unsigned long tp_value;
	} uw;
};

struct task_struct {
	struct mm_struct *mm;
	struct pid *thread_pid;
	struct task_struct *group_leader;
	uint64_t start_time;
	uint64_t self_exec_id;
	struct thread_struct thread;
};
#pragma clang attribute pop

#define MAP(name, kind, count, key_type, value_type)    \
	struct {                                        \
		__uint(type, BPF_MAP_TYPE_##kind);      \
		__uint(max_entries, count);             \
		__uint(key_size, sizeof(key_type));     \
		__uint(value_size, sizeof(value_type)); \
	} name SEC(".maps")

MAP(processes, LRU_HASH, MAX_PROCESSES, struct python_bpf_key, struct python_process);
MAP(settings, ARRAY, 1, uint32_t, struct python_bpf_settings);
/* Two caches, in which a newer entry takes the place of an older one. */
MAP(known_states, ARRAY, KNOWN_STATES, uint32_t, uint64_t);
MAP(sent_codes, ARRAY, SENT_CODES, uint32_t, uint64_t);
/* The kernel runs one such program at a time on a CPU. */
MAP(walks, PERCPU_ARRAY, 1, uint32_t, struct python_walk);
MAP(copies, PERCPU_ARRAY, 1, uint32_t, struct python_code_copy);

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
} messages SEC(".maps");

char licence[] SEC("license") = "Dual MIT/GPL";

PYTHON_STEP void *item_of(void *array, uint32_t index)
{
	return bpf_map_lookup_elem(array, &index);
}

/* Each of these gives 0 once there is no more to do. */

__noinline int search_one(void)
{
	struct python_walk *walk = item_of(&walks, 0);

	return walk && python_search_step(NULL, walk);
}

__noinline int read_one(void)
{
	struct python_walk *walk = item_of(&walks, 0);

	return walk && python_frame_step(NULL, walk);
}

__noinline int send_code(void)
{
	struct python_walk *walk = item_of(&walks, 0);
	struct python_code_copy *copy = item_of(&copies, 0);

	if (!walk || !copy)
		return 0;
	uint64_t *sent = item_of(&sent_codes, (walk->code.key >> 32) % SENT_CODES);

	if (!sent || *sent == walk->code.key)
		return 0;
	uint64_t size = python_copy_code(NULL, walk, copy);

	PYTHON_OPAQUE(size);
	if (size <= sizeof(*copy) && !bpf_ringbuf_output(&messages, copy, size, BPF_RB_NO_WAKEUP))
		*sent = walk->code.key;
	return 0;
}

__noinline int key_one(uint64_t index)
{
	struct python_walk *walk = item_of(&walks, 0);

	if (!walk || index >= walk->stack.count || walk->stack.is_broken)
		return 0;
	PYTHON_OPAQUE(index);
	if (!python_key_step(NULL, walk, &walk->stack.frames[index % PYTHON_MAX_DEPTH]))
		return 0;
	if (walk->code.key)
		send_code();
	return 1;
}

#define REPEAT(count, turn, step)                                            \
	({                                                                   \
		uint64_t turn = 0;                                           \
		_Pragma("nounroll") while (turn < (count) && (step)) turn++; \
		turn == (count);                                             \
	})

__noinline int search_some(void)
{
	return REPEAT(2 * TURNS, turn, search_one());
}

__noinline int read_some(void)
{
	return REPEAT(2 * TURNS, turn, read_one());
}

__noinline int key_some(uint64_t first)
{
	return REPEAT(TURNS, turn, key_one(first + turn));
}

/* The thread's id in that namespace, which is the one that its samples have. */
__noinline int tid_in(uint64_t namespace)
{
	struct task_struct *task = (void *)bpf_get_current_task();
	struct pid *pid = BPF_CORE_READ(task, thread_pid);
	uint64_t deepest = BPF_CORE_READ(pid, level);
	char *numbers = (char *)pid + bpf_core_field_offset(pid->numbers);

#pragma nounroll
	for (uint64_t level = 0; level <= MAX_NAMESPACE_LEVEL && level <= deepest; level++) {
		struct upid *number = (void *)(numbers + level * bpf_core_type_size(struct upid));

		if (BPF_CORE_READ(number, ns, ns.inum) == namespace)
			return BPF_CORE_READ(number, nr);
	}
	return 0;
}

PYTHON_STEP bool try_process(struct python_walk *walk, struct python_bpf_key key, uint64_t base)
{
	const struct python_process *process = bpf_map_lookup_elem(&processes, &key);

	if (!process)
		return false;
	walk->process = *process;
	python_process_move(&walk->process, base);
	return python_is_there(NULL, &walk->process);
}

__noinline int find_process(void)
{
	struct task_struct *task = (void *)bpf_get_current_task();
	struct mm_struct *mm = BPF_CORE_READ(task, mm);
	struct python_walk *walk = item_of(&walks, 0);

	if (!mm || !walk)
		return 0;
	uint64_t code = BPF_CORE_READ(mm, start_code);

	if (!try_process(walk, (struct python_bpf_key){ BPF_CORE_READ(mm, end_code) - code, 0 },
			 code) &&
	    !try_process(walk, (struct python_bpf_key){ 0, BPF_CORE_READ(mm, start_stack) }, 0))
		return 0;
	/* On aarch64 the thread pointer lies past the C library's struct pthread. */
	if (bpf_core_field_exists(task->thread.fsbase))
		walk->thread = (struct python_thread){ BPF_CORE_READ(task, thread.fsbase) };
	else
		walk->thread = (struct python_thread){ BPF_CORE_READ(task, thread.uw.tp_value),
						       LARGEST_PTHREAD };
	walk->salt = python_mix(python_mix(BPF_CORE_READ(task, group_leader, start_time),
					   bpf_get_current_pid_tgid() >> 32),
				BPF_CORE_READ(task, self_exec_id));
	return 1;
}

__noinline int begin_walk(uint64_t known_state)
{
	struct python_walk *walk = item_of(&walks, 0);

	if (walk)
		python_walk_begin(NULL, walk, known_state);
	return 0;
}

SEC("perf_event")
int python_frames(void *context)
{
	uint64_t start = bpf_ktime_get_ns();

	if (!find_process())
		return KEEP_SAMPLE;
	const struct python_bpf_settings *config = item_of(&settings, 0);
	uint64_t *state =
		item_of(&known_states, (uint32_t)bpf_get_current_pid_tgid() % KNOWN_STATES);
	struct python_walk *walk = item_of(&walks, 0);

	if (!config || !state || !walk)
		return KEEP_SAMPLE;
	walk->salt = python_mix(walk->salt, config->epoch);
	begin_walk(*state);
	(void)REPEAT(PYTHON_MAX_THREADS / (2 * TURNS), turn, search_some());
	*state = walk->state;
	(void)REPEAT(PYTHON_MAX_DEPTH / TURNS, turn, read_some());
	(void)REPEAT(PYTHON_MAX_DEPTH / TURNS, turn, key_some(turn * TURNS));
	python_frames_end(walk);
	walk->stack.tid = tid_in(config->pid_namespace);
	walk->stack.start = start;
	walk->stack.end = bpf_ktime_get_ns();

	uint64_t size = python_stack_size(walk->stack.count);

	PYTHON_OPAQUE(size);
	if (size <= sizeof(walk->stack))
		bpf_ringbuf_output(&messages, &walk->stack, size, BPF_RB_NO_WAKEUP);
	return KEEP_SAMPLE;
}
