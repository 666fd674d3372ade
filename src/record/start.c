/* The start of a recording. The events are opened first and /proc is read after, so that nothing
 * falls in between. The previous file is touched last, when nothing can fail any more. */
#include <errno.h>
#include <signal.h>

#include "analysis/live/clock.h"
#include "record/events/negotiate.h"
#include "record/output/machine.h"
#include "record/state.h"
#include "record/target/sibling_threads.h"

/* What is needed only while starting. */
struct start {
	struct recorder *recorder;
	struct trials trials;
	struct attach attach;
	struct running running;
	struct sideband sideband;
	struct output records;
	struct python_source *python_source;
};

static void start_deinit(struct start *start)
{
	trials_deinit(&start->trials);
	attach_deinit(&start->attach);
	running_deinit(&start->running);
	sideband_deinit(&start->sideband);
	output_deinit(&start->records);
}

static bool wants_cgroup(const struct recorder *recorder)
{
	vector_for_each(event, &recorder->plan.events)
		if (planned_samples_by_time(&recorder->plan, event))
			return !recorder->options.no_cgroup && !recorder->options.kernel;
	return false;
}

static bool may_sample_cgroup(const struct recorder *recorder)
{
	struct event_attr attr = plan_ring_holder(&recorder->plan);
	struct event_target target = { recorder->cgroup.fd, recorder->scope.online.items[0], -1,
				       OPEN_CGROUP };
	AUTO_CLOSE int fd = plan_open_event(&recorder->plan, &attr, target);

	return fd >= 0;
}

/* False leaves neither a cgroup nor a command. */
static bool hold_in_cgroup(struct recorder *recorder, enum workload_output output)
{
	if (!wants_cgroup(recorder) || !own_cgroup_create(&recorder->cgroup, &recorder->scope.proc))
		return false;
	error_destroy(workload_hold(&recorder->workload, recorder->options.command, output,
				    &recorder->cgroup));
	if (recorder->workload.pid && own_cgroup_guard(&recorder->cgroup) &&
	    may_sample_cgroup(recorder)) {
		recorder->sampler.command_cgroup = recorder->cgroup.fd;
		return true;
	}
	workload_deinit(&recorder->workload);
	own_cgroup_remove(&recorder->cgroup);
	return false;
}

static struct error *hold_command(struct recorder *recorder)
{
	const struct recorder_options *options = &recorder->options;
	enum workload_output output = WORKLOAD_OUTPUT_SHARED;

	if (!options->command)
		return NULL;
	if (options->silence_command)
		output = WORKLOAD_OUTPUT_NONE;
	else if (options->path && destination_is_standard_output(options->path))
		output = WORKLOAD_OUTPUT_TO_STDERR;
	if (hold_in_cgroup(recorder, output))
		return NULL;
	return workload_hold(&recorder->workload, options->command, output, NULL);
}

static struct error *start_threads(struct start *start)
{
	struct recorder *recorder = start->recorder;

	if (recorder->scope.kind == SCOPE_TASKS)
		TRY(attach_prepare(&start->attach));
	else
		TRY(sampler_reserve(&recorder->sampler, MAX(recorder->scope.cgroups.count, 1)));
	TRY(rings_open(&recorder->rings, &recorder->plan));
	TRY(drain_start(&recorder->rings, &recorder->queue, recorder->options.path,
			&recorder->drain));
	if (plan_reads_sleepers(&recorder->plan)) {
		TRY(sleepers_start(&recorder->plan, &recorder->rings, &recorder->queue,
				   &recorder->sleepers));
		recorder->python.listener = sleepers_python(recorder->sleepers);
	}
	start->sideband = (struct sideband){ recorder->drain, &recorder->queue };
	return pipeline_start(&recorder->pipeline, &recorder->queue, recorder->wakeup_fd);
}

static struct error *cover_tasks(struct start *start)
{
	struct recorder *recorder = start->recorder;
	AUTO_VECTOR struct pid_list ours = { 0 };

	TRY_ALLOC(drain_list_threads(recorder->drain, &ours));
	TRY_ALLOC(vector_push(&ours, helper_thread_tid(&recorder->pipeline.helper)));
	TRY_ALLOC(vector_push(&ours, recorder->workload.pid));
	if (recorder->sleepers)
		TRY_ALLOC(vector_push(&ours, sleepers_tid(recorder->sleepers)));
	TRY(attach_cover(&start->attach, &start->sideband, &ours, &recorder->notices));
	TRY(attach_tell_children(&start->attach, &start->sideband, &recorder->notices));
	drain_expect_tasks(recorder->drain, start->attach.covered.count);
	return sibling_threads_watch(&start->attach, &recorder->notices);
}

