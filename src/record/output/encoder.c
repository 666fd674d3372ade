#include "record/output/encoder.h"

#include "analysis/live/clock.h"
#include "analysis/live/stamps.h"
#include "analysis/model/task_part.h"
#include "format/parts/in_stream.h"
#include "format/parts/name_gaps.h"
#include "format/parts/piece.h"
#include "format/parts/thinned.h"
#include "format/write/encode.h"
#include "record/output/names.h"

/* A recording that is over by then is spared a thread. */
#define WORK_AHEAD_AFTER (100 * NS_PER_MS)
/* With the second that names wait for their thread, this is what a kill can lose of them. */
#define CHECKPOINT_INTERVAL (1500 * NS_PER_MS)
/* An image's arguments are read within this time of its start. */
#define ARGUMENTS_DELAY NS_PER_SECOND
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

	encoder->last_time = MAX(encoder->last_time, sample->origin.time);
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
	if (record) {
		stamp_encode(record, encoder->batch.bytes + encoder->batch.size - raw->size);
		encoder->last_time = MAX(encoder->last_time, record->origin.time);
	}
	return empty_batch(encoder, BATCH_SIZE);
}

static struct part task_part_of(const struct output *bytes)
{
	return (struct part){ PART_TASKS, TASK_PART_VERSION, (const uint8_t *)bytes->bytes,
			      bytes->size };
}

static struct error *save_tasks(const struct model *model, struct image_choice choice,
				bool is_provisional, struct output *records)
{
	CLEANUP(output_deinit) struct output bytes = OUTPUT_TO_MEMORY;

	task_part_write(model->timeline, choice, &bytes);
	TRY(output_flush(&bytes));
	struct part part = task_part_of(&bytes);

	part_encode_as_records(&part, is_provisional, records);
	return output_flush(records);
}

static struct error *save_checkpoint(struct record_encoder *encoder, const struct model *model)
{
	CLEANUP(output_deinit) struct output records = OUTPUT_TO_MEMORY;
	struct image_choice new_images = { TIME_NEVER, encoder->images_saved_until,
					   encoder->file_start };

	encoder->last_checkpoint = record_clock_now(encoder->clock_offset);
	encoder->images_saved_until = encoder->last_time - MIN(encoder->last_time, ARGUMENTS_DELAY);
	name_gatherer_save_checkpoints(encoder->names, &records);
	TRY(save_tasks(model, new_images, true, &records));
	return records.size
		       ? encoder->append_provisional(encoder->context, records.bytes, records.size)
		       : NULL;
}

/* The time of day steps when it is set, and over a suspend. */
static struct error *note_step(struct record_encoder *encoder, struct clock_anchor now)
{
	CLEANUP(output_deinit) struct output entry = OUTPUT_TO_MEMORY;

	if (!clock_anchors_differ(encoder->anchor, now))
		return NULL;
	encoder->anchor = now;
	piece_part_encode_anchor(now, &entry);
	TRY(output_flush(&entry));
	part_encode_as_records(&(struct part){ PART_PIECE, PIECE_PART_VERSION,
					       (const uint8_t *)entry.bytes, entry.size },
			       false, &encoder->batch);
	return NULL;
}

/* Among the records, so that a piece and a recording that was killed have it too. */
static struct error *note_thinned(struct record_encoder *encoder)
{
	CLEANUP(output_deinit) struct output entry = OUTPUT_TO_MEMORY;

	if (!encoder->thinned)
		return NULL;
	thinned_part_encode(encoder->thinned, &entry);
	encoder->thinned = 0;
	TRY(output_flush(&entry));
	part_encode_as_records(&(struct part){ PART_THINNED, THINNED_PART_VERSION,
					       (const uint8_t *)entry.bytes, entry.size },
			       false, &encoder->batch);
	return NULL;
}

static struct error *on_round(void *context, const struct model *model)
{
	struct record_encoder *encoder = context;
	struct clock_anchor now = record_clock_anchor(encoder->clock_offset);

	if (now.time - encoder->started > WORK_AHEAD_AFTER)
		name_gatherer_work_ahead(encoder->names);
	if (!encoder->append_provisional)
		return empty_batch(encoder, 1);
	TRY(note_step(encoder, now));
	TRY(note_thinned(encoder));
	TRY(empty_batch(encoder, 1));
	return now.time - encoder->last_checkpoint >= CHECKPOINT_INTERVAL
		       ? save_checkpoint(encoder, model)
		       : NULL;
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
	struct image_choice ended = { time, 0, encoder->file_start };

	if (encoder->append_provisional) {
		TRY(name_gatherer_save_ended(encoder->names, &encoder->batch));
		TRY(save_tasks(model, ended, false, &encoder->batch));
	} else {
		task_part_write(model->timeline, ended, &encoder->task_part);
	}
	name_gatherer_keep_objects(encoder->names);
	return empty_batch(encoder, 1);
}

static struct error *begin_file(struct record_encoder *encoder, const struct live_stage *stage)
{
	encoder->task_part = OUTPUT_TO_MEMORY;
	encoder->anchor = record_clock_anchor(encoder->clock_offset);
	encoder->last_checkpoint = encoder->anchor.time;
	encoder->images_saved_until = 0;
	return name_gatherer_create(live_stage_model(stage)->symbols, encoder->append_provisional,
				    &encoder->names);
}

struct error *record_encoder_attach(struct record_encoder *encoder, struct live_stage *stage)
{
	encoder->batch = OUTPUT_TO_MEMORY;
	encoder->clock_offset = clock_namespace_offset(0);
	encoder->started = record_clock_now(encoder->clock_offset);
	TRY(begin_file(encoder, stage));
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

static void write_last_tasks(struct record_encoder *encoder, const struct live_stage *stage)
{
	task_part_write(live_stage_model(stage)->timeline,
			(struct image_choice){ TIME_NEVER, 0, encoder->file_start },
			&encoder->task_part);
}

struct error *record_encoder_cut(struct record_encoder *encoder, const struct live_stage *stage,
				 uint64_t time, struct record_encoder *ended)
{
	assert(!encoder->batch.size);
	write_last_tasks(encoder, stage);
	*ended = (struct record_encoder){ .names = TAKE(encoder->names),
					  .task_part = encoder->task_part };
	encoder->file_start = time;
	return begin_file(encoder, stage);
}

static struct error *add_parts(struct record_encoder *encoder, bool is_last,
			       struct recording_header *header)
{
	TRY(output_flush(&encoder->task_part));
	TRY(name_gatherer_finish(encoder->names, is_last, header));
	TRY_ALLOC(vector_push(&header->parts, task_part_of(&encoder->task_part)));
	return NULL;
}

struct error *record_encoder_add_parts(struct record_encoder *ended,
				       struct recording_header *header)
{
	return add_parts(ended, false, header);
}

struct error *record_encoder_finish(struct record_encoder *encoder, const struct live_stage *stage,
				    struct recording_header *header, struct notices *notices)
{
	write_last_tasks(encoder, stage);
	TRY(add_parts(encoder, true, header));
	TRY(tell_name_gaps(encoder, live_stage_model(stage)->symbols, header, notices));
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
