#include "record/output/encoder.h"

#include "analysis/live/stamps.h"
#include "analysis/model/task_part.h"
#include "base/clock.h"
#include "format/parts/name_gaps.h"
#include "format/write/encode.h"
#include "record/output/names.h"

/* A recording that is over by then is spared a thread. */
#define WORK_AHEAD_AFTER (100 * NS_PER_MS)
#define BATCH_SIZE (256 * KIB)

static struct error *empty_batch(struct record_encoder *encoder, size_t least)
{
	size_t size = encoder->batch.size;

	TRY(output_flush(&encoder->batch));
	if (size < least)
		return NULL;
	encoder->batch.size = 0;
	return encoder->append(encoder->context, encoder->batch.bytes, size);
}

static struct error *on_sample(void *context, UNUSED const struct model *model,
			       const struct live_sample *live)
{
	struct record_encoder *encoder = context;
	const struct sample *sample = live->resolved.sample;

	if (live->unwound) {
		struct event_attr attr = sample->origin.event->attr;

		live_describe_output(&attr);
		const struct sample_rewrite rewrite = { attr.sample_type, sample->callchain,
							sample->callchain_length, sample->stack_end,
							sample->ip };

		if (!sample_rewrite(&encoder->batch, sample->origin.event, live->raw, &rewrite))
			encoder->oversized++;
	} else {
		output_bytes(&encoder->batch, live->raw->bytes, live->raw->size);
	}
	TRY(name_gatherer_add(encoder->names, &live->resolved));
	return empty_batch(encoder, BATCH_SIZE);
}

static struct error *on_record(void *context, const struct raw_record *raw,
			       const struct record *record)
{
	struct record_encoder *encoder = context;

	output_bytes(&encoder->batch, raw->bytes, raw->size);
	TRY(output_flush(&encoder->batch));
	if (record)
		stamp_encode(record, encoder->batch.bytes + encoder->batch.size - raw->size);
	return empty_batch(encoder, BATCH_SIZE);
}

static struct error *on_round(void *context, UNUSED const struct model *model)
{
	struct record_encoder *encoder = context;

	if (clock_read(CLOCK_MONOTONIC) - encoder->started > WORK_AHEAD_AFTER)
		name_gatherer_work_ahead(encoder->names);
	return empty_batch(encoder, 1);
}

static struct error *on_letting_go(void *context, UNUSED const struct model *model)
{
	struct record_encoder *encoder = context;

	name_gatherer_hurry(encoder->names);
	return NULL;
}

static struct error *on_retiring(void *context, const struct model *model, uint64_t time)
{
	struct record_encoder *encoder = context;

	name_gatherer_keep_objects(encoder->names);
	task_part_write(model->timeline, time, &encoder->task_part);
	return output_flush(&encoder->task_part);
}

struct error *record_encoder_attach(struct record_encoder *encoder, struct live_stage *stage)
{
	encoder->batch = encoder->task_part = OUTPUT_TO_MEMORY;
	encoder->started = clock_read(CLOCK_MONOTONIC);
	TRY(name_gatherer_create(live_stage_model(stage)->symbols, &encoder->names));
	return live_stage_add_consumer(stage, &(struct live_consumer){ on_sample, on_record,
								       on_round, on_retiring,
								       encoder, on_letting_go });
}

static struct error *tell_name_gaps(struct record_encoder *encoder, struct symbols *symbols,
				    struct recording_header *header, struct notices *notices)
{
	CLEANUP(notices_deinit) struct notices gaps = { 0 };
	struct output *bytes = &encoder->gaps_part;

	TRY_ALLOC(symbols_add_notices(symbols, &gaps) && notices_add_all(notices, &gaps));
	if (!gaps.list.count)
		return NULL;
	*bytes = OUTPUT_TO_MEMORY;
	name_gaps_encode(&gaps, bytes);
	TRY(output_flush(bytes));
	struct part part = { PART_NAME_GAPS, NAME_GAPS_PART_VERSION, (const uint8_t *)bytes->bytes,
			     bytes->size };

	TRY_ALLOC(vector_push(&header->parts, part));
	return NULL;
}

struct error *record_encoder_finish(struct record_encoder *encoder, const struct live_stage *stage,
				    struct recording_header *header, struct notices *notices)
{
	TRY(on_retiring(encoder, live_stage_model(stage), TIME_NEVER));
	TRY(name_gatherer_finish(encoder->names, header));
	TRY(tell_name_gaps(encoder, live_stage_model(stage)->symbols, header, notices));
	struct part part = { PART_TASKS, TASK_PART_VERSION,
			     (const uint8_t *)encoder->task_part.bytes, encoder->task_part.size };

	TRY_ALLOC(vector_push(&header->parts, part));
	if (encoder->oversized)
		TRY_ALLOC(notices_add(notices, NULL, "%ju samples were too large to be stored",
				      (uintmax_t)encoder->oversized));
	return NULL;
}

void record_encoder_deinit(struct record_encoder *encoder)
{
	if (encoder->names)
		name_gatherer_destroy(TAKE(encoder->names));
	output_deinit(&encoder->batch);
	output_deinit(&encoder->task_part);
	output_deinit(&encoder->gaps_part);
}
