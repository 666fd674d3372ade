#include "record/output/pipeline.h"

#include "analysis/live/runtimes/runtimes.h"
#include "base/clock.h"
#include "base/workers.h"
#include "format/write/encode.h"
#include "record/target/sibling_threads.h"
#include "record/wakeup.h"

/* With the two rounds that the live stage holds back, this is what SIGKILL can lose. */
#define FLUSH_INTERVAL (100 * NS_PER_MS)
/* With that, and the time that the disk takes, this is what a reboot can lose. */
#define SYNC_INTERVAL (190 * NS_PER_MS)

static struct error *append_to_file(void *context, const void *records, size_t size)
{
	return writer_append(context, records, size);
}

static bool is_stored(const struct pipeline *pipeline, const struct raw_record *sample)
{
	const struct plan *plan = pipeline->plan;
	struct origin origin;

	return planned_is_stored(vector_last(&plan->events)) ||
	       !origin_decode(pipeline->schema, sample, &origin) ||
	       planned_is_stored(&plan->events.items[origin.event->index]);
}

static void take_census(struct pipeline *pipeline, const void *records, size_t size)
{
	struct record_walk walk = { records, (const uint8_t *)records + size, 1 };
	struct raw_record raw;
	struct record record;
	uint64_t samples = 0;

	while (record_walk_next(&walk, &raw)) {
		bool is_loss = raw.type == WIRE_RECORD_LOST || raw.type == WIRE_RECORD_LOST_SAMPLES;

		samples += raw.type == WIRE_RECORD_SAMPLE && is_stored(pipeline, &raw);
		if (raw.type == WIRE_RECORD_FORK && !(raw.misc & WIRE_MISC_FORK_FROM_PROC))
			pipeline->births++;
		if (raw.type == WIRE_RECORD_THROTTLE)
			pipeline->throttles++;
		if (is_loss && record_decode(pipeline->schema, &raw, &record))
			pipeline->lost += record.lost.count;
	}
	pipeline->samples += samples;
}

struct error *pipeline_add(struct pipeline *pipeline, struct output *records)
{
	TRY(output_flush(records));
	if (!records->size)
		return NULL;
	take_census(pipeline, records->bytes, records->size);
	if (pipeline->migrations.schema)
		TRY(migrations_note_births(&pipeline->migrations, records->bytes, records->size));
	return live_stage_push(pipeline->stage,
			       &(struct live_block){ records->bytes, records->size });
}

struct error *pipeline_mark_time(struct pipeline *pipeline, uint64_t time)
{
	CLEANUP(output_deinit) struct output records = OUTPUT_TO_MEMORY;
	const struct recorder_options *options = pipeline->plan->options;
	const struct event *event = pipeline->schema->events.items[0];
	struct record record = {
		.type = WIRE_RECORD_LOST_SAMPLES,
		.origin = { .event = event, .time = time, .pid = -1, .tid = -1 },
		.lost.id = event->ids.count ? event->ids.items[0] : 0,
	};

	if (!time || !(options->off_cpu || options->switch_events))
		return NULL;
	TRY_ALLOC(record_encode(&records, &record));
	return pipeline_add(pipeline, &records);
}

static struct error *introduce_migrated(struct pipeline *pipeline, const struct batch *batches)
{
	CLEANUP(output_deinit) struct output records = OUTPUT_TO_MEMORY;
	struct migrations *migrations = &pipeline->migrations;

	for (const struct batch *batch = batches; batch; batch = batch->next)
		TRY(migrations_note_births(migrations, batch->bytes, batch->size));
	for (const struct batch *batch = batches; batch; batch = batch->next)
		TRY(migrations_introduce(migrations, batch->bytes, batch->size, &records));
	return pipeline_add(pipeline, &records);
}

static struct error *flush_if_due(struct pipeline *pipeline, uint64_t round_start)
{
	uint64_t now = clock_read(CLOCK_MONOTONIC);
	/* The stage has handed on all that is older than the round before. */
	uint64_t horizon = pipeline->last_round_start;

	pipeline->last_round_start = round_start;
	if ((!pipeline->writer && !pipeline->pieces) || now < pipeline->last_flush + FLUSH_INTERVAL)
		return NULL;
	pipeline->last_flush = now;
	if (plan_has(pipeline->plan, CAPABILITY_CLOCK_ID))
		TRY(pipeline_mark_time(pipeline, round_start));
	bool syncs = now >= pipeline->last_sync + SYNC_INTERVAL;

