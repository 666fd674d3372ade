/* Gives samples and stills their tasks and stacks, and hands them to the consumers. */
#include "analysis/live/stage/state.h"
#include "format/write/encode.h"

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
				 &(struct live_block){ bytes.bytes, bytes.size },
				 stage_note_arrival, stage);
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
	return stage_make_up_record(stage, &record);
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
struct error *stage_take_still(struct live_stage *stage, const struct still *still)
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

struct error *stage_take_sample(struct live_stage *stage, const struct raw_record *raw)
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
