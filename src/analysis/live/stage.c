#include "analysis/live/stage.h"

#include <malloc.h>

#include "analysis/live/arguments.h"
#include "analysis/live/chains.h"
#include "analysis/live/clock.h"
#include "analysis/live/moved_libraries.h"
#include "analysis/live/queue.h"
#include "analysis/live/runtimes/runtimes.h"
#include "analysis/live/shared_memory.h"
#include "analysis/live/stamps.h"
#include "analysis/live/still.h"
#include "analysis/live/sweep.h"
#include "analysis/live/titles.h"
#include "analysis/live/walks.h"
#include "base/percent.h"
#include "format/write/encode.h"
#include "symbols/find/capture.h"

/* The kernel samples a task after its exit record, and a record can miss its round. So the dead
 * stay for this long. */
#define RETIREMENT_DELAY NS_PER_SECOND

/* Returns from the caller with the first error that a consumer's `hook` gives. */
#define TELL_CONSUMERS(stage, hook, ...)               \
	vector_for_each(consumer, &(stage)->consumers) \
	TRY(consumer->hook ? consumer->hook(consumer->context, __VA_ARGS__) : NULL)

enum {
	/* Retiring copies what lives, so it waits until at least as much has changed. */
	CHANGES_BEFORE_RETIRING = 4096,
	CUT_PERCENT_WORTH_A_NOTICE = 2,
};

struct live_totals {
	uint64_t samples;
	uint64_t stack_ends[STACK_END_COUNT];
	/* Records that were handed on unread, or dropped if they were samples. */
	uint64_t malformed;
};

struct live_stage {
	struct live_stage_options options;
	VECTOR(struct live_consumer) consumers;
	struct model model;
	struct resolver *resolver;
	struct record_queue queue;
	struct map stills; /* by the position of the record that holds each one's place in it */
	struct argument_reader arguments;
	struct title_reader titles;
	struct chain_maker chains;
	struct early_walks walks;
	struct runtimes runtimes;
	struct stamper stamper;
	struct sweeper sweeper;
	struct memory_sharers sharers;
	struct live_totals totals;
	struct live_hook hook;
	int64_t clock_offset; /* for record_clock_now(stage->clock_offset) */
	uint64_t dropped;
	uint64_t first_exec;
	bool saw_clock;
	uint64_t watermark; /* no record up to this time is still in a ring, once the round ends */
	uint64_t model_time;
	uint64_t retired_at;
	size_t changes; /* of the model, since it was last retired */
	size_t unsettled; /* the changes before that, of which the last may have left their dead */
	uint64_t quiet_time; /* the model's time, since the clock's `quiet_since` */
	uint64_t quiet_since;
	uint32_t copy_size;
	bool dates_maps;
};

struct error *live_stage_create(const struct live_stage_options *options, struct live_stage **stage)
{
	const struct symbols_options symbols = { .architecture = architecture_of_host(),
						 .no_debuginfod = true };
	AUTO(live_stage) struct live_stage *made = calloc(1, sizeof(*made));

	TRY_ALLOC(made);
	made->options = *options;
	made->clock_offset = made->stamper.clock_offset = clock_namespace_offset(0);
	TRY(argument_reader_init(&made->arguments, options->proc_path, options->no_arguments,
				 made->clock_offset));
	made->titles.clock_offset = made->clock_offset;
	if (!options->no_arguments && made->arguments.proc.fd >= 0)
		made->titles.proc = &made->arguments.proc;
	TRY(model_init(&made->model, &symbols));
	static const struct runtime_ops *const none[] = { NULL };

	made->runtimes = (struct runtimes){ options->runtimes && !options->keep_raw_stacks
						    ? options->runtimes
						    : none,
					    made->model.symbols, &made->arguments.proc,
					    options->python_source, made->clock_offset };
	made->walks = (struct early_walks){ &made->options, &made->model, &made->runtimes };
	TRY(resolver_create(&made->model, symbols.architecture, &made->resolver));
	*stage = TAKE(made);
	return NULL;
}

