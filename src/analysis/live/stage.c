#include "analysis/live/stage.h"

#include "analysis/live/stage/state.h"
#include "base/percent.h"
#include "symbols/find/capture.h"

enum {
	CUT_PERCENT_WORTH_A_NOTICE = 2,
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

struct error *live_stage_push(struct live_stage *stage, const struct live_block *block)
{
	TRY(record_queue_push(&stage->queue, stage->options.schema, block, stage_note_arrival,
			      stage));
	return argument_reader_read(&stage->arguments);
}

static struct error *take_from_hook(struct live_stage *stage, const struct raw_record *next)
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
			TRY(stage_note_arrival(stage, &raw));
			TRY(stage_take_record(stage, &raw));
		}
	}
}

/* `index` is its place in the run of early walks. */
static struct error *in_its_turn(struct live_stage *stage, const struct raw_record *raw,
				 size_t index)
{
	struct early_walk early;

	if (stage->hook.before_record)
		TRY(take_from_hook(stage, raw));
	if (raw->type != WIRE_RECORD_SAMPLE)
		return stage_take_record(stage, raw);
	if (UNLIKELY(raw->misc & WIRE_MISC_STILL)) {
		AUTO_FREE struct still *still = map_pointer(&stage->stills, raw->position);

		map_remove(&stage->stills, raw->position);
		return still ? stage_take_still(stage, still) : stage_take_sample(stage, raw);
	}
	stage->chains.early = early_walks_find(&stage->walks, index, &early) ? &early : NULL;
	struct error *error = stage_take_sample(stage, raw);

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

struct error *live_stage_end_round(struct live_stage *stage)
{
	uint64_t safe = stage->watermark;

	assert(safe <= stage->queue.latest);
	stage->watermark = stage->queue.latest;
	TRY(release_until(stage, safe));
	TRY(stage_let_go(stage, safe));
	return stage_retire(stage);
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
