/* Waiting for the end of a recording, and completing its file. */
#include <inttypes.h>
#include <poll.h>
#include <signal.h>

#include "analysis/live/clock.h"
#include "base/percent.h"
#include "format/write/encode.h"
#include "record/state.h"
#include "record/wakeup.h"

#define NEVER UINT64_MAX
#define LONGEST_DOZE (3600 * NS_PER_SECOND)
/* For ends that no descriptor tells of. */
#define LOOK_INTERVAL (20 * NS_PER_MS)
/* Attached tasks are looked at ever less often, up to this, until a record tells of an exit. */
#define LONGEST_LOOK_INTERVAL (500 * NS_PER_MS)
/* A cgroup's account of its time lags by up to a tick on each CPU. */
#define LEAST_TIME_OUTSIDE (50 * NS_PER_MS)
#define LEAST_PERCENT_OUTSIDE 3
/* A new task misses half a sample on average, so these mean about a tenth of the time. */
#define LEAST_BIRTHS 10
#define MOST_SAMPLES_A_BIRTH 5

static uint64_t next_look_interval(struct recorder *recorder)
{
	recorder->looks++;
	uint64_t interval = MIN(recorder->looks * LOOK_INTERVAL, LONGEST_LOOK_INTERVAL);

	recorder->pipeline.tells_of_exit = interval > LOOK_INTERVAL;
	return interval;
}

/* Returns at `deadline`, or earlier if something may have changed. */
static void doze(struct recorder *recorder, uint64_t deadline)
{
	const struct workload *workload = &recorder->workload;
	struct pollfd waits[] = {
		{ .fd = recorder->wakeup_fd, .events = POLLIN },
		{ .fd = workload->pid ? workload->exit_fd : -1, .events = POLLIN },
		{ .fd = recorder->drain ? recorder->control.fd : -1, .events = POLLIN },
	};
	uint64_t now = record_clock_now(recorder->plan.clock_offset);

	if (workload->pid && workload->exit_fd < 0)
		deadline = MIN(deadline, now + LOOK_INTERVAL);
	else if (recorder->scope.kind == SCOPE_TASKS)
		deadline = MIN(deadline, now + next_look_interval(recorder));

	uint64_t span = deadline > now ? MIN(deadline - now, LONGEST_DOZE) : 0;
	struct timespec timeout = { (time_t)(span / NS_PER_SECOND), (long)(span % NS_PER_SECOND) };

	if (ppoll(waits, ARRAY_SIZE(waits), &timeout, NULL) > 0 && waits[0].revents) {
		wakeup_clear(recorder->wakeup_fd);
		recorder->looks = 0;
	}
}

static bool targets_have_ended(struct recorder *recorder)
{
	const struct scope *scope = &recorder->scope;

	if (scope->kind != SCOPE_TASKS)
		return false;
	if (sampler_targets_ended(&recorder->sampler))
		return true;
	/* A kernel without this capability may be too old to hang up an event. */
	return !plan_has(&recorder->plan, CAPABILITY_CLOCK_ID) && !scope->by_user &&
	       scope_tasks_have_ended(scope);
}

static uint64_t later(uint64_t time, uint64_t by)
{
	return by > NEVER - time ? NEVER : time + by;
}

static bool may_leave_survivors(const struct recorder *recorder)
{
	return recorder->scope.kind == SCOPE_COMMAND && !recorder->options.no_inherit;
}

static bool follows_survivors(const struct recorder *recorder)
{
	return may_leave_survivors(recorder) &&
	       (recorder->options.duration || recorder->options.targets.tree);
}

static bool command_is_over(struct recorder *recorder)
{
	struct survivors *survivors = &recorder->survivors;

	if (!recorder->options.command || !workload_has_ended(&recorder->workload))
		return false;
	/* Ctrl-C reaches the command as it reaches us. */
	if (!recorder->stop_requests || !recorder->workload.fatal_signal)
		recorder->exit_status = recorder->workload.exit_status;
	if (!recorder->stop_requests)
		recorder->part.ending = (uint32_t)recorder->exit_status + 1;
	survivors->are_awaited = survivors->are_awaited ||
				 (may_leave_survivors(recorder) && !recorder->stop_requests);
	return !follows_survivors(recorder) || survivors->have_ended;
}