void live_stage_destroy(struct live_stage *stage)
{
	if (stage->resolver)
		resolver_destroy(stage->resolver);
	early_walks_deinit(&stage->walks);
	runtimes_deinit(&stage->runtimes);
	chain_maker_deinit(&stage->chains);
	stamper_deinit(&stage->stamper);
	memory_sharers_deinit(&stage->sharers);
	argument_reader_deinit(&stage->arguments);
	title_reader_deinit(&stage->titles);
	record_queue_deinit(&stage->queue);
	map_for_each(entry, &stage->stills)
		free(entry->pointer);
	map_deinit(&stage->stills);
	model_deinit(&stage->model);
	vector_deinit(&stage->consumers);
	free(stage);
}

struct error *live_stage_add_consumer(struct live_stage *stage,
				      const struct live_consumer *consumer)
{
	assert(!stage->watermark);
	TRY_ALLOC(vector_push(&stage->consumers, *consumer));
	return NULL;
}

const struct model *live_stage_model(const struct live_stage *stage)
{
	return &stage->model;
}

static void capture(struct object *object, const struct record *record)
{
	object_capture(object,
		       &(struct mapper){ record->mmap.pid, record->mmap.tid, record->mmap.start,
					 record->mmap.start + record->mmap.length,
					 record->origin.time });
}

/* A file is known by its record alone. Anonymous code belongs to an image, and waits its turn. */
static struct error *capture_file(struct live_stage *stage, struct record *record)
{
	struct object_key key = model_object_key(&stage->model, record);
	bool has_identity = key.build_id.size || key.inode || record->type == WIRE_RECORD_MMAP;
	struct object *object;

	if (!record_maps_user_code(record) || !has_identity || key.path[0] != '/' ||
	    key.path[1] == '/')
		return NULL;
	TRY(stamper_note(&stage->stamper, record));
	key.generation = record->mmap.generation;
	TRY(symbols_object(stage->model.symbols, &key, &object));
	if (object_kind(object) == OBJECT_FILE)
		capture(object, record);
	return NULL;
}

static bool is_mapping(uint32_t type)
{
	return type == WIRE_RECORD_MMAP || type == WIRE_RECORD_MMAP2;
}

static struct error *on_arrival(void *context, const struct raw_record *raw)
{
	struct live_stage *stage = context;
	struct record record;

	if (!is_mapping(raw->type) && raw->type != WIRE_RECORD_COMM)
		return NULL;
	if (!record_decode(stage->options.schema, raw, &record))
		return NULL;
	if (!is_mapping(raw->type))
		return argument_reader_note(&stage->arguments, &record);
	argument_reader_note_mapping(&stage->arguments, &record);
	return capture_file(stage, &record);
}

struct error *live_stage_push(struct live_stage *stage, const struct live_block *block)
{
	TRY(record_queue_push(&stage->queue, stage->options.schema, block, on_arrival, stage));
	return argument_reader_read(&stage->arguments);
}

static struct sample bare_sample_of(const struct still *still)
{
	return (struct sample){ still->origin,
				(uint16_t)(WIRE_MISC_USER | WIRE_MISC_STILL | still->misc),
				still->ip, .period = 1 };
}

struct error *live_stage_push_still(struct live_stage *stage, const struct still *still)
{
	CLEANUP(output_deinit) struct output bytes = OUTPUT_TO_MEMORY;
	const struct sample sample = bare_sample_of(still);
	AUTO_FREE struct still *copy = malloc(still_size(still));

	TRY_ALLOC(copy && sample_encode(&bytes, &sample));
	TRY(output_flush(&bytes));
	TRY_ALLOC(map_set_pointer(&stage->stills, stage->queue.position + 1, copy));
	memcpy(TAKE(copy), still, still_size(still));
	return record_queue_push(&stage->queue, stage->options.schema,
				 &(struct live_block){ bytes.bytes, bytes.size }, on_arrival,
				 stage);
}

static void note_exit(struct live_stage *stage, const struct record *record)
{
	struct moment moment;

	chain_maker_forget_thread(&stage->chains, record->task.tid);
	if (timeline_moment(stage->model.timeline, record_subject(record), &moment) &&
	    !moment.task->process->live_tasks)
		symbols_process_ended(stage->model.symbols, record->task.pid,
				      record_clock_now(stage->clock_offset));
}

static bool changes_model(uint32_t type)
{
	return is_mapping(type) || type == WIRE_RECORD_COMM || type == WIRE_RECORD_FORK ||
	       type == WIRE_RECORD_EXIT || type == WIRE_RECORD_KSYMBOL;
}

