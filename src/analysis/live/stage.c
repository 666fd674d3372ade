#include "analysis/live/stage.h"

#include "analysis/live/arguments.h"
#include "analysis/live/chains.h"
#include "analysis/live/clock.h"
#include "analysis/live/names.h"
#include "analysis/live/queue.h"
#include "analysis/live/stamps.h"
#include "analysis/model/task_part.h"
#include "base/percent.h"
#include "format/write/encode.h"
#include "symbols/find/capture.h"

/* A recording that is over by then is spared a thread. */
#define WORK_AHEAD_AFTER (100 * NS_PER_MS)

enum {
	SINK_BATCH = 256 * 1024,
	/* Retiring copies what lives, so it waits until at least as much has changed. */
	CHANGES_BEFORE_RETIRING = 4096,
	CUT_PERCENT_WORTH_A_NOTICE = 2,
};

struct refiner_totals {
	uint64_t samples;
	uint64_t stack_ends[STACK_END_COUNT];
	/* Records that were handed on unread, or dropped if they were samples. */
	uint64_t malformed;
};

struct refiner {
	struct refiner_options options;
	struct refiner_observer observer;
	struct model model;
	struct resolver *resolver;
	struct record_queue queue;
	struct argument_reader arguments;
	struct chain_maker chains;
	struct stamper stamper;
	struct name_gatherer *names; /* NULL without a sink */
	struct output batch; /* on its way to the sink */
	struct output task_part;
	struct refiner_totals totals;
	uint64_t started;
	uint64_t watermark; /* no record up to this time is still in a ring, once the round ends */
	uint64_t model_time;
	size_t changes; /* of the model, since it was last retired */
	uint32_t copy_size;
	bool dates_maps;
};

struct error *refiner_create(const struct refiner_options *options, struct refiner **refiner)
{
	const struct symbols_options symbols = { .architecture = architecture_of_host() };
	AUTO(refiner) struct refiner *made = calloc(1, sizeof(*made));

	TRY_ALLOC(made);
	made->options = *options;
	if (options->observer)
		made->observer = *options->observer;
	made->batch = made->task_part = OUTPUT_TO_MEMORY;
	made->started = record_clock_now();
	argument_reader_init(&made->arguments, options->proc_path, options->no_arguments);
	TRY(model_init(&made->model, &symbols));
	TRY(resolver_create(&made->model, symbols.architecture, &made->resolver));
	if (options->sink.append)
		TRY(name_gatherer_create(made->model.symbols, &made->names));
	*refiner = TAKE(made);
	return NULL;
}

void refiner_destroy(struct refiner *refiner)
{
	if (refiner->names)
		name_gatherer_destroy(refiner->names);
	if (refiner->resolver)
		resolver_destroy(refiner->resolver);
	chain_maker_deinit(&refiner->chains);
	stamper_deinit(&refiner->stamper);
	argument_reader_deinit(&refiner->arguments);
	record_queue_deinit(&refiner->queue);
	model_deinit(&refiner->model);
	output_deinit(&refiner->batch);
	output_deinit(&refiner->task_part);
	free(refiner);
}

static void capture(struct object *object, const struct record *record)
{
	object_capture(object,
		       &(struct mapper){ record->mmap.pid, record->mmap.tid, record->mmap.start,
					 record->mmap.start + record->mmap.length });
}

/* A file is known by its record alone. Anonymous code belongs to an image, and waits its turn. */
static struct error *capture_file(struct refiner *refiner, struct record *record)
{
	struct object_key key = model_object_key(&refiner->model, record);
	bool has_identity = key.build_id.size || key.inode || record->type == WIRE_RECORD_MMAP;
	struct object *object;

	if (!record_maps_user_code(record) || !has_identity || key.path[0] != '/' ||
	    key.path[1] == '/')
		return NULL;
	TRY(stamper_note(&refiner->stamper, record));
	key.generation = record->mmap.generation;
	TRY(symbols_object(refiner->model.symbols, &key, &object));
	if (object_kind(object) == OBJECT_FILE)
		capture(object, record);
	return NULL;
}

static struct error *on_arrival(void *context, const struct raw_record *raw)
{
	struct refiner *refiner = context;
	bool is_mapping = raw->type == WIRE_RECORD_MMAP || raw->type == WIRE_RECORD_MMAP2;
	struct record record;

	if (!is_mapping && raw->type != WIRE_RECORD_COMM)
		return NULL;
	if (!record_decode(refiner->options.schema, raw, &record))
		return NULL;
	if (!is_mapping)
		return argument_reader_note(&refiner->arguments, &record);
	argument_reader_note_mapping(&refiner->arguments, &record);
	return capture_file(refiner, &record);
}