static void await_end(struct recorder *recorder)
{
	const struct recorder_options *options = &recorder->options;
	uint64_t begin = later(recorder->start_time, options->delay);

	if (!options->delay)
		recorder->sampling_since = begin;
	for (;;) {
		recorder_obey(recorder);

		uint64_t now = record_clock_now(recorder->plan.clock_offset);

		if (!recorder->sampling_since && now >= begin) {
			recorder_note_sampling(recorder, now);
			sampler_switch(&recorder->sampler, NULL, true);
		}

		uint64_t since = recorder->sampling_since;
		uint64_t end = since && options->duration ? later(since, options->duration) : NEVER;

		if (command_is_over(recorder))
			return;
		if (recorder->stop_requests || recorder->pipeline.has_failed || now >= end ||
		    recorder->was_told_to_stop || targets_have_ended(recorder))
			return;
		doze(recorder, since ? end : begin);
	}
}

void recorder_end_command(struct recorder *recorder)
{
	struct workload *workload = &recorder->workload;

	if (workload->pid &&
	    workload_end(workload, recorder->stop_requests ? recorder->stop_signal : SIGTERM,
			 &recorder->stop_requests, &recorder->notices) &&
	    !workload->fatal_signal)
		recorder->exit_status = workload->exit_status;
}

/* The kernel tells of a loss only in front of the next record, and at the end none may come. */
static uint64_t stop_sampling(struct recorder *recorder, bool *lacked_memory)
{
	bool may_have_lost = false;

	if (recorder->sleepers)
		sleepers_stop(recorder->sleepers);
	counters_stop(&recorder->counters);
	drain_destroy(TAKE(recorder->drain));
	recorder->part.end_time =
		recorder_record_time(recorder, record_clock_now(recorder->plan.clock_offset));
	vector_for_each(ring, &recorder->rings.list) {
		may_have_lost |= ring->was_full;
		*lacked_memory |= ring->lacked_memory;
	}

	uint64_t lost = may_have_lost ? sampler_count_lost(&recorder->sampler) : 0;

	python_reader_stop(&recorder->python);
	sampler_deinit(&recorder->sampler);
	rings_deinit(&recorder->rings);
	return lost;
}

static struct error *add_last_records(struct recorder *recorder, uint64_t lost)
{
	CLEANUP(output_deinit) struct output records = OUTPUT_TO_MEMORY;
	const struct event *event = recorder->kernel_schema.events.items[0];
	struct record record = {
		.origin = { .event = event, .time = recorder->part.end_time, .pid = -1, .tid = -1 },
		.lost.id = event->ids.count ? event->ids.items[0] : 0,
	};

	if (lost > recorder->pipeline.lost) {
		TRY(gaps_confirm_suspected(&recorder->pipeline.rescan.gaps));
		record.type = WIRE_RECORD_LOST;
		record.lost.count = lost - recorder->pipeline.lost;
		TRY_ALLOC(record_encode(&records, &record));
	}
	TRY(pipeline_add(&recorder->pipeline, &records));
	return pipeline_mark_time(&recorder->pipeline, recorder->part.end_time);
}

static const char *remedy_for_losses(struct recorder *recorder)
{
	const char *less = plan_stack_copy(&recorder->plan)
				   ? "record less (a lower -F, --call-graph dwarf,8192 or "
				     "--call-graph fp)"
				   : "record less (a lower -F, or a higher -c)";

	if (recorder->queue.was_full)
		return arena_printf(&recorder->arena,
				    "They came faster than they could be handled: %s, or write "
				    "to a faster disk.",
				    less);
	if (recorder->rings.are_cramped)
		return arena_printf(
			&recorder->arena,
			"Locked memory allowed rings of only %zu KiB: raise `ulimit -l` "
			"or kernel.perf_event_mlock_kb, or %s.",
			recorder->rings.size / KIB, less);
	return arena_printf(&recorder->arena, "Use larger rings (-m %zuK), or %s.",
			    4 * recorder->rings.size / KIB, less);
}

static struct error *tell_losses(struct recorder *recorder)
{
	struct recorder_totals totals = recorder_totals(recorder);
	uint64_t thinned = recorder->pipeline.thinned, taken = totals.samples + thinned;

	if (totals.lost)
		TRY_ALLOC(notices_add(&recorder->notices, remedy_for_losses(recorder),
				      "%" PRIu64 " records were lost (%.1f%%)", totals.lost,
				      percent_of(totals.lost, totals.lost + taken)));
	if (thinned)
		TRY_ALLOC(notices_add(
			&recorder->notices,
			"For an even rate, use a lower -F or --call-graph fp, or write to a faster disk.",
			"the rate was lowered to keep up, to as few as 1 sample in %u: %" PRIu64
			" samples (%.1f%%) were left out, and the others carry their weight",
			MAX(recorder->pipeline.thinning_factor, 2u), thinned,
			percent_of(thinned, taken)));
	if (totals.throttles)
		TRY_ALLOC(notices_add(&recorder->notices,
				      "Use a lower -F or a higher -c, or raise "
				      "kernel.perf_event_max_sample_rate.",
				      "the kernel throttled the sampling %" PRIu64
				      " times, so some samples are missing",
				      totals.throttles));
	return NULL;
}