static struct error *change_model(struct live_stage *stage, struct record *record)
{
	struct object *mapped = NULL;

	if (!stage->first_exec && record->type == WIRE_RECORD_COMM &&
	    record->misc & WIRE_MISC_COMM_EXEC)
		stage->first_exec = record->origin.time;
	/* What /proc told of at the start is alive, so it is no reason to retire. */
	stage->changes += record->origin.time != 0;
	/* A mapping that is no later than the last change may rewrite a space in place. */
	if (record->origin.time <= stage->model_time && is_mapping(record->type))
		early_walks_drop(&stage->walks);
	/* The model cannot go back, so a record that missed its round takes effect now. */
	stage->model_time = record->origin.time = MAX(record->origin.time, stage->model_time);
	TRY(model_apply(&stage->model, record, &mapped));
	sweeper_note(&stage->sweeper, record);
	TRY(memory_sharers_note(&stage->sharers, record));
	if (mapped && record_maps_user_code(record))
		capture(mapped, record);
	TRY(runtimes_note(&stage->runtimes, stage->model.timeline, record, mapped));
	resolver_reset(stage->resolver);
	if (record->type == WIRE_RECORD_EXIT)
		note_exit(stage, record);
	if (record->type == WIRE_RECORD_FORK && record->origin.time &&
	    is_on_record_clock(&record->origin.event->attr))
		TRY(title_reader_note_fork(&stage->titles, record_subject(record)));
	return NULL;
}

/* Takes a change of the model that the kernel has not told of. */
static struct error *make_up_record(struct live_stage *stage, struct record *record)
{
	CLEANUP(output_deinit) struct output bytes = OUTPUT_TO_MEMORY;
	struct raw_record raw;

	if (!record_encode(&bytes, record))
		return NULL;
	TRY(output_flush(&bytes));
	struct record_walk walk = { (const uint8_t *)bytes.bytes,
				    (const uint8_t *)bytes.bytes + bytes.size };

	if (!record_walk_next(&walk, &raw) || !record_decode(stage->options.schema, &raw, record))
		return NULL;
	TRY(change_model(stage, record));
	TELL_CONSUMERS(stage, record, &raw, record);
	return NULL;
}

static struct error *take_record(struct live_stage *stage, const struct raw_record *raw)
{
	struct record record;
	bool of_kernel = raw->type < WIRE_RECORD_FIRST_OF_TOOLS;
	bool decoded = of_kernel && record_decode(stage->options.schema, raw, &record);

	stage->totals.malformed += of_kernel && !decoded;
	if (decoded && changes_model(record.type)) {
		stamper_apply(&stage->stamper, &record);
		if (record_only_moves_text(&stage->model, &record))
			return NULL;
		TRY(change_model(stage, &record));
	}
	TELL_CONSUMERS(stage, record, raw, decoded ? &record : NULL);
	struct record copy;

	for (size_t at = 0; decoded && memory_sharers_next(&stage->sharers, &record, &at, &copy);)
		TRY(make_up_record(stage, &copy));
	return NULL;
}

static struct error *find_task(struct live_stage *stage, const struct sample *sample,
			       struct resolved_sample *resolved)
{
	const struct origin *origin = &sample->origin;

	resolver_sample(stage->resolver, sample, resolved);
	if (resolved->moment.task)
		return NULL;
	stage->model_time = MAX(origin->time, stage->model_time);
	TRY(timeline_sight(stage->model.timeline,
			   (struct when){ stage->model_time, origin->pid, origin->tid }));
	resolver_reset(stage->resolver);
	resolver_sample(stage->resolver, sample, resolved);
	return NULL;
}

/* The kernel cuts a name at 15 bytes, and some runtimes never tell it theirs. */
static struct error *rename_thread(struct live_stage *stage, const struct origin *origin,
				   const char *name)
{
	struct record record = { .type = WIRE_RECORD_COMM, .origin = *origin };

	record.comm.pid = origin->pid;
	record.comm.tid = origin->tid;
	record.comm.name = name;
	return make_up_record(stage, &record);
}

static struct error *make_chain(struct live_stage *stage, struct runtime_image *runtime,
				struct resolved_sample *resolved, struct sample *sample)
{
	TRY(chain_maker_unwind(&stage->chains, stage->resolver, runtime, resolved, sample));
	if (!runtime)
		return NULL;
	const char *name = stage->chains.user.thread_name;

