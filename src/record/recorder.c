#include "analysis/live/clock.h"
#include "record/state.h"
#include "record/wakeup.h"

/* Four seconds of full stack copies from two busy CPUs. It is taken only as it fills. */
#define QUEUE_LIMIT (256 * MIB)
#define LARGEST_RING_SIZE (1024 * MIB)

static struct error *check_options(const struct recorder_options *options)
{
	if (options->frequency && options->period)
		return error_with_remedy(
			error_new(ERROR_ARGUMENT, "a frequency and a period contradict each other"),
			"Give either -F or -c.");
	if (options->user_only && options->kernel_only)
		return error_with_remedy(error_new(ERROR_ARGUMENT, "nothing is left to sample"),
					 "Give either --all-user or --all-kernel.");
	if (options->off_cpu && options->targets.cpus)
		return error_with_remedy(error_new(ERROR_ARGUMENT,
						   "waits cannot be measured on some CPUs only: a "
						   "thread may wake on another"),
					 "Leave out -C.");
	if (options->no_wakers && !options->off_cpu)
		return error_with_remedy(
			error_new(ERROR_ARGUMENT,
				  "only a recording of waits has wakers to leave out"),
			"Add --off-cpu, or leave out --no-wakers.");
	if (options->user_callchains && options->kernel_callchains)
		return error_with_remedy(error_new(ERROR_ARGUMENT, "nothing is left of a stack"),
					 "Give either --user-callchains or --kernel-callchains.");
	if (options->branch_filter && options->call_graph == CALL_GRAPH_LBR)
		return error_with_remedy(
			error_new(ERROR_ARGUMENT, "the processor keeps either branches or calls"),
			"With -b or -j, take stacks by --call-graph dwarf or fp.");
	if (options->delay == CONTROL_UNTIL_ENABLED && !options->control)
		return error_with_remedy(
			error_new(ERROR_ARGUMENT, "nothing could ever start the sampling"),
			"A delay of -1 is for `record --control`.");
	if (options->control && (options->off_cpu || options->extra_event_count))
		return error_with_remedy(
			error_new(ERROR_ARGUMENT,
				  "a wait or a call cannot be measured across a pause"),
			"Leave out --control, and choose the time with -D and --duration.");
	if (options->stack_copy > RECORDER_MAX_STACK_COPY)
		return error_new(ERROR_LIMIT, "the kernel copies at most %d bytes of a stack",
				 RECORDER_MAX_STACK_COPY);
	if (options->ring_size > LARGEST_RING_SIZE)
		return error_new(ERROR_LIMIT, "a ring can have at most 1 GiB");
	if (options->compression < 0 || options->compression > WRITER_MAX_COMPRESSION)
		return error_new(ERROR_ARGUMENT, "the level of compression must be from 0 to %d",
				 WRITER_MAX_COMPRESSION);
	return NULL;
}

struct error *recorder_create(const struct recorder_options *options, struct recorder **result)
{
	TRY(check_options(options));
	TRY(piece_options_check(&options->pieces, options->path));

	AUTO(recorder) struct recorder *recorder = calloc(1, sizeof(*recorder));

	TRY_ALLOC(recorder);
	recorder->options = *options;
	if (options->command && !options->command[0])
		recorder->options.command = NULL;
	recorder->workload = NO_WORKLOAD;
	recorder->cgroup = NO_OWN_CGROUP;
	recorder->destination = NO_DESTINATION;
	recorder->part_bytes = OUTPUT_TO_MEMORY;
	recorder->wakeup_fd = -1;
	recorder->control = NO_CONTROL;
	queue_init(&recorder->queue, QUEUE_LIMIT);
	sampler_init(&recorder->sampler, &recorder->plan, &recorder->rings);
	if (options->control)
		TRY(control_open(&recorder->control, options->control));
	python_reader_init(&recorder->python, &recorder->sampler, &recorder->kernel_schema);
	TRY(scope_init(&recorder->scope, &recorder->options));
	TRY(plan_init(&recorder->plan, &recorder->options, &recorder->scope, &recorder->notices));
	TRY(wakeup_create(&recorder->wakeup_fd));
	*result = TAKE(recorder);
	return NULL;
}