static struct error *cover_one(struct recorder *recorder, pid_t tid,
			       const struct scope_cgroup *cgroup)
{
	struct refused_open refused;

	if (sampler_cover(&recorder->sampler, tid, cgroup, &refused))
		return NULL;
	refused.pid = MIN(tid, 0);
	return explain_refused_open(&refused);
}

static struct error *cover_command(struct recorder *recorder)
{
	struct error *error = cover_one(recorder, recorder->workload.pid, NULL);

	/* Some PMU may follow a task, and not a cgroup. */
	if (error && error->kind != ERROR_NO_MEMORY && recorder->sampler.command_cgroup >= 0) {
		error_destroy(error);
		recorder->sampler.command_cgroup = -1;
		error = cover_one(recorder, recorder->workload.pid, NULL);
	}
	TRY(error);
	return counters_open(&recorder->counters, &recorder->plan, recorder->workload.pid,
			     &recorder->notices);
}

static struct error *cover_scope(struct start *start)
{
	struct recorder *recorder = start->recorder;
	const struct scope *scope = &recorder->scope;

	if (scope->kind == SCOPE_COMMAND)
		return cover_command(recorder);
	if (scope->kind == SCOPE_TASKS)
		return cover_tasks(start);
	if (scope->kind == SCOPE_CPUS)
		TRY(cover_one(recorder, -1, NULL));
	vector_for_each(cgroup, &scope->cgroups)
		TRY(cover_one(recorder, -1, cgroup));
	return running_add_scope(&start->running, scope);
}

/* The plan keeps their events, whose records may be in the rings already. */
static struct error *settle_wakers(struct recorder *recorder)
{
	int cause = recorder->sampler.wakers_refused;

	if (!cause)
		return NULL;
	recorder->plan.waking = (struct waking_tracepoints){ 0 };
	if (cause == EMFILE)
		TRY_ALLOC(notices_add(&recorder->notices,
				      "Raise the hard limit (ulimit -Hn), or say --no-wakers.",
				      WAKING_IS_MISSING "that would take too many open files"));
	else
		TRY_ALLOC(notices_add(&recorder->notices, "Say --no-wakers to do without them.",
				      WAKING_IS_MISSING
				      "the kernel refused a tracepoint on a target (error %d)",
				      cause));
	return NULL;
}

static struct error *tell_unread(struct start *start)
{
	struct recorder *recorder = start->recorder;
	const struct scope *scope = &recorder->scope;
	size_t denied = running_count_denied(&start->running);

	recorder->part.denied_processes = (uint32_t)denied;
	if (denied)
		TRY_ALLOC(
			notices_add(&recorder->notices, "Run with sudo to include them.",
				    "%zu of %zu processes are closed to you, and will lack %s",
				    denied, start->running.processes.count,
				    scope->kind == SCOPE_TASKS ? "samples or symbols" : "symbols"));
	if (!scope->pids.count && !scope->tids.count && geteuid() &&
	    proc_hides_processes(&scope->proc))
		TRY_ALLOC(notices_add(&recorder->notices, "Run with sudo to include them.",
				      "/proc hides other users' processes (hidepid), so they will "
				      "lack names and symbols"));
	return NULL;
}

static struct error *describe_the_past(struct start *start)
{
	struct recorder *recorder = start->recorder;
	const struct event *event = recorder->kernel_schema.events.items[0];

	if (plan_samples_kernel(&recorder->plan))
		TRY(machine_encode_kernel(&recorder->scope, event, &start->records,
					  &recorder->notices));
	if (recorder->scope.kind == SCOPE_COMMAND)
		return NULL;
	TRY(running_read(&start->running, &recorder->plan));
	TRY(sideband_gather(&start->sideband));
	running_encode(&start->running, &recorder->plan, &start->sideband, event, &start->records);
	return tell_unread(start);
}

static uint32_t traits_of(const struct recorder *recorder)
{
	return (recorder->options.off_cpu ? RECORDER_OFF_CPU : 0) |
	       (recorder->plan.waits_denied ? RECORDER_NO_WAIT_STACKS : 0) |
	       (recorder->plan.kernel_denied ? RECORDER_NO_KERNEL : 0) |
	       (recorder->scope.kind != SCOPE_COMMAND ? RECORDER_ATTACHED : 0) |
	       (plan_has_wakers(&recorder->plan) ? RECORDER_WAKERS : 0) |
	       (recorder->options.no_arguments ? RECORDER_NO_ARGUMENTS : 0);
}

static struct error *make_header(struct recorder *recorder)
{
	const struct recorder_options *options = &recorder->options;

