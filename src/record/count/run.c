/* One run of a counting: from the opening of its counters to their last reading. */
#include <poll.h>
#include <signal.h>
#include <sys/resource.h>

#include "base/clock.h"
#include "record/count/state.h"
#include "record/events/descriptors.h"
#include "record/wakeup.h"

/* Where nothing can be polled for the end of the targets. */
#define LOOK_AGAIN (20 * NS_PER_MS)
#define NEVER UINT64_MAX

struct count_run {
	struct counting *counting;
	struct counts *counts;
	struct workload workload;
	struct counter_set counters;
	struct rlimit open_files; /* as it was before the counters raised it */
	bool has_command;
	bool was_told_to_stop;
	uint64_t start;
	uint64_t last_reading;
	uint64_t enable_at;
	uint64_t intervals;
};

static uint64_t now(void)
{
	return clock_read(CLOCK_MONOTONIC);
}

static void run_deinit(struct count_run *run)
{
	counter_set_deinit(&run->counters);
	workload_deinit(&run->workload);
	/* The next run's command must get the same limit as this one's. */
	if (run->open_files.rlim_max)
		setrlimit(RLIMIT_NOFILE, &run->open_files);
}

static struct error *tell(const struct count_run *run, const struct control_command *command,
			  bool is_done)
{
	const struct counting *counting = run->counting;
	CLEANUP(schema_deinit) struct schema schema = { 0 };
	struct event *event;

	if (!counting->options.on_control)
		return NULL;
	vector_for_each(choice, &counting->events.choices.list) {
		TRY(schema_add_event(&schema, &choice->attr, choice->name, &event));
		event->leader = choice->leader;
	}
	counting->options.on_control(&schema, command, is_done);
	return NULL;
}

static struct error *obey(struct count_run *run)
{
	struct control *control = &run->counting->control;
	struct control_command command;

	for (unsigned count = 0;
	     count < CONTROL_COMMANDS_AT_A_TIME && control_next(control, &command); count++) {
		bool is_done = command.verb != CONTROL_UNKNOWN;

		if (command.verb == CONTROL_ENABLE || command.verb == CONTROL_DISABLE)
			is_done = counter_set_switch(&run->counters, command.argument,
						     command.verb == CONTROL_ENABLE);
		run->was_told_to_stop |= command.verb == CONTROL_STOP;
		TRY(tell(run, &command, is_done));
		if (command.verb != CONTROL_UNKNOWN)
			control_acknowledge(control);
	}
	return NULL;
}

static struct error *take_reading(struct count_run *run, uint64_t time)
{
	const struct counting_options *options = &run->counting->options;

	run->counts->elapsed = (struct spread){ 1, (double)(time - run->last_reading) };
	run->last_reading = time;
	TRY(counter_set_read(&run->counters, run->counts));
	if (!options->interval)
		return NULL;
	run->intervals++;
	return options->on_interval(options->context, run->counts, time - run->start);
}

static void wait_until(struct count_run *run, uint64_t deadline)
{
	struct pollfd fds[] = { { run->counting->wakeup_fd, POLLIN },
				{ run->workload.exit_fd, POLLIN },
				{ run->counting->control.fd, POLLIN } };
	uint64_t time = now(), wait = deadline > time ? deadline - time : 0;

	if (run->has_command ? run->workload.exit_fd < 0 : run->counting->scope.kind == SCOPE_TASKS)
		wait = MIN(wait, run->has_command ? NS_PER_MS : LOOK_AGAIN);
	wait = MIN(wait, 60 * NS_PER_SECOND);
	ppoll(fds, ARRAY_SIZE(fds),
	      &(struct timespec){ (time_t)(wait / NS_PER_SECOND), (long)(wait % NS_PER_SECOND) },
	      NULL);
	wakeup_clear(run->counting->wakeup_fd);
}

static bool has_ended(struct count_run *run)
{
	const struct scope *scope = &run->counting->scope;

	if (run->counting->stop_requests || run->was_told_to_stop)
		return true;
	if (run->has_command)
		return workload_has_ended(&run->workload);
	return scope->kind == SCOPE_TASKS && scope_tasks_have_ended(scope);
}

