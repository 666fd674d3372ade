#include "record/count/state.h"
#include "record/wakeup.h"

static struct error *refuse(const char *cause, const char *remedy)
{
	return error_with_remedy(error_new(ERROR_ARGUMENT, "%s", cause), "%s", remedy);
}

static struct error *check_options(const struct counting_options *options,
				   const struct scope *scope)
{
	if (options->split == SPLIT_BY_CPU && scope_follows_tasks(scope))
		return refuse("counts for each CPU need CPUs to count", "Add -a or -C.");
	if (options->split == SPLIT_BY_THREAD && scope->kind != SCOPE_TASKS)
		return refuse("counts for each thread need running threads", "Add -p or -t.");
	if (scope->kind == SCOPE_TASKS && options->targets.cpus)
		return refuse("a task is counted on whichever CPU it runs", "Leave out -C.");
	if ((options->runs != 1 || options->warmups) &&
	    (!options->command || options->split == SPLIT_BY_THREAD || options->interval))
		return refuse("only the whole run of a command can be repeated",
			      "Give a command, and neither -I nor --per-thread.");
	if (options->interval_count && !options->interval)
		return refuse("there are no intervals to count", "Add -I.");
	if (options->user_only && options->kernel_only)
		return refuse("nothing is both in user space and in the kernel",
			      "Give one of --all-user and --all-kernel.");
	if (options->delay == CONTROL_UNTIL_ENABLED && !options->control)
		return refuse("nothing would enable the events", "Add --control, or give a delay.");
	return NULL;
}

static void choose_levels(struct counted_events *events, const struct counting_options *options)
{
	vector_for_each(choice, &events->choices.list) {
		if (choice->fixed & EVENT_FIXED_LEVELS ||
		    options->user_only == options->kernel_only)
			continue;
		attr_set(&choice->attr,
			 options->user_only ? ATTR_EXCLUDE_KERNEL : ATTR_EXCLUDE_USER, true);
		choice->fixed |= EVENT_FIXED_LEVELS;
	}
}

struct error *counting_create(const struct counting_options *options, struct counting **counting)
{
	AUTO(counting) struct counting *made = malloc(sizeof(*made));

	TRY_ALLOC(made);
	*made = (struct counting){ *options, .scope.proc.fd = -1, .control = NO_CONTROL,
				   .wakeup_fd = -1 };
	if (options->control)
		TRY(control_open(&made->control, options->control));
	TRY(scope_init(&made->scope, &(struct recorder_options){ .command = options->command,
								 .targets = options->targets }));
	TRY(check_options(options, &made->scope));
	if (!options->no_events)
		TRY(counted_events_init(&made->events, options->events, options->event_count,
					options->detail, !scope_follows_tasks(&made->scope)));
	choose_levels(&made->events, options);
	TRY(wakeup_create(&made->wakeup_fd));
	*counting = TAKE(made);
	return NULL;
}

void counting_destroy(struct counting *counting)
{
	scope_deinit(&counting->scope);
	counted_events_deinit(&counting->events);
	control_deinit(&counting->control);
	notices_deinit(&counting->notices);
	arena_deinit(&counting->arena);
	cleanup_close(&counting->wakeup_fd);
	free(counting);
}

#define SHELL_COMMAND(line) \
	((char *const[]){ (char *)"/bin/sh", (char *)"-c", (char *)(line), NULL })

static struct error *run_hook(const char *line)
{
	CLEANUP(workload_deinit) struct workload workload = NO_WORKLOAD;

	if (!line)
		return NULL;
	TRY(workload_hold(&workload, SHELL_COMMAND(line), WORKLOAD_OUTPUT_SHARED, NULL));
	TRY(workload_release(&workload));
	workload_wait(&workload);
	if (!workload.exit_status)
		return NULL;
	return error_with_remedy(
		error_new(ERROR_SYSTEM, "\"%s\" exited with %d", line, workload.exit_status),
		"If that is no failure, add \"|| true\" to it.");
}

static struct error *run_between_hooks(struct counting *counting, char *const *command,
				       enum workload_output output, struct counts *counts)
{
	int status = 0;

	TRY(run_hook(counting->options.before));
	struct error *error = counting_run_once(counting, command, output, counts, &status);

	counting->exit_status = status ?: counting->exit_status;
	return error ?: run_hook(counting->options.after);
}

static bool wants_run(const struct counting *counting, uint64_t done)
{
	const struct counting_options *options = &counting->options;

	return !done ||
	       (!counting->stop_requests &&
		(!options->runs || done < saturating_add(options->warmups, options->runs)));
}

struct error *counting_run(struct counting *counting, struct counts *counts)
{
	const struct counting_options *options = &counting->options;
	CLEANUP(counts_deinit) struct counts run = { 0 };

	for (uint64_t done = 0; wants_run(counting, done); done++) {
		TRY(run_between_hooks(counting, options->command, WORKLOAD_OUTPUT_SHARED, &run));
		/* A run that was cut short would spoil the mean of whole ones. */
		if (counting->stop_requests ? !counts->elapsed.count : done >= options->warmups)
			TRY(counts_add_run(counts, &run));
	}
	return NULL;
}

static struct error *run_pair(struct counting *counting, const char *const lines[2],
			      uint64_t number, struct counts pair[2])
{
	/* Each goes first in every other pair, so that neither always finds the caches warm. */
	for (uint64_t turn = number; turn < number + 2 && !counting->stop_requests; turn++) {
		TRY(run_between_hooks(counting, SHELL_COMMAND(lines[turn % 2]),
				      WORKLOAD_OUTPUT_NONE, &pair[turn % 2]));
		if (counting->exit_status && !counting->stop_requests)
			return error_with_remedy(
				error_new(ERROR_SYSTEM, "\"%s\" exited with %d", lines[turn % 2],
					  counting->exit_status),
				"Run it alone to see why. If that is no failure, add \"|| true\".");
	}
	return NULL;
}

struct error *counting_compare(struct counting *counting, const char *const lines[2],
			       struct comparison *comparison)
{
	const struct counting_options *options = &counting->options;
	uint64_t total = options->runs ? saturating_add(options->warmups, options->runs) : 0;
	struct counts pair[2] = { 0 };
	struct error *error = NULL;

	for (uint64_t done = 0; !error && wants_run(counting, done); done++) {
		error = progress_report(&options->progress,
					done < options->warmups ? "warming up" : "comparing", done,
					total);
		error = error ?: run_pair(counting, lines, done, pair);
		if (!error && done >= options->warmups && !counting->stop_requests)
			error = comparison_add(comparison, pair);
	}
	counts_deinit(&pair[0]);
	counts_deinit(&pair[1]);
	if (!error && !comparison->pairs)
		return error_new(ERROR_CANCELLED, "interrupted before both commands had run");
	return error;
}

void counting_stop(struct counting *counting, int signal)
{
	counting->stop_signal = signal;
	counting->stop_requests++;
	wakeup_send(counting->wakeup_fd);
}

int counting_exit_status(const struct counting *counting)
{
	return counting->exit_status;
}

const struct notices *counting_notices(const struct counting *counting)
{
	return &counting->notices;
}