void recorder_destroy(struct recorder *recorder)
{
	python_reader_stop(&recorder->python);
	if (recorder->sleepers)
		sleepers_stop(recorder->sleepers);
	if (recorder->drain)
		drain_destroy(recorder->drain);
	sampler_deinit(&recorder->sampler);
	rings_deinit(&recorder->rings);
	if (recorder->workload.control_fd < 0)
		recorder_end_command(recorder);
	workload_deinit(&recorder->workload);
	own_cgroup_remove(&recorder->cgroup);
	pipeline_deinit(&recorder->pipeline);
	if (recorder->sleepers)
		sleepers_destroy(recorder->sleepers);
	counters_deinit(&recorder->counters);
	python_reader_deinit(&recorder->python);
	queue_deinit(&recorder->queue);
	destination_deinit(&recorder->destination);
	schema_deinit(&recorder->kernel_schema);
	schema_deinit(&recorder->file_schema);
	vector_deinit(&recorder->header.command_line);
	vector_deinit(&recorder->header.build_ids);
	vector_deinit(&recorder->header.parts);
	vector_deinit(&recorder->header.clock.anchors);
	output_deinit(&recorder->part_bytes);
	arena_deinit(&recorder->arena);
	notices_deinit(&recorder->notices);
	plan_deinit(&recorder->plan);
	scope_deinit(&recorder->scope);
	control_deinit(&recorder->control);
	cleanup_close(&recorder->wakeup_fd);
	free(recorder);
}

struct error *recorder_set_parts(struct recorder *recorder)
{
	struct output *bytes = &recorder->part_bytes;

	bytes->size = 0;
	recorder_part_encode(&recorder->part, bytes);
	TRY(output_flush(bytes));

	struct part part = { PART_RECORDER, RECORDER_PART_VERSION, (const uint8_t *)bytes->bytes,
			     bytes->size };

	recorder->header.parts.count = 0;
	TRY_ALLOC(vector_push(&recorder->header.parts, part));
	TRY_ALLOC(vector_append(&recorder->header.parts, recorder->options.extra_parts,
				recorder->options.extra_part_count));
	return NULL;
}

void recorder_note_sampling(struct recorder *recorder, uint64_t time)
{
	recorder->sampling_since = time;
	recorder->pipeline.blocked.sampling_since = time;
	recorder->part.start_time = recorder_record_time(recorder, time);
}

void recorder_skip_delay(struct recorder *recorder)
{
	recorder->start_time = record_clock_now(recorder->plan.clock_offset);
	recorder_note_sampling(recorder, recorder->start_time);
	recorder->options.delay = 0;
	sampler_switch(&recorder->sampler, NULL, true);
}

void recorder_stop(struct recorder *recorder, int signal)
{
	recorder->stop_signal = signal;
	recorder->stop_requests++;
	wakeup_send(recorder->wakeup_fd);
}

void recorder_switch_output(struct recorder *recorder)
{
	recorder->pipeline.switch_asked_at = record_clock_now(recorder->plan.clock_offset);
}

void recorder_let_go(struct recorder *recorder, bool lets_go)
{
	if (lets_go)
		stop_permit_withdraw(&recorder->python.permit);
	else
		recorder->python.permit.is_withdrawn = false;
}

struct recorder_totals recorder_totals(const struct recorder *recorder)
{
	const struct pipeline *pipeline = &recorder->pipeline;

	return (struct recorder_totals){
		.samples = pipeline->samples,
		.lost = pipeline->lost,
		.throttles = pipeline->throttles,
		.written_bytes = pipeline->written_bytes,
	};
}

const struct schema *recorder_schema(const struct recorder *recorder)
{
	return &recorder->file_schema;
}

bool recorder_take_notices(struct recorder *recorder, struct notices *into)
{
	if (!notices_add_all(into, &recorder->notices))
		return false;
	recorder->notices.list.count = 0;
	return true;
}

int recorder_exit_status(const struct recorder *recorder)
{
	return recorder->exit_status;
}