static struct error *tell_new_cpus(struct recorder *recorder)
{
	AUTO_VECTOR struct cpu_list online = { 0 };

	if (recorder->options.targets.cpus)
		return NULL;
	error_destroy(cpu_list_online(NULL, &online));
	vector_for_each(cpu, &online)
		if (!cpu_list_has(&recorder->scope.online, *cpu))
			TRY_ALLOC(notices_add(&recorder->notices, "Record again to include it.",
					      "CPU %d came online after the start, and was not "
					      "sampled",
					      *cpu));
	return NULL;
}

/* For a recording that counts no task's time, and so has no [not sampled] to show it. */
static struct error *tell_time_outside_cgroup(struct recorder *recorder)
{
	uint64_t used = recorder->workload.cpu_time, inside;

	if (!own_cgroup_cpu_time(&recorder->cgroup, &inside) || used < inside + LEAST_TIME_OUTSIDE)
		return NULL;
	double percent = percent_of(used - inside, used);

	if (percent >= LEAST_PERCENT_OUTSIDE)
		TRY_ALLOC(notices_add(&recorder->notices,
				      "Use --no-cgroup to follow tasks into other cgroups.",
				      "tasks left the command's cgroup, so %.1f%% of its CPU time "
				      "could not be sampled",
				      percent));
	return NULL;
}

/* Attached tasks have neither a cgroup of ours nor counts of their time. */
static struct error *tell_brief_tasks(struct recorder *recorder)
{
	const struct event *event = recorder->kernel_schema.events.items[0];
	uint64_t births = recorder->pipeline.births, samples = recorder_totals(recorder).samples;

	if (recorder->scope.kind != SCOPE_TASKS || recorder->options.off_cpu ||
	    !attr_measures_time(&event->attr) || births < LEAST_BIRTHS ||
	    samples > births * MOST_SAMPLES_A_BIRTH)
		return NULL;
	TRY_ALLOC(notices_add(
		&recorder->notices, "Record the program's cgroup with -G, or use a higher -F.",
		"brief tasks may hide much of the time: %" PRIu64
		" tasks began, and each may lack a sample, against %" PRIu64 " samples in all",
		births, samples));
	return NULL;
}

static struct error *remove_cgroup(struct recorder *recorder)
{
	if (!own_cgroup_remove(&recorder->cgroup))
		TRY_ALLOC(notices_add(
			&recorder->notices, "Remove it with rmdir once its processes have ended.",
			"the command's cgroup %s could not be removed", recorder->cgroup.name));
	return NULL;
}

struct error *recorder_wait(struct recorder *recorder)
{
	if (!recorder->has_started || !recorder->drain)
		return error_new(ERROR_ARGUMENT, "the recorder is not running");
	await_end(recorder);

	/* What a command uses after the sampling has stopped is not missed. */
	recorder->pipeline.accounts.cpu_time = recorder->workload.cpu_time;

	bool samples_cgroup = recorder->sampler.command_cgroup >= 0, lacked_memory = false;
	uint64_t lost = stop_sampling(recorder, &lacked_memory);

	/* Before the names are stored, since some runtimes write their perf maps as they exit. */
	recorder_end_command(recorder);
	if (samples_cgroup && !recorder->counters.list.count)
		TRY(tell_time_outside_cgroup(recorder));
	TRY(remove_cgroup(recorder));
	TRY(pipeline_stop(&recorder->pipeline));
	TRY(add_last_records(recorder, lost));
	TRY(tell_losses(recorder));
	if (lacked_memory)
		TRY_ALLOC(notices_add(&recorder->notices, "Give perfline more memory.",
				      "the last records were lost for lack of memory"));
	TRY(tell_brief_tasks(recorder));
	TRY(tell_new_cpus(recorder));
	TRY(recorder_set_parts(recorder));
	TRY(pipeline_finish(&recorder->pipeline, &recorder->header, &recorder->notices));
	if (recorder->survivors.are_awaited)
		TRY(survivors_tell(recorder->pipeline.stage, follows_survivors(recorder),
				   &recorder->notices));
	TRY_ALLOC(destination_add_notices(&recorder->destination, &recorder->notices));
	TRY_ALLOC(python_reader_add_notices(&recorder->python, &recorder->notices));
	if (recorder->sleepers)
		TRY(sleepers_finish(recorder->sleepers, &recorder->notices));
	return destination_close(&recorder->destination);
}
