#include "tui/live/live.h"
#include "profile/namesakes.h"

#include <math.h>
#include <signal.h>

#include "analysis/live/stage.h"
#include "base/clock.h"
#include "base/workers.h"

/* A live stage that is busy for longer keeps its samples for the next frame. */
#define LONGEST_WAIT_FOR_SAMPLES (500 * NS_PER_MS)

struct batches {
	struct recent **items;
	size_t count;
	size_t capacity;
};

struct live {
	struct live_options options;
	struct live_consumer consumer;
	struct recorder *recorder;
	pthread_t waiter;
	bool has_waiter;
	uint64_t advanced; /* when last */

	/* The live stage's thread has these, and after its end the waiter. */
	struct aggregator *aggregator;
	const struct model *model;

	pthread_mutex_t lock; /* of the members below */
	pthread_cond_t changed;
	struct batches batches; /* oldest first */
	struct symbols *symbols;
	bool wants_batch;
	bool ended;
	struct error *error;
};

static void batches_deinit(struct batches *batches)
{
	vector_for_each(batch, batches)
		recent_destroy(*batch);
	vector_deinit(batches);
}

static struct error *on_sample(void *context, const struct model *model,
			       const struct live_sample *sample)
{
	struct live *live = context;

	live->model = model;
	if (!live->aggregator) {
		struct aggregate_options options = {
			.filter = live->options.filter,
			.stacks = live->options.recorder.call_graph != CALL_GRAPH_NONE,
		};

		TRY(aggregator_create(recorder_schema(live->recorder), &options,
				      &live->aggregator));
	}
	return aggregator_add(live->aggregator, &sample->resolved);
}

static struct error *close_batch(void *context, const struct model *model)
{
	struct live *live = context;
	AUTO(aggregator) struct aggregator *aggregator = TAKE(live->aggregator);
	AUTO(recent) struct recent *batch = NULL;
	struct profile *profile;

	if (!aggregator)
		return NULL;
	TRY(aggregator_finish(aggregator, &profile));
	TRY(recent_adopt(profile, model->timeline, &batch));
	LOCKED(&live->lock);

	TRY_ALLOC(vector_reserve(&live->batches, 1));
	live->batches.items[live->batches.count++] = TAKE(batch);
	live->symbols = model->symbols;
	return NULL;
}

static bool wants_batch(struct live *live)
{
	LOCKED(&live->lock);

	return live->wants_batch;
}

static struct error *on_round(void *context, const struct model *model)
{
	struct live *live = context;

	if (!wants_batch(live))
		return NULL;
	TRY(close_batch(live, model));
	LOCKED(&live->lock);

	live->wants_batch = false;
	pthread_cond_broadcast(&live->changed);
	return NULL;
}

static struct error *on_retiring(void *context, const struct model *model, UNUSED uint64_t time)
{
	return close_batch(context, model);
}

struct error *live_create(const struct live_options *options, struct live **live)
{
	AUTO(live) struct live *created = calloc(1, sizeof(*created));

	TRY_ALLOC(created);
	pthread_condattr_t attributes;

	pthread_mutex_init(&created->lock, NULL);
	pthread_condattr_init(&attributes);
	pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
	pthread_cond_init(&created->changed, &attributes);
	pthread_condattr_destroy(&attributes);
	created->consumer = (struct live_consumer){
		.sample = on_sample,
		.round = on_round,
		.retiring = on_retiring,
		.letting_go = close_batch,
		.context = created,
	};
	created->options = *options;
	created->options.recorder.consumer = &created->consumer;
	created->options.recorder.no_arguments = true;
	TRY(filter_check(&options->filter));
	TRY(recorder_create(&created->options.recorder, &created->recorder));
	*live = TAKE(created);
	return NULL;
}

void live_destroy(struct live *live)
{
	error_destroy(live_finish(live));
	if (live->recorder)
		recorder_destroy(live->recorder);
	aggregator_destroy(live->aggregator);
	batches_deinit(&live->batches);
	pthread_cond_destroy(&live->changed);
	pthread_mutex_destroy(&live->lock);
	free(live);
}

struct recorder *live_recorder(const struct live *live)
{
	return live->recorder;
}

static void *await_end(void *context)
{
	struct live *live = context;
	struct error *error = recorder_wait(live->recorder) ?: close_batch(live, live->model);
	LOCKED(&live->lock);

	live->error = error;
	live->ended = true;
	pthread_cond_broadcast(&live->changed);
	return NULL;
}

struct error *live_start(struct live *live)
{
	TRY(recorder_start(live->recorder));
	TRY(thread_start(&live->waiter, await_end, live));
	live->has_waiter = true;
	live->advanced = clock_read(CLOCK_MONOTONIC);
	return NULL;
}

/* False once the deadline has passed. */
static bool await_change(struct live *live, uint64_t deadline)
{
	struct timespec until = { (time_t)(deadline / NS_PER_SECOND),
				  (long)(deadline % NS_PER_SECOND) };

	return !pthread_cond_timedwait(&live->changed, &live->lock, &until);
}

bool live_ends_within(struct live *live, uint64_t timeout)
{
	uint64_t deadline = saturating_add(clock_read(CLOCK_MONOTONIC), timeout);
	LOCKED(&live->lock);

	while (timeout && !live->ended && await_change(live, deadline))
		continue;
	return live->ended;
}

struct error *live_finish(struct live *live)
{
	if (!live->has_waiter)
		return NULL;
	if (!live_ends_within(live, 0))
		recorder_stop(live->recorder, SIGTERM);
	pthread_join(live->waiter, NULL);
	live->has_waiter = false;
	return TAKE(live->error);
}

static struct batches take_batches(struct live *live)
{
	uint64_t deadline = clock_read(CLOCK_MONOTONIC) + LONGEST_WAIT_FOR_SAMPLES;
	LOCKED(&live->lock);

	live->wants_batch = true;
	while (live->wants_batch && !live->ended && await_change(live, deadline))
		continue;
	struct batches batches = live->batches;

	live->batches = (struct batches){ 0 };
	return batches;
}

struct error *live_advance(struct live *live, const struct recent *previous, struct recent **next)
{
	CLEANUP(batches_deinit) struct batches batches = take_batches(live);
	AUTO(recent) struct recent *sum = NULL;
	uint64_t now = clock_read(CLOCK_MONOTONIC), half_life = live->options.half_life;

	TRY(recent_create(&sum));
	for (size_t i = batches.count; i--;)
		TRY(recent_add(sum, batches.items[i], 1));
	if (previous) {
		double elapsed = (double)(now - live->advanced);

		TRY(recent_add(sum, previous, half_life ? exp2(-elapsed / (double)half_life) : 0));
	}
	TRY(profile_tell_namesakes_apart(sum->profile));
	if (!live->options.whole_names)
		TRY(profile_shorten_names(sum->profile));
	live->advanced = now;
	*next = TAKE(sum);
	return NULL;
}

struct symbols *live_symbols(struct live *live)
{
	LOCKED(&live->lock);

	return live->symbols;
}
