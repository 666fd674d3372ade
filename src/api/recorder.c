#include "perfline/recorder.h"

#include <errno.h>
#include <signal.h>

#include "api/boundary.h"
#include "record/recorder.h"

#define KNOWN_FLAGS                                                                            \
	(PERFLINE_RECORDER_SELF | PERFLINE_RECORDER_NO_INHERIT | PERFLINE_RECORDER_USER_ONLY | \
	 PERFLINE_RECORDER_OFF_CPU | PERFLINE_RECORDER_NO_ARGUMENTS)

static const enum call_graph call_graphs[] = {
	[PERFLINE_CALL_GRAPH_UNWOUND] = CALL_GRAPH_UNWOUND,
	[PERFLINE_CALL_GRAPH_FRAME_POINTERS] = CALL_GRAPH_FRAME_POINTERS,
	[PERFLINE_CALL_GRAPH_NONE] = CALL_GRAPH_NONE,
};

struct perfline_recorder {
	struct recorder *inner;
	struct notices notices;
	/* Copies of what the options point at, which the inner recorder needs while it lives. */
	struct arena arena;
	const char *events;
};

static struct error *check_options(const struct perfline_recorder_options *options)
{
	bool self = options->flags & PERFLINE_RECORDER_SELF;

	TRY(options_check_flags(options->flags, KNOWN_FLAGS));
	if (options->call_graph >= ARRAY_SIZE(call_graphs))
		return error_new(ERROR_UNSUPPORTED, "that kind of call graph is unknown");
	if (!options->path)
		return error_with_remedy(error_new(ERROR_ARGUMENT, "the recording has no path"),
					 "Set the options' path.");
	if (!!options->command + !!options->pid_count + self != 1)
		return error_with_remedy(
			error_new(ERROR_ARGUMENT, "it is not clear what to record"),
			"Set exactly one of command, pids and PERFLINE_RECORDER_SELF.");
	if (options->frequency && options->period)
		return error_with_remedy(
			error_new(ERROR_ARGUMENT, "both frequency and period are set"),
			"Set only one of them.");
	return NULL;
}

static struct error *copy_target(struct arena *arena,
				 const struct perfline_recorder_options *options,
				 struct recorder_options *inner)
{
	pid_t self = getpid();

	if (options->command)
		return options_copy_command(options->command, arena, &inner->command);
	if (options->pid_count)
		return options_join_pids(options->pids, options->pid_count, arena,
					 &inner->targets.pids);
	/* Held back, so that the work of starting is not among the samples. */
	inner->delay = 1;
	return options_join_pids(&self, 1, arena, &inner->targets.pids);
}

static struct error *start(struct perfline_recorder *recorder,
			   const struct perfline_recorder_options *given)
{
	struct perfline_recorder_options options;

	TRY(options_copy(&options, sizeof(options), given));
	TRY(check_options(&options));
	struct recorder_options inner = {
		.no_inherit = options.flags & PERFLINE_RECORDER_NO_INHERIT,
		.events = &recorder->events,
		.event_count = !!options.events,
		.frequency = options.frequency,
		.period = options.period,
		.user_only = options.flags & PERFLINE_RECORDER_USER_ONLY,
		.call_graph = call_graphs[options.call_graph],
		.off_cpu = options.flags & PERFLINE_RECORDER_OFF_CPU,
		.no_arguments = options.flags & PERFLINE_RECORDER_NO_ARGUMENTS,
	};

	TRY_ALLOC(inner.path = arena_string(&recorder->arena, options.path));
	if (options.events)
		TRY_ALLOC(recorder->events = arena_string(&recorder->arena, options.events));
	TRY(copy_target(&recorder->arena, &options, &inner));
	TRY(recorder_create(&inner, &recorder->inner));
	TRY(recorder_start(recorder->inner));
	TRY_ALLOC(recorder_take_notices(recorder->inner, &recorder->notices));
	if (inner.delay)
		recorder_skip_delay(recorder->inner);
	return NULL;
}

struct perfline_error *perfline_recorder_start(const struct perfline_recorder_options *options,
					       struct perfline_recorder **recorder)
{
	/* The caller's signal handler may look at `*recorder`, and must not find half of one. */
	struct perfline_recorder *made = calloc(1, sizeof(*made));

	*recorder = NULL;
	struct error *error = made ? start(made, options) : error_no_memory();

	if (error)
		perfline_recorder_destroy(made);
	else
		*recorder = made;
	return public_error(error);
}

void perfline_recorder_stop(struct perfline_recorder *recorder)
{
	int saved = errno;

	recorder_stop(recorder->inner, SIGTERM);
	errno = saved;
}

struct perfline_error *perfline_recorder_wait(struct perfline_recorder *recorder)
{
	struct error *error = recorder_wait(recorder->inner);

	if (!recorder_take_notices(recorder->inner, &recorder->notices) && !error)
		error = error_no_memory();
	return public_error(error);
}

int perfline_recorder_exit_status(const struct perfline_recorder *recorder)
{
	return recorder_exit_status(recorder->inner);
}

const struct perfline_notice *perfline_recorder_notice_at(const struct perfline_recorder *recorder,
							  size_t index)
{
	return public_notice_at(&recorder->notices, index);
}

void perfline_recorder_destroy(struct perfline_recorder *recorder)
{
	if (!recorder)
		return;
	if (recorder->inner)
		recorder_destroy(recorder->inner);
	notices_deinit(&recorder->notices);
	arena_deinit(&recorder->arena);
	free(recorder);
}