	if (name && strcmp(name, resolved->moment.name) != 0)
		TRY(rename_thread(stage, &sample->origin, name));
	resolver_sample(stage->resolver, sample, resolved);
	return NULL;
}

struct error *live_stage_resolve(struct live_stage *stage, struct sample *sample,
				 struct resolved_sample *resolved)
{
	const struct event_attr *attr = &sample->origin.event->attr;

	resolver_sample(stage->resolver, sample, resolved);
	struct runtime_image *runtime = runtimes_find(&stage->runtimes, resolved);

	/* Python's frames are not on the stack, and nothing reads them at a tracepoint. */
	if (runtime && (runtime->ops->language == LANGUAGE_PYTHON ||
			(attr_has(attr, ATTR_EXCLUDE_CALLCHAIN_USER) && !attr_copies_stacks(attr))))
		runtime = NULL;
	if (runtime || attr_copies_stacks(attr))
		TRY(make_chain(stage, runtime, resolved, sample));
	return resolver_stack(stage->resolver, resolved, 0);
}

static bool is_outside_command(struct live_stage *stage, const struct sample *sample)
{
	const struct origin *origin = &sample->origin;

	if (!stage->first_exec || origin->tid <= 0)
		return true;
	if (stage->saw_clock || !attr_counts_time(&origin->event->attr))
		return false;
	stage->saw_clock = true;
	/* The clock's first period began before the exec. For that one sample, the briefest of
	 * commands would wait 50 ms for the kernel's symbols. */
	return (sample->misc & WIRE_MISC_CPUMODE_MASK) == WIRE_MISC_KERNEL &&
	       origin->time < stage->first_exec + 20 * NS_PER_MS;
}

static struct error *hand_on(struct live_stage *stage, struct live_sample *live)
{
	struct resolved_sample *resolved = &live->resolved;
	const struct sample *sample = resolved->sample;

	/* From the new callchain, so that consumers see the stack that a file's reader will. */
	TRY(resolver_stack(stage->resolver, resolved, 0));
	stage->totals.samples++;
	/* A still's copy is not the size that the user chooses. */
	if (!(sample->misc & WIRE_MISC_STILL)) {
		stage->totals.stack_ends[resolved->stack_end]++;
		if (resolved->stack_end == STACK_END_COPY_EXHAUSTED)
			stage->copy_size = sample->origin.event->attr.sample_stack_user;
	}
	TELL_CONSUMERS(stage, sample, &stage->model, live);
	return NULL;
}

/* It is unwound as if its event copied stacks, and is then written as the event really is. */
static struct error *take_still(struct live_stage *stage, const struct still *still)
{
	CLEANUP(output_deinit) struct output bytes = OUTPUT_TO_MEMORY;
	struct sample sample = bare_sample_of(still);
	struct event copying = *still->origin.event;
	struct raw_record raw;
	struct live_sample live = { .raw = &raw };

	copying.attr.sample_type |= WIRE_SAMPLE_REGS_USER | WIRE_SAMPLE_STACK_USER;
	copying.attr.sample_regs_user = still->register_mask;
	copying.attr.sample_stack_user = still->stack_limit;
	sample.origin.event = &copying;
	sample.regs_abi = still->regs_abi;
	sample.regs = still->registers;
	sample.stack = still->bytes;
	sample.stack_size = still->stack_size;
	TRY(find_task(stage, &sample, &live.resolved));
	stage->chains.user.still = still;
	struct error *error = make_chain(stage, runtimes_find(&stage->runtimes, &live.resolved),
					 &live.resolved, &sample);

	stage->chains.user.still = NULL;
	TRY(error);
	sample.origin.event = still->origin.event;
	TRY_ALLOC(sample_encode(&bytes, &sample));
	TRY(output_flush(&bytes));
	struct record_walk walk = { (const uint8_t *)bytes.bytes,
				    (const uint8_t *)bytes.bytes + bytes.size };

	live.unwound =
		!stage->options.keep_raw_stacks && attr_copies_stacks(&sample.origin.event->attr);
	return record_walk_next(&walk, &raw) ? hand_on(stage, &live) : NULL;
}

static struct error *take_sample(struct live_stage *stage, const struct raw_record *raw)
{
	struct live_sample live = { .raw = raw };
	struct resolved_sample *resolved = &live.resolved;
	struct sample sample;

