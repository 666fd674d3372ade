#include "record/source/python/bpf.h"

#ifdef HAVE_BPF

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "record/doctor/permissions.h"
#include "record/source/python/bpf_maps.h"

/* Half a second of samples that are 80 frames deep. */
#define BYTES_PER_CPU MIB
#define MOST_BYTES (64 * MIB)

static struct error *explain(int cause)
{
	if (cause == EPERM)
		return error_with_remedy(error_new(ERROR_PERMISSION, "BPF is closed to you"),
					 "Run with sudo, or grant CAP_BPF and CAP_PERFMON.");
	return error_with_remedy(error_from_errno(cause, "the kernel refuses the BPF program"),
				 "It needs Linux 5.8, built with CONFIG_DEBUG_INFO_BTF.");
}

struct error *python_bpf_open(struct python_bpf *bpf)
{
	/* libbpf would probe the kernel's features first, which takes longer than all the rest. */
	union bpf_attr map = { .map_type = BPF_MAP_TYPE_PROG_ARRAY,
			       .key_size = sizeof(uint32_t),
			       .value_size = sizeof(uint32_t),
			       .max_entries = 1 };

	if (sandbox_kills_bpf())
		return explain(EPERM);
	if ((bpf->jump_fd = (int)syscall(SYS_bpf, BPF_MAP_CREATE, &map, sizeof(map))) < 0)
		return explain(errno);
	const struct bpf_insn stub[] = {
		{ BPF_LD | BPF_DW, BPF_REG_2, BPF_PSEUDO_MAP_FD, .imm = bpf->jump_fd },
		{ 0 },
		{ BPF_ALU64 | BPF_MOV, BPF_REG_3, .imm = 0 },
		{ BPF_JMP | BPF_CALL, .imm = BPF_FUNC_tail_call },
		{ BPF_ALU64 | BPF_MOV, BPF_REG_0, .imm = 1 }, /* keeps the sample */
		{ BPF_JMP | BPF_EXIT },
	};
	union bpf_attr program;

	memset(&program, 0, sizeof(program));
	program.prog_type = BPF_PROG_TYPE_PERF_EVENT;
	program.insn_cnt = ARRAY_SIZE(stub);
	program.insns = (uintptr_t)stub;
	program.license = (uintptr_t) "Dual MIT/GPL";
	strcpy(program.prog_name, "perfline");
	bpf->stub_fd = (int)syscall(SYS_bpf, BPF_PROG_LOAD, &program, sizeof(program));
	return bpf->stub_fd < 0 ? explain(errno) : NULL;
}

static int take_message(void *context, void *bytes, size_t size)
{
	struct python_bpf *bpf = context;

	bpf->error = python_inbox_add(bpf->inbox, bytes, size, NULL);
	return bpf->error ? -ENOMEM : 0;
}

/* Gives 0, or a negative errno, as libbpf does. */
static int send_settings(struct python_bpf *bpf)
{
	struct stat namespace;

	if (stat("/proc/self/ns/pid", &namespace))
		return -errno;
	bpf->epoch = bpf->inbox->epoch;
	return bpf_map_update_elem(bpf->settings_fd, &(uint32_t){ 0 },
				   &(struct python_bpf_settings){ namespace.st_ino, bpf->epoch },
				   BPF_ANY);
}

static int load(struct python_bpf *bpf, size_t cpus)
{
	size_t size = 4 * BYTES_PER_CPU;
	int result;

	while (size < MIN(cpus * BYTES_PER_CPU, MOST_BYTES))
		size *= 2;
	if (!(bpf->object = bpf_object__open_mem(python_bpf_object, python_bpf_object_size, NULL)))
		return -errno;
	struct bpf_map *messages = bpf_object__find_map_by_name(bpf->object, "messages");

	if ((result = bpf_map__set_max_entries(messages, (uint32_t)size)) ||
	    (result = bpf_object__load(bpf->object)))
		return result;
	if (!(bpf->messages = ring_buffer__new(bpf_map__fd(messages), take_message, bpf, NULL)))
		return -errno;
	bpf->processes_fd = bpf_object__find_map_fd_by_name(bpf->object, "processes");
	bpf->settings_fd = bpf_object__find_map_fd_by_name(bpf->object, "settings");

	int program = bpf_program__fd(bpf_object__next_program(bpf->object, NULL));

	return send_settings(bpf)
		       ?: bpf_map_update_elem(bpf->jump_fd, &(uint32_t){ 0 }, &program, BPF_ANY);
}

struct error *python_bpf_load(struct python_bpf *bpf, size_t cpus, struct python_inbox *inbox)
{
	/* libbpf has one printer for the whole process, which is stderr unless it is changed. */
	libbpf_print_fn_t printer = libbpf_set_print(NULL);

	bpf->inbox = inbox;

	int result = load(bpf, cpus);

	libbpf_set_print(printer);
	return result ? explain(-result) : NULL;
}

void python_bpf_deinit(struct python_bpf *bpf)
{
	ring_buffer__free(bpf->messages);
	bpf_object__close(bpf->object);
	cleanup_close(&bpf->stub_fd);
	cleanup_close(&bpf->jump_fd);
	*bpf = NO_PYTHON_BPF;
}

struct error *python_bpf_follow(struct python_bpf *bpf, const struct proc *proc,
				const struct python_target *target)
{
	struct python_process process = target->process;
	struct python_bpf_key key = { 0 };
	struct proc_segments segments;

	if (!proc_read_segments(proc, target->pid, target->tid, &segments) &&
	    !proc_read_segments(proc, target->pid, target->pid, &segments))
		return NULL;
	if (target->code >= segments.code_start && target->code < segments.code_end) {
		key.code_size = segments.code_end - segments.code_start;
		python_process_move(&process, 0 - segments.code_start);
	} else {
		key.stack_start = segments.stack_start;
	}
	return bpf_map_update_elem(bpf->processes_fd, &key, &process, BPF_ANY) ? explain(errno)
									       : NULL;
}

struct error *python_bpf_collect(struct python_bpf *bpf)
{
	int result = ring_buffer__consume(bpf->messages);

	if (result >= 0 && bpf->epoch != bpf->inbox->epoch)
		result = send_settings(bpf);
	return TAKE(bpf->error) ?: result < 0 ? explain(-result) : NULL;
}

#else

struct error *python_bpf_open(UNUSED struct python_bpf *bpf)
{
	return error_with_remedy(
		error_new(ERROR_UNSUPPORTED, "this perfline was built without BPF"),
		"Build it with clang and libbpf, on x86-64 or aarch64.");
}

struct error *python_bpf_load(struct python_bpf *bpf, UNUSED size_t cpus,
			      UNUSED struct python_inbox *inbox)
{
	return python_bpf_open(bpf);
}

void python_bpf_deinit(UNUSED struct python_bpf *bpf)
{
}

struct error *python_bpf_follow(struct python_bpf *bpf, UNUSED const struct proc *proc,
				UNUSED const struct python_target *target)
{
	return python_bpf_open(bpf);
}

struct error *python_bpf_collect(struct python_bpf *bpf)
{
	return python_bpf_open(bpf);
}

#endif
