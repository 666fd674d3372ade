#include "perfline/counting.h"

#include <errno.h>
#include <signal.h>

#include "api/boundary.h"
#include "record/count/counting.h"

struct perfline_counting {
	struct counting *inner;
	struct counts counts;
	bool has_run;
	/* Copies of what the options point at, which the inner counting needs while it lives. */
	struct arena arena;
	const char *events;
};

static struct error *counting_init(struct perfline_counting *counting,
				   const struct perfline_counting_options *given)
{
	struct perfline_counting_options options;

	TRY(options_copy(&options, sizeof(options), given));
	TRY(options_check_flags(options.flags,
				PERFLINE_COUNTING_NO_INHERIT | PERFLINE_COUNTING_USER_ONLY));
	if (!!options.command + !!options.pid_count != 1)
		return error_with_remedy(error_new(ERROR_ARGUMENT, "it is not clear what to count"),
					 "Set exactly one of command and pids.");
	struct counting_options inner = {
		.events = &counting->events,
		.event_count = !!options.events,
		.user_only = options.flags & PERFLINE_COUNTING_USER_ONLY,
		.no_inherit = options.flags & PERFLINE_COUNTING_NO_INHERIT,
		.timeout = options.timeout,
		.runs = 1,
	};

	if (options.events)
		TRY_ALLOC(counting->events = arena_string(&counting->arena, options.events));
	if (options.command)
		TRY(options_copy_command(options.command, &counting->arena, &inner.command));
	TRY(options_join_pids(options.pids, options.pid_count, &counting->arena,
			      &inner.targets.pids));
	return counting_create(&inner, &counting->inner);
}

struct perfline_error *perfline_counting_create(const struct perfline_counting_options *options,
						struct perfline_counting **counting)
{
	/* The caller's signal handler may look at `*counting`, and must not find half of one. */
	struct perfline_counting *made = calloc(1, sizeof(*made));

	*counting = NULL;
	struct error *error = made ? counting_init(made, options) : error_no_memory();

	if (error)
		perfline_counting_destroy(made);
	else
		*counting = made;
	return public_error(error);
}

void perfline_counting_destroy(struct perfline_counting *counting)
{
	if (!counting)
		return;
	if (counting->inner)
		counting_destroy(counting->inner);
	counts_deinit(&counting->counts);
	arena_deinit(&counting->arena);
	free(counting);
}

struct perfline_error *perfline_counting_run(struct perfline_counting *counting)
{
	if (counting->has_run)
		return public_error(
			error_with_remedy(error_new(ERROR_ARGUMENT, "the counting has already run"),
					  "Create one for each run."));
	counting->has_run = true;
	return public_error(counting_run(counting->inner, &counting->counts));
}

void perfline_counting_stop(struct perfline_counting *counting)
{
	int saved = errno;

	counting_stop(counting->inner, SIGTERM);
	errno = saved;
}

int perfline_counting_exit_status(const struct perfline_counting *counting)
{
	return counting_exit_status(counting->inner);
}

uint64_t perfline_counting_duration(const struct perfline_counting *counting)
{
	return (uint64_t)counting->counts.elapsed.mean;
}

const struct perfline_notice *perfline_counting_notice_at(const struct perfline_counting *counting,
							  size_t index)
{
	return public_notice_at(counting_notices(counting->inner), index);
}

const struct perfline_count *perfline_counting_count_at(const struct perfline_counting *counting,
							size_t index)
{
	const struct counts *counts = &counting->counts;

	return index < counts->rows.count ? (const void *)&counts->rows.items[index] : NULL;
}

static const struct count *row_of(const struct perfline_count *count)
{
	return (const struct count *)count;
}

const char *perfline_count_event_name(const struct perfline_count *count)
{
	return row_of(count)->event;
}

bool perfline_count_is_supported(const struct perfline_count *count)
{
	return row_of(count)->supported;
}

/* The command shows a clock in perf's milliseconds. All times of the library are nanoseconds. */
bool perfline_count_value(const struct perfline_count *count, double *value)
{
	const struct count *row = row_of(count);

	*value = row->value.mean * (row->kind == COUNT_CLOCK ? 1 : row->scale);
	return row->value.count;
}

const char *perfline_count_unit(const struct perfline_count *count)
{
	return row_of(count)->kind == COUNT_CLOCK ? "ns" : row_of(count)->unit;
}

double perfline_count_running_share(const struct perfline_count *count)
{
	const struct count *row = row_of(count);

	return row->enabled ? (double)row->running / (double)row->enabled : !!row->value.count;
}