	if (syncs)
		pipeline->last_sync = now;
	if (pipeline->pieces) {
		TRY(piece_writer_flush(pipeline->pieces, horizon, pipeline->switch_asked_at,
				       syncs));
		pipeline->written_bytes = piece_writer_written_bytes(pipeline->pieces);
		return NULL;
	}
	TRY(writer_end_round(pipeline->writer));
	TRY(writer_flush(pipeline->writer));
	if (syncs && pipeline->sync_fd >= 0)
		syncer_request(&pipeline->syncer, pipeline->sync_fd);
	pipeline->written_bytes = writer_totals(pipeline->writer).written_bytes;
	return NULL;
}

static struct error *take_batch(struct pipeline *pipeline, struct batch *taken)
{
	AUTO_FREE struct batch *batch = taken;
	bool ends_round = batch->ends_round;
	uint64_t round_start = batch->round_start;

	pipeline->thinned += batch->thinned;
	pipeline->encoder.thinned += batch->thinned;
	pipeline->thinning_factor = MAX(pipeline->thinning_factor, batch->thinning_factor);
	if (batch->has_exit && atomic_exchange(&pipeline->tells_of_exit, false))
		wakeup_send(pipeline->failure_fd);
	TRY(rescan_note(&pipeline->rescan, batch));
	if (batch->size && pipeline->watched.count)
		sibling_threads_sift(pipeline->plan, pipeline->schema, &pipeline->watched, batch);
	if (batch->size && pipeline->duplicates.schema)
		TRY(duplicates_remove(&pipeline->duplicates, batch));
	take_census(pipeline, batch->bytes, batch->size);
	if (batch->still_size) {
		pipeline->samples++;
		TRY(live_stage_push_still(pipeline->stage, (const struct still *)batch->bytes));
	}
	if (batch->size) {
		struct live_block block = { batch->bytes, batch->size, free };

		block.context = TAKE(batch);
		TRY(live_stage_push(pipeline->stage, &block));
	}
	if (!ends_round)
		return NULL;
	TRY(live_stage_end_round(pipeline->stage));
	pipeline->samples -= live_stage_take_dropped(pipeline->stage);
	pipeline->queue->wants_each_round = live_stage_dates_maps(pipeline->stage);
	return flush_if_due(pipeline, round_start);
}

static void run_pipeline(void *context)
{
	struct pipeline *pipeline = context;
	struct error *error = NULL;

	for (struct batch *batches; !error && (batches = queue_take_round(pipeline->queue));) {
		if (pipeline->migrations.schema)
			error = introduce_migrated(pipeline, batches);
		while (batches) {
			struct batch *batch = batches;

			batches = batch->next;
			if (error)
				free(batch);
			else
				error = take_batch(pipeline, batch);
		}
	}
	if (!error)
		return;
	pipeline->error = error;
	pipeline->has_failed = true;
	wakeup_send(pipeline->failure_fd);
}

struct error *pipeline_start(struct pipeline *pipeline, struct queue *queue, int failure_fd)
{
	pipeline->queue = queue;
	pipeline->failure_fd = failure_fd;
	return helper_thread_start(&pipeline->helper, "perfline-write", run_pipeline, pipeline);
}

struct error *pipeline_open(struct pipeline *pipeline, const struct pipeline_options *options)
{
	const struct recorder_options *requested = options->plan->options;
	const struct destination *destination = options->destination;
	struct live_stage_options live = {
		.schema = options->kernel_schema,
		.keep_raw_stacks = requested->call_graph == CALL_GRAPH_RAW,
		.no_arguments = requested->no_arguments,
		.drops_outside_samples = options->in_own_cgroup,
		.runtimes = requested->no_runtime_frames ? NULL : known_runtimes,
		.python_source = options->python_source,
		.unstored_events =
			(uint32_t)options->plan->events.count - plan_stored_events(options->plan),
		.threads = workers_count(0),
	};