	if (!sample_decode(stage->options.schema, raw, &sample)) {
		stage->totals.malformed++;
		return NULL;
	}
	if (sample.origin.event->index + stage->options.unstored_events >=
	    stage->options.schema->events.count) {
		TELL_CONSUMERS(stage, unstored_sample, &sample);
		return NULL;
	}
	if (stage->options.drops_outside_samples && is_outside_command(stage, &sample)) {
		stage->dropped++;
		return NULL;
	}
	TRY(find_task(stage, &sample, resolved));
	const struct event_attr *attr = &sample.origin.event->attr;

	if (resolved->moment.image && is_on_record_clock(attr))
		TRY(title_reader_note_sample(&stage->titles, resolved->moment.image,
					     sample.origin.time));
	struct runtime_image *runtime = attr->sample_type & WIRE_SAMPLE_CALLCHAIN
						? runtimes_find(&stage->runtimes, resolved)
						: NULL;

	live.unwound = runtime || (!stage->options.keep_raw_stacks && attr_copies_stacks(attr));
	if (live.unwound)
		TRY(make_chain(stage, runtime, resolved, &sample));
	return hand_on(stage, &live);
}

static struct error *mend_before(struct live_stage *stage, const struct raw_record *next)
{
	for (;;) {
		CLEANUP(output_deinit) struct output records = OUTPUT_TO_MEMORY;
		struct raw_record raw;

		TRY(stage->hook.before_record(stage->hook.context, &stage->model, next, &records));
		TRY(output_flush(&records));
		if (!records.size)
			return NULL;
		struct record_walk walk = { (const uint8_t *)records.bytes,
					    (const uint8_t *)records.bytes + records.size };

		while (record_walk_next(&walk, &raw)) {
			TRY(on_arrival(stage, &raw));
			TRY(take_record(stage, &raw));
		}
	}
}

/* `index` is its place in the run of early walks. */
static struct error *in_its_turn(struct live_stage *stage, const struct raw_record *raw,
				 size_t index)
{
	struct early_walk early;

	if (stage->hook.before_record)
		TRY(mend_before(stage, raw));
	if (raw->type != WIRE_RECORD_SAMPLE)
		return take_record(stage, raw);
	if (UNLIKELY(raw->misc & WIRE_MISC_STILL)) {
		AUTO_FREE struct still *still = map_pointer(&stage->stills, raw->position);

		map_remove(&stage->stills, raw->position);
		return still ? take_still(stage, still) : take_sample(stage, raw);
	}
	stage->chains.early = early_walks_find(&stage->walks, index, &early) ? &early : NULL;
	struct error *error = take_sample(stage, raw);

	stage->chains.early = NULL;
	return error;
}

/* In runs of equal length, so that none is too short to be shared out. */
static struct error *take_due(struct live_stage *stage, size_t due)
{
	const struct queued_record *records = stage->queue.records.items;

	for (size_t runs = ALIGN_UP(due, EARLY_WALKS_MAX) / EARLY_WALKS_MAX; runs; runs--) {
		size_t count = due / runs;

		TRY(early_walks_run(&stage->walks, records, count));
		for (size_t i = 0; i < count; i++) {
			if (i + 1 < count)
				queued_record_prefetch(&records[i + 1],
						       !early_walks_prefetch(&stage->walks, i + 1));
			TRY(in_its_turn(stage, &records[i].raw, i));
		}
		records += count;
		due -= count;
	}
	return NULL;
}

static struct error *release_until(struct live_stage *stage, uint64_t time)
{
	stage->dates_maps =
		symbols_follow(stage->model.symbols, record_clock_now(stage->clock_offset));
	TRY(argument_reader_read(&stage->arguments));
	size_t due;

	TRY(record_queue_sort(&stage->queue, time, &due));
	struct error *error = take_due(stage, due);

	record_queue_pop(&stage->queue, due);
	TRY(error);
	size_t changes = stage->changes;

	TRY(argument_reader_deliver(&stage->arguments, stage->model.timeline, time,
				    &stage->changes));
	TRY(title_reader_deliver(&stage->titles, stage->model.timeline, time, &stage->changes));
	if (stage->changes != changes)
		resolver_reset(stage->resolver);
	TELL_CONSUMERS(stage, round, &stage->model);
	return NULL;
}