struct error *refiner_push(struct refiner *refiner, const struct refiner_block *block)
{
	TRY(record_queue_push(&refiner->queue, refiner->options.schema, block, on_arrival,
			      refiner));
	return argument_reader_read(&refiner->arguments);
}

static void hand_on(struct refiner *refiner, const struct raw_record *raw)
{
	if (refiner->options.sink.append)
		output_bytes(&refiner->batch, raw->bytes, raw->size);
}

static struct error *empty_batch(struct refiner *refiner)
{
	const struct refiner_sink *sink = &refiner->options.sink;
	size_t size = refiner->batch.size;

	TRY(output_flush(&refiner->batch));
	refiner->batch.size = 0;
	return size ? sink->append(sink->context, refiner->batch.bytes, size) : NULL;
}

static void note_exit(struct refiner *refiner, const struct record *record)
{
	struct moment moment;

	chain_maker_forget_thread(&refiner->chains, record->task.tid);
	if (timeline_moment(refiner->model.timeline, record_subject(record), &moment) &&
	    !moment.task->process->live_tasks)
		symbols_process_ended(refiner->model.symbols, record->task.pid, record_clock_now());
}

static bool changes_model(uint32_t type)
{
	return type == WIRE_RECORD_MMAP || type == WIRE_RECORD_MMAP2 || type == WIRE_RECORD_COMM ||
	       type == WIRE_RECORD_FORK || type == WIRE_RECORD_EXIT || type == WIRE_RECORD_KSYMBOL;
}

static struct error *change_model(struct refiner *refiner, struct record *record)
{
	struct object *mapped = NULL;

	/* The model cannot go back, so a record that missed its round takes effect now. */
	refiner->model_time = record->origin.time = MAX(record->origin.time, refiner->model_time);
	refiner->changes++;
	TRY(model_apply(&refiner->model, record, &mapped));
	resolver_reset(refiner->resolver);
	if (mapped && record_maps_user_code(record))
		capture(mapped, record);
	if (record->type == WIRE_RECORD_EXIT)
		note_exit(refiner, record);
	return NULL;
}

static struct error *take_record(struct refiner *refiner, const struct raw_record *raw)
{
	const struct refiner_observer *observer = &refiner->observer;
	struct record record;

	hand_on(refiner, raw);
	if (raw->type >= WIRE_RECORD_FIRST_OF_TOOLS)
		return NULL;
	if (!record_decode(refiner->options.schema, raw, &record)) {
		refiner->totals.malformed++;
		return NULL;
	}
	/* The batch is empty without a sink, and else ends with this record. */
	TRY(output_flush(&refiner->batch));
	stamper_apply(&refiner->stamper, &record,
		      refiner->batch.size ? refiner->batch.bytes + refiner->batch.size - raw->size
					  : NULL);
	if (changes_model(record.type))
		TRY(change_model(refiner, &record));
	return observer->record ? observer->record(observer->context, &refiner->model, &record)
				: NULL;
}

static struct error *find_task(struct refiner *refiner, const struct sample *sample,
			       struct resolved_sample *resolved)
{
	const struct origin *origin = &sample->origin;

	resolver_sample(refiner->resolver, sample, resolved);
	if (resolved->moment.task)
		return NULL;
	refiner->model_time = MAX(origin->time, refiner->model_time);
	TRY(timeline_sight(refiner->model.timeline,
			   (struct when){ refiner->model_time, origin->pid, origin->tid }));
	resolver_reset(refiner->resolver);
	resolver_sample(refiner->resolver, sample, resolved);
	return NULL;
}

static void hand_on_unwound(struct refiner *refiner, const struct raw_record *raw,
			    const struct sample *sample)
{
	struct event_attr attr = sample->origin.event->attr;

	refiner_describe_output(&attr);
	const struct sample_rewrite rewrite = { attr.sample_type, sample->callchain,
						sample->callchain_length, sample->stack_end };

	if (!sample_rewrite(&refiner->batch, sample->origin.event, raw, &rewrite))
		refiner->totals.malformed++;
}

static struct error *take_sample(struct refiner *refiner, const struct raw_record *raw)
{
	const struct refiner_observer *observer = &refiner->observer;
	struct resolved_sample resolved;
	struct sample sample;

