#include "analysis/live/walks.h"

#include "analysis/live/chains.h"
#include "analysis/live/pool.h"

enum {
	RECORDS_PER_JOB = 32,
	/* It takes about as many walks to pay for waking a thread, and for its cold caches. */
	SAMPLES_PER_WORKER = 128,
};

struct early_walker {
	struct resolver *resolver;
	struct unwinding *unwinding;
	VECTOR(struct frame) frames; /* of all its walks in this run */
	char apart[CACHE_LINE];
};

struct early_slot {
	struct early_walk walk; /* with no frames if there is none */
	unsigned worker;
	size_t first_frame;
};

static void walker_destroy(struct early_walker *walker)
{
	resolver_destroy(walker->resolver);
	if (walker->unwinding)
		unwinding_destroy(walker->unwinding);
	vector_deinit(&walker->frames);
	free(walker);
}

void early_walks_forget_rules(struct early_walks *walks)
{
	early_walks_drop(walks);
	for (size_t i = 0; i < EARLY_WALKERS_MAX; i++)
		if (walks->walkers[i])
			walker_destroy(TAKE(walks->walkers[i]));
}

void early_walks_deinit(struct early_walks *walks)
{
	if (walks->pool)
		pool_destroy(walks->pool);
	early_walks_forget_rules(walks);
	vector_deinit(&walks->slots);
}

void early_walks_drop(struct early_walks *walks)
{
	walks->slots.count = 0;
}

/* A runtime that steps over its own frames reads its process as it goes, and so needs its turn. */
static bool needs_runtime(const struct early_walks *walks, const struct resolved_sample *resolved)
{
	for (const struct runtime_image *image = runtimes_find(walks->runtimes, resolved); image;
	     image = image->next)
		if (image->ops->stepper)
			return true;
	return false;
}

/* One that fails is made again in its turn, which then has the error. */
static void walk_one(struct early_walks *walks, size_t index, unsigned worker)
{
	const struct schema *schema = walks->options->schema;
	struct early_walker *walker = walks->walkers[worker];
	struct early_slot *slot = &walks->slots.items[index];
	struct resolved_sample resolved;
	struct early_walk walk;
	struct sample sample;

	slot->walk.count = 0;
	if (!sample_decode(schema, &walks->records[index].raw, &sample) || !sample.stack_size ||
	    sample.origin.event->index + walks->options->unstored_events >= schema->events.count)
		return;
	resolver_sample(walker->resolver, &sample, &resolved);
	if (!resolved.user_space || needs_runtime(walks, &resolved))
		return;
	size_t first_frame = walker->frames.count;
	struct error *error =
		unwinding_walk_early(walker->unwinding, &sample, resolved.user_space, &walk);

	if (!error && walk.count && vector_append(&walker->frames, walk.frames, walk.count))
		*slot = (struct early_slot){ walk, worker, first_frame };
	error_destroy(error);
}

static void walk_some(void *context, size_t job, unsigned worker)
{
	struct early_walks *walks = context;
	size_t end = MIN((job + 1) * RECORDS_PER_JOB, walks->slots.count);

	for (size_t index = job * RECORDS_PER_JOB; index < end; index++) {
		if (index + 1 < end)
			queued_record_prefetch(&walks->records[index + 1], true);
		walk_one(walks, index, worker);
	}
}

static struct error *prepare_walker(struct early_walks *walks, unsigned worker)
{
	if (!walks->walkers[worker])
		TRY_ALLOC(walks->walkers[worker] = calloc(1, sizeof(struct early_walker)));
	struct early_walker *walker = walks->walkers[worker];

	if (!walker->resolver)
		TRY(resolver_create(walks->model, architecture_of_host(), &walker->resolver));
	if (!walker->unwinding)
		TRY(unwinding_create(architecture_of_host(), &walker->unwinding));
	resolver_reset(walker->resolver);
	walker->frames.count = 0;
	return NULL;
}

static bool has_copies_to_unwind(const struct live_stage_options *options)
{
	vector_for_each(event, &options->schema->events)
		if (attr_copies_stacks(&(*event)->attr))
			return !options->keep_raw_stacks;
	return false;
}

struct error *early_walks_run(struct early_walks *walks, const struct queued_record *records,
			      size_t count)
{
	size_t samples = 0;

	for (size_t i = 0; i < count; i++)
		samples += records[i].raw.type == WIRE_RECORD_SAMPLE;
	size_t worth = MIN(samples / SAMPLES_PER_WORKER, (size_t)EARLY_WALKERS_MAX);
	unsigned workers = (unsigned)MIN(worth, walks->options->threads);

	early_walks_drop(walks);
	if (workers < 2 || !has_copies_to_unwind(walks->options))
		return NULL;
	if (!walks->pool)
		TRY(pool_create(&walks->pool));
	for (unsigned worker = 0; worker < workers; worker++)
		TRY(prepare_walker(walks, worker));
	TRY_ALLOC(vector_reserve(&walks->slots, count));
	walks->slots.count = count;
	walks->records = records;
	pool_run(walks->pool, workers, ALIGN_UP(count, RECORDS_PER_JOB) / RECORDS_PER_JOB,
		 walk_some, walks);
	return NULL;
}

bool early_walks_find(const struct early_walks *walks, size_t index, struct early_walk *walk)
{
	if (index >= walks->slots.count || !walks->slots.items[index].walk.count)
		return false;
	const struct early_slot *slot = &walks->slots.items[index];

	*walk = slot->walk;
	walk->frames = walks->walkers[slot->worker]->frames.items + slot->first_frame;
	return true;
}

bool early_walks_prefetch(const struct early_walks *walks, size_t index)
{
	struct early_walk walk;

	if (!early_walks_find(walks, index, &walk))
		return false;
	for (size_t at = 0; at < walk.count * sizeof(*walk.frames); at += CACHE_LINE)
		__builtin_prefetch((const char *)walk.frames + at);
	return true;
}