static struct error *watch(struct count_run *run)
{
	const struct counting_options *options = &run->counting->options;
	uint64_t end = options->timeout ? saturating_add(run->start, options->timeout) : NEVER;
	uint64_t next = options->interval ? saturating_add(run->start, options->interval) : NEVER;

	for (uint64_t time = now(); time < end && !has_ended(run); time = now()) {
		if (time >= run->enable_at) {
			run->enable_at = NEVER;
			counter_set_switch(&run->counters, NULL, true);
			TRY(tell(run, &(struct control_command){ CONTROL_ENABLE }, true));
		}
		if (time >= next) {
			if (run->intervals + 1 == options->interval_count)
				break;
			TRY(take_reading(run, time));
			next += ALIGN_UP(time - next + 1, options->interval);
		}
		wait_until(run, MIN(MIN(end, next), run->enable_at));
		TRY(obey(run));
	}
	return NULL;
}

/* Gives the exit status. It is no failure to die of a signal that the user did not send. */
static int end_command(struct count_run *run)
{
	struct counting *counting = run->counting;
	struct workload *workload = &run->workload;
	bool is_ours_to_end = workload->pid && !counting->stop_requests;

	workload_end(workload, is_ours_to_end ? SIGTERM : counting->stop_signal,
		     &counting->stop_requests, &counting->notices);
	return is_ours_to_end && workload->fatal_signal ? 0 : workload->exit_status;
}

static struct error *start(struct count_run *run)
{
	struct counting *counting = run->counting;
	const struct counting_options *options = &counting->options;
	uint64_t limit;

	TRY(counting_find_targets(counting, run->workload.pid, &run->counters));
	getrlimit(RLIMIT_NOFILE, &run->open_files);
	TRY(descriptors_reserve(counter_set_most_descriptors(&run->counters), &limit));
	TRY(counter_set_open(&run->counters));
	TRY(counting_note_new_threads(counting, &run->counters));
	if (run->counters.kernel_denied)
		TRY_ALLOC(notices_add(
			&counting->notices,
			"Run as root, or set kernel.perf_event_paranoid=1, to count it.",
			"this user may not count in the kernel, where switches and "
			"migrations happen"));
	if (options->delay)
		TRY(tell(run, &(struct control_command){ CONTROL_DISABLE }, true));
	run->start = run->last_reading = now();
	run->enable_at = options->delay ? saturating_add(run->start, options->delay) : NEVER;
	if (!options->delay && !run->counters.starts_at_exec)
		counter_set_switch(&run->counters, NULL, true);
	return run->has_command ? workload_release(&run->workload) : NULL;
}

static void note_usage(const struct workload *workload, struct counts *counts)
{
	counts->user_time = (struct spread){ 1, (double)workload->user_time };
	counts->system_time =
		(struct spread){ 1, (double)(workload->cpu_time - workload->user_time) };
	counts->peak_memory = (struct spread){ 1, (double)workload->peak_memory };
}

struct error *counting_run_once(struct counting *counting, char *const *command,
				enum workload_output output, struct counts *counts, int *status)
{
	const struct counting_options *options = &counting->options;
	bool counts_command = counting->scope.kind == SCOPE_COMMAND;
	CLEANUP(run_deinit)
	struct count_run run = {
		.counting = counting,
		.counts = counts,
		.workload = NO_WORKLOAD,
		.counters = { &counting->events, options->kernel, options->split,
			      options->no_inherit, options->no_scaling,
			      counts_command && !options->delay },
		.has_command = command,
	};

	*counts = (struct counts){ .rows = counts->rows };
	if (command)
		TRY(workload_hold(&run.workload, command, output, NULL));
	struct error *error = start(&run);

	*status = run.workload.exit_status;
	if (error)
		return error;
	error = watch(&run);
	uint64_t end = now();
	bool ended_by_itself = command && workload_has_ended(&run.workload);

	counter_set_switch(&run.counters, NULL, false);
	if (ended_by_itself && counts_command && !options->interval)
		note_usage(&run.workload, counts);
	error = error ?: take_reading(&run, end);
	*status = end_command(&run);
	return error;
}