	pipeline->schema = options->kernel_schema;
	pipeline->plan = options->plan;
	TRY_ALLOC(vector_append(&pipeline->watched, options->watched->items,
				options->watched->count));
	if (options->may_duplicate)
		pipeline->duplicates =
			(struct duplicates){ pipeline->schema, live.unstored_events };
	if (options->plan->scope->kind == SCOPE_CGROUPS)
		pipeline->migrations = (struct migrations){ options->plan, pipeline->schema };
	TRY(live_stage_create(&live, &pipeline->stage));
	pipeline->rescan = (struct rescan){ options->plan, pipeline->schema, pipeline->stage,
					    pipeline->queue };
	pipeline->missed_part = OUTPUT_TO_MEMORY;
	pipeline->missed_cause = options->in_own_cgroup		? MISSED_OUTSIDE_CGROUP
				 : options->plan->kernel_denied ? MISSED_UNPRIVILEGED
								: MISSED_WITHOUT_CGROUP;
	/* They are settled at the end, for the whole run, and a piece is only a part of that. */
	if (!pipeline->pieces)
		TRY(accounts_attach(&pipeline->accounts, options->counters, options->command,
				    pipeline->stage));
	pipeline->blocked.plan = options->plan;
	pipeline->blocked.sleepers = options->sleepers;
	pipeline->blocked.encoder = &pipeline->encoder;
	TRY(blocked_watch_attach(&pipeline->blocked, pipeline->stage));
	if (requested->consumer)
		TRY(live_stage_add_consumer(pipeline->stage, requested->consumer));
	if (requested->off_cpu && (pipeline->pieces || destination->fd >= 0)) {
		pipeline->wakeups = (struct wakeup_writer){ options->plan, &pipeline->rescan.gaps,
							    &pipeline->encoder, pipeline->stage };
		TRY(wakeup_writer_attach(&pipeline->wakeups));
	}
	pipeline->last_sync = clock_read(CLOCK_MONOTONIC);
	if (pipeline->pieces)
		return piece_writer_open(
			pipeline->pieces,
			&(struct piece_source){ pipeline->stage, &pipeline->encoder,
						&pipeline->syncer, options->file_schema,
						options->header, destination->fd,
						requested->compression,
						requested->off_cpu || requested->switch_events });
	if (destination->fd < 0)
		return NULL;
	pipeline->sync_fd = destination->is_stream ? -1 : destination->fd;
	struct writer_options writing = {
		.fd = destination->fd,
		.name = destination->name,
		.pipe = destination->is_stream,
		.compression = requested->compression,
		.schema = options->file_schema,
		.header = options->header,
	};

	TRY(writer_create(&writing, &pipeline->writer));
	pipeline->encoder =
		(struct record_encoder){ append_to_file, pipeline->writer, append_to_file };
	return record_encoder_attach(&pipeline->encoder, pipeline->stage);
}

struct error *pipeline_stop(struct pipeline *pipeline)
{
	if (pipeline->queue)
		queue_close(pipeline->queue);
	helper_thread_join(&pipeline->helper);
	return TAKE(pipeline->error);
}

static struct error *add_missed_part(struct pipeline *pipeline, struct recording_header *header,
				     struct notices *notices)
{
	struct output *bytes = &pipeline->missed_part;

	rescan_encode_gaps(&pipeline->rescan, bytes);
	TRY(accounts_finish(&pipeline->accounts, pipeline->missed_cause, bytes, notices));

	struct part part = { PART_MISSED, MISSED_PART_VERSION, (const uint8_t *)bytes->bytes,
			     bytes->size };

	TRY_ALLOC(!part.size || vector_push(&header->parts, part));
	return NULL;
}

struct error *pipeline_finish(struct pipeline *pipeline, struct recording_header *header,
			      struct notices *notices)
{
	TRY(live_stage_finish(pipeline->stage));
	pipeline->samples -= live_stage_take_dropped(pipeline->stage);
	TRY_ALLOC(live_stage_add_notices(pipeline->stage, notices));
	TRY_ALLOC(notices_add_all(notices, &pipeline->blocked.notices));
	if (pipeline->pieces) {
		TRY(piece_writer_finish(pipeline->pieces, header, notices));
		pipeline->written_bytes = piece_writer_written_bytes(pipeline->pieces);
	}
	if (!pipeline->writer)
		return NULL;
	if (!pipeline->pieces)
		TRY(add_missed_part(pipeline, header, notices));
	TRY(record_encoder_finish(&pipeline->encoder, pipeline->stage, header, notices));
	TRY(writer_finish(pipeline->writer, header));
	pipeline->written_bytes = writer_totals(pipeline->writer).written_bytes;
	return NULL;
}

void pipeline_deinit(struct pipeline *pipeline)
{
	error_destroy(pipeline_stop(pipeline));
	syncer_deinit(&pipeline->syncer);
	if (pipeline->pieces)
		piece_writer_destroy(TAKE(pipeline->pieces));
	record_encoder_deinit(&pipeline->encoder);
	if (pipeline->stage)
		live_stage_destroy(TAKE(pipeline->stage));
	if (pipeline->writer)
		writer_destroy(TAKE(pipeline->writer));
	vector_deinit(&pipeline->watched);
	wakeup_writer_deinit(&pipeline->wakeups);
	duplicates_deinit(&pipeline->duplicates);
	migrations_deinit(&pipeline->migrations);
	rescan_deinit(&pipeline->rescan);
	blocked_watch_deinit(&pipeline->blocked);
	accounts_deinit(&pipeline->accounts);
	output_deinit(&pipeline->missed_part);
}