/* The model's time stands still after a burst of changes, so the clock says when the burst's last
 * dead are old enough. */
static bool has_settled(struct live_stage *stage, size_t enough)
{
	uint64_t now = clock_read(CLOCK_MONOTONIC);

	if (stage->quiet_time != stage->model_time) {
		stage->quiet_time = stage->model_time;
		stage->quiet_since = now;
	}
	return stage->changes + stage->unsettled >= enough &&
	       now - stage->quiet_since > RETIREMENT_DELAY;
}

static struct error *retire(struct live_stage *stage)
{
	size_t enough = CHANGES_BEFORE_RETIRING + timeline_task_count(stage->model.timeline);

	assert(stage->retired_at <= stage->model_time);
	stage->changes += (size_t)symbols_take_ended_code(stage->model.symbols);
	bool is_settled = has_settled(stage, enough);

	if (!is_settled && (stage->changes < enough ||
			    stage->model_time - stage->retired_at < 2 * RETIREMENT_DELAY))
		return NULL;
	uint64_t time = is_settled ? stage->model_time + 1 : stage->model_time - RETIREMENT_DELAY;

	stage->unsettled = is_settled ? 0 : stage->changes;
	stage->changes = 0;
	stage->retired_at = stage->model_time;
	TELL_CONSUMERS(stage, retiring, &stage->model, time);
	runtimes_retire(&stage->runtimes, time);
	/* What it has cached may be of objects that go. */
	resolver_destroy(TAKE(stage->resolver));
	early_walks_forget_rules(&stage->walks);
	TRY(model_retire(&stage->model, time));
	if (is_settled && !stage->queue.records.count)
		vector_deinit(&stage->queue.records);
#ifdef __GLIBC__
	if (is_settled)
		malloc_trim(0);
#endif
	return resolver_create(&stage->model, architecture_of_host(), &stage->resolver);
}

static struct error *let_go(struct live_stage *stage, uint64_t safe)
{
	/* Time passes also while no record comes. */
	uint64_t time = stage->queue.records.count
				? safe
				: MAX(safe, record_clock_now(stage->clock_offset));

	if (!sweeper_find(&stage->sweeper, &stage->model, time))
		return NULL;
	TELL_CONSUMERS(stage, letting_go, &stage->model);
	sweeper_let_go(&stage->sweeper, &stage->model, time);
	return NULL;
}

struct error *live_stage_end_round(struct live_stage *stage)
{
	uint64_t safe = stage->watermark;

	assert(safe <= stage->queue.latest);
	stage->watermark = stage->queue.latest;
	TRY(release_until(stage, safe));
	TRY(let_go(stage, safe));
	return retire(stage);
}

bool live_stage_dates_maps(const struct live_stage *stage)
{
	return stage->dates_maps || stage->runtimes.living;
}

void live_stage_set_hook(struct live_stage *stage, struct live_hook hook)
{
	stage->hook = hook;
}

uint64_t live_stage_take_dropped(struct live_stage *stage)
{
	uint64_t dropped = stage->dropped;

	stage->dropped = 0;
	return dropped;
}

struct error *live_stage_finish(struct live_stage *stage)
{
	return release_until(stage, TIME_NEVER);
}

bool live_stage_add_notices(const struct live_stage *stage, struct notices *notices)
{
	const struct live_totals *totals = &stage->totals;
	uint64_t cut = totals->stack_ends[STACK_END_COPY_EXHAUSTED];
	const char *remedy = stage->copy_size < 60 * KIB
				     ? "Copy more with --call-graph dwarf,65528."
				     : "Build the program with frame pointers, or start java with "
				       "-XX:+PreserveFramePointer, and use --call-graph fp.";

	if (!symbols_add_notices(stage->model.symbols, notices) ||
	    !runtimes_add_notices(&stage->runtimes, notices))
		return false;
	if (totals->malformed &&
	    !notices_add(notices, NULL, "%ju records from the kernel could not be read",
			 (uintmax_t)totals->malformed))
		return false;
	if (!cut || cut * 100 < totals->samples * CUT_PERCENT_WORTH_A_NOTICE)
		return true;
	return notices_add(notices, remedy,
			   "%.1f%% of stacks are cut short: deeper than the %u bytes copied",
			   percent_of(cut, totals->samples), stage->copy_size);
}
