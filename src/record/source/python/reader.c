#include "record/source/python/reader.h"

#include <limits.h>
#include <stdio.h>

#include "base/workers.h"
#include "proc/kernel.h"
#include "record/doctor/permissions.h"
#include "record/source/python/tracee.h"

enum {
	YAMA_ONLY_PRIVILEGED = 2,
	YAMA_NOBODY = 3,
};

static void load_bpf(struct python_reader *reader)
{
	if (!reader->bpf.object && !reader->bpf_obstacle)
		reader->bpf_obstacle =
			python_bpf_load(&reader->bpf, reader->sampler->plan->scope->online.count,
					&reader->source.inbox);
}

/* Only a hint, which has the program loaded before the sampling begins. */
static bool any_looks_like_python(const struct scope *scope)
{
	vector_for_each(pid, &scope->pids) {
		char link[32], path[PATH_MAX] = "";

		snprintf(link, sizeof(link), "%d/exe", *pid);
		if (readlinkat(scope->proc.fd, link, path, sizeof(path) - 1) > 0 &&
		    strstr(path, "/python"))
			return true;
	}
	return false;
}

static struct error *follow(struct python_source *source, const struct python_target *target)
{
	struct python_reader *reader = (struct python_reader *)source;
	const struct scope *scope = reader->sampler->plan->scope;

	load_bpf(reader);
	reader->has_seen_python = true;
	if (reader->listener)
		python_targets_add(reader->listener, target);
	if (!reader->bpf_obstacle)
		return python_bpf_follow(&reader->bpf, &scope->proc, target);

	if (!reader->capture)
		TRY(python_capture_create(&reader->capture));
	LOCKED(&reader->mutex);
	if (!reader->stopper && !reader->has_ended && !reader->stop_obstacle &&
	    !(reader->stop_obstacle = sandbox_check_ptrace()))
		TRY(stopper_start(reader->sampler, reader->schema, reader->capture, &reader->permit,
				  &reader->stopper));
	if (reader->stopper)
		stopper_follow(reader->stopper, target);
	return NULL;
}

static struct error *collect(struct python_source *source)
{
	struct python_reader *reader = (struct python_reader *)source;

	return reader->capture ? python_capture_collect(reader->capture, &source->inbox)
			       : python_bpf_collect(&reader->bpf);
}

void python_reader_init(struct python_reader *reader, struct sampler *sampler,
			const struct schema *kernel_schema)
{
	*reader = (struct python_reader){
		.source = { .follow = follow, .collect = collect },
		.sampler = sampler,
		.schema = kernel_schema,
		.bpf = NO_PYTHON_BPF,
		.mutex = PTHREAD_MUTEX_INITIALIZER,
	};
}

void python_reader_deinit(struct python_reader *reader)
{
	python_reader_stop(reader);
	python_bpf_deinit(&reader->bpf);
	if (reader->capture)
		python_capture_destroy(TAKE(reader->capture));
	python_inbox_deinit(&reader->source.inbox);
	error_destroy(TAKE(reader->bpf_obstacle));
	error_destroy(TAKE(reader->stop_obstacle));
}

struct python_source *python_reader_open(struct python_reader *reader)
{
	const struct plan *plan = reader->sampler->plan;
	const struct recorder_options *options = plan->options;

	if (options->no_runtime_frames || options->call_graph == CALL_GRAPH_RAW ||
	    options->call_graph == CALL_GRAPH_NONE || !plan_has(plan, CAPABILITY_CLOCK_ID))
		return NULL;
	reader->bpf_obstacle = python_bpf_open(&reader->bpf);
	reader->sampler->program_fd = reader->bpf.stub_fd;
	if (!reader->bpf_obstacle && any_looks_like_python(plan->scope))
		load_bpf(reader);
	return &reader->source;
}

void python_reader_stop(struct python_reader *reader)
{
	LOCKED(&reader->mutex);
	reader->has_ended = true;
	if (reader->stopper)
		reader->stop_obstacle = stopper_destroy(TAKE(reader->stopper));
}

bool python_reader_add_notices(const struct python_reader *reader, struct notices *notices)
{
	const struct error *obstacle =
		CAN_STOP_THREADS ? reader->stop_obstacle : reader->bpf_obstacle;

	return !reader->has_seen_python || !obstacle ||
	       notices_add(notices, obstacle->remedy, "Python's frames are missing: %s",
			   obstacle->message);
}

struct error *python_check_bpf(void)
{
	CLEANUP(python_bpf_deinit) struct python_bpf bpf = NO_PYTHON_BPF;
	struct python_inbox inbox = { 0 };

	TRY(python_bpf_open(&bpf));
	return python_bpf_load(&bpf, 1, &inbox);
}

struct error *python_check_stops(const struct proc *proc, bool may_trace)
{
	int64_t scope = 0;

	if (!CAN_STOP_THREADS)
		return error_with_remedy(
			error_new(ERROR_UNSUPPORTED,
				  "threads can be stopped unnoticed only on x86-64"),
			"Run with sudo, or grant CAP_BPF and CAP_PERFMON.");
	TRY(sandbox_check_ptrace());
	if (!proc_kernel_setting(proc, "yama/ptrace_scope", &scope) ||
	    scope < (may_trace ? YAMA_NOBODY : YAMA_ONLY_PRIVILEGED))
		return NULL;
	return error_with_remedy(
		error_new(ERROR_PERMISSION, "kernel.yama.ptrace_scope is %d", (int)scope),
		scope < YAMA_NOBODY ? "Run with sudo, or grant CAP_SYS_PTRACE."
				    : "Only a reboot can lower it.");
}