	if (!sample_decode(refiner->options.schema, raw, &sample)) {
		refiner->totals.malformed++;
		return NULL;
	}
	TRY(find_task(refiner, &sample, &resolved));
	if (refiner->options.keep_raw_stacks || !attr_copies_stacks(&sample.origin.event->attr)) {
		hand_on(refiner, raw);
	} else {
		TRY(chain_maker_unwind(&refiner->chains, refiner->resolver, &resolved, &sample));
		if (refiner->options.sink.append)
			hand_on_unwound(refiner, raw, &sample);
	}
	/* From the sample as it was handed on, so that the names are those that a reader asks for.
	 */
	TRY(resolver_stack(refiner->resolver, &resolved, 0));
	refiner->totals.samples++;
	refiner->totals.stack_ends[resolved.stack_end]++;
	if (resolved.stack_end == STACK_END_COPY_EXHAUSTED)
		refiner->copy_size = sample.origin.event->attr.sample_stack_user;
	if (refiner->names)
		TRY(name_gatherer_add(refiner->names, &resolved));
	return observer->sample ? observer->sample(observer->context, &refiner->model, &resolved)
				: NULL;
}

static struct error *in_its_turn(void *context, const struct raw_record *raw)
{
	struct refiner *refiner = context;

	TRY(raw->type == WIRE_RECORD_SAMPLE ? take_sample(refiner, raw)
					    : take_record(refiner, raw));
	return refiner->batch.size >= SINK_BATCH ? empty_batch(refiner) : NULL;
}

static struct error *release_until(struct refiner *refiner, uint64_t time)
{
	const struct refiner_observer *observer = &refiner->observer;

	refiner->dates_maps = symbols_follow(refiner->model.symbols, record_clock_now());
	TRY(argument_reader_read(&refiner->arguments));
	TRY(record_queue_release(&refiner->queue, time, in_its_turn, refiner));
	TRY(argument_reader_deliver(&refiner->arguments, refiner->model.timeline, time));
	TRY(empty_batch(refiner));
	if (!observer->round)
		return NULL;
	return observer->round(observer->context, &refiner->model, refiner->queue.latest);
}

static struct error *retire(struct refiner *refiner)
{
	const struct refiner_observer *observer = &refiner->observer;

	if (refiner->changes <
	    CHANGES_BEFORE_RETIRING + timeline_task_count(refiner->model.timeline))
		return NULL;
	refiner->changes = 0;
	if (observer->retiring)
		TRY(observer->retiring(observer->context, &refiner->model));
	/* What it has cached may be of objects that go. */
	resolver_destroy(TAKE(refiner->resolver));
	TRY(model_retire(&refiner->model, refiner->model_time));
	TRY(resolver_create(&refiner->model, architecture_of_host(), &refiner->resolver));
	return observer->retired ? observer->retired(observer->context, &refiner->model) : NULL;
}

struct error *refiner_end_round(struct refiner *refiner)
{
	uint64_t safe = refiner->watermark;

	refiner->watermark = refiner->queue.latest;
	TRY(release_until(refiner, safe));
	if (!refiner->names)
		return retire(refiner);
	if (record_clock_now() - refiner->started > WORK_AHEAD_AFTER)
		name_gatherer_work_ahead(refiner->names);
	return NULL;
}

bool refiner_dates_maps(const struct refiner *refiner)
{
	return refiner->dates_maps;
}

struct error *refiner_finish(struct refiner *refiner, struct recording_header *header)
{
	TRY(release_until(refiner, TIME_NEVER));
	if (!refiner->names)
		return NULL;
	TRY(name_gatherer_finish(refiner->names, header));
	task_part_write(refiner->model.timeline, &refiner->task_part);
	TRY(output_flush(&refiner->task_part));
	struct part part = { PART_TASKS, TASK_PART_VERSION,
			     (const uint8_t *)refiner->task_part.bytes, refiner->task_part.size };

	TRY_ALLOC(vector_push(&header->parts, part));
	return NULL;
}

bool refiner_add_notices(const struct refiner *refiner, struct notices *notices)
{
	const struct refiner_totals *totals = &refiner->totals;
	uint64_t cut = totals->stack_ends[STACK_END_COPY_EXHAUSTED];
	const char *remedy =
		refiner->copy_size < 60 * KIB
			? "Copy more with --call-graph dwarf,65528."
			: "Build the program with frame pointers, and use --call-graph fp.";

	if (totals->malformed &&
	    !notices_add(notices, NULL, "%ju records from the kernel could not be read",
			 (uintmax_t)totals->malformed))
		return false;
	if (!cut || cut * 100 < totals->samples * CUT_PERCENT_WORTH_A_NOTICE)
		return true;
	return notices_add(notices, remedy,
			   "%.1f%% of stacks are cut short: deeper than the %u bytes copied",
			   percent_of(cut, totals->samples), refiner->copy_size);
}