	TRY(machine_describe(&recorder->scope, &recorder->arena, &recorder->header));
	for (char *const *word = options->own_command_line; word && *word; word++) {
		TRY_ALLOC(vector_push(&recorder->header.command_line, *word));
		if (options->no_arguments && options->command && *word == options->command[0])
			break;
	}
	if (plan_has(&recorder->plan, CAPABILITY_CLOCK_ID)) {
		struct clock_anchor now = record_clock_anchor(recorder->plan.clock_offset);

		now.time_of_day -= now.time - recorder->start_time;
		now.time = recorder->start_time;
		recorder->header.clock.clock_id = CLOCK_MONOTONIC;
		TRY_ALLOC(wall_clock_add(&recorder->header.clock, now));
	}
	recorder->part.traits = traits_of(recorder);
	/* A program that records through the library has waits of its own. */
	recorder->part.pid = options->off_cpu && options->own_command_line ? getpid() : 0;
	recorder->part.stack_copy = plan_stack_copy(&recorder->plan);
	return recorder_set_parts(recorder);
}

static struct error *open_pipeline(struct start *start)
{
	struct recorder *recorder = start->recorder;
	const struct scope *scope = &recorder->scope;
	struct pipeline_options options = {
		.plan = &recorder->plan,
		.kernel_schema = &recorder->kernel_schema,
		.file_schema = &recorder->file_schema,
		.destination = &recorder->destination,
		.header = &recorder->header,
		.python_source = start->python_source,
		.sleepers = recorder->sleepers,
		.watched = &start->attach.partial,
		.in_own_cgroup = recorder->sampler.command_cgroup >= 0,
		.counters = &recorder->counters,
		.command = recorder->workload.pid,
		.may_duplicate = start->attach.may_duplicate || scope->cgroups.count > 1,
	};

	TRY(sampler_describe(&recorder->sampler, true, &recorder->file_schema));
	TRY(make_header(recorder));
	TRY(pipeline_open(&recorder->pipeline, &options));
	TRY(survivors_watch(&recorder->survivors, recorder->pipeline.stage, recorder->wakeup_fd));
	return pipeline_add(&recorder->pipeline, &start->records);
}

static struct error *open_output(struct recorder *recorder)
{
	const struct recorder_options *options = &recorder->options;

	if (pieces_are_wanted(&options->pieces) && !plan_has(&recorder->plan, CAPABILITY_CLOCK_ID))
		return error_with_remedy(error_new(ERROR_UNSUPPORTED,
						   "recording in pieces needs Linux 4.1 or later"),
					 "Record one file at a time, with --duration.");
	if (pieces_are_wanted(&options->pieces))
		TRY(piece_writer_create(options->path, &options->pieces,
					&recorder->pipeline.pieces));
	if (options->path && !pieces_are_kept(&options->pieces))
		TRY(destination_open(&recorder->destination, options->path));
	return NULL;
}

static struct error *release_command(struct recorder *recorder)
{
	struct error *error = NULL;

	/* A Ctrl-C that came while the command was held has not reached the program itself. */
	if (recorder->stop_requests && !recorder->stop_signal)
		recorder->stop_signal = SIGINT;
	if (recorder->workload.pid)
		error = workload_release(&recorder->workload);
	if (error)
		recorder->exit_status = recorder->workload.exit_status;
	return error;
}

struct error *recorder_start(struct recorder *recorder)
{
	CLEANUP(start_deinit)
	struct start start = {
		.recorder = recorder,
		.attach = { &recorder->sampler, &start.running },
		.records = OUTPUT_TO_MEMORY,
	};

	TRY(hold_command(recorder));
	TRY(plan_negotiate(&recorder->plan, &start.trials, &recorder->notices));
	TRY(open_output(recorder));
	start.python_source = python_reader_open(&recorder->python);
	TRY(start_threads(&start));
	TRY(cover_scope(&start));
	TRY(settle_wakers(recorder));
	recorder->start_time = record_clock_now(recorder->plan.clock_offset);
	if (recorder->options.delay != CONTROL_UNTIL_ENABLED)
		recorder->part.start_time = recorder_record_time(
			recorder, recorder->start_time + recorder->options.delay);
	TRY(sampler_describe(&recorder->sampler, false, &recorder->kernel_schema));
	TRY(describe_the_past(&start));
	TRY(open_pipeline(&start));
	if (!recorder->options.delay)
		recorder->pipeline.blocked.sampling_since = recorder->start_time;
	if (recorder->sleepers)
		sleepers_begin(recorder->sleepers, &recorder->kernel_schema);
	TRY(release_command(recorder));
	if (recorder->scope.kind == SCOPE_COMMAND)
		recorder->start_time = record_clock_now(recorder->plan.clock_offset);
	/* The first piece must have its name before it is closed, and is then no longer ours. */
	if (recorder->pipeline.pieces) {
		TRY(destination_commit(&recorder->destination));
		destination_deinit(&recorder->destination);
	}
	/* Removing a large old file takes long, and a program can be read only while it lives. */
	queue_start_flow(&recorder->queue);
	TRY(destination_commit(&recorder->destination));
	recorder->has_started = true;
	return NULL;
}
