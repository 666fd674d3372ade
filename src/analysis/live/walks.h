/* Walks the stacks of many samples on several threads, before their turn. A walk depends only on
 * the sample and on its address space, so the stage takes it if the space is still that one, and
 * otherwise walks again. The output is therefore the same for any number of threads. */
#pragma once

#include "analysis/live/queue.h"
#include "analysis/live/runtimes/runtimes.h"

enum {
	/* A longer run would outlast more of the spaces that it was walked in. */
	EARLY_WALKS_MAX = 2048,
	EARLY_WALKERS_MAX = 16,
};

/* Start with all zeros but the first three members, which hold still during early_walks_run(). */
struct early_walks {
	const struct live_stage_options *options;
	const struct model *model;
	const struct runtimes *runtimes;
	struct pool *pool;
	struct early_walker *walkers[EARLY_WALKERS_MAX];
	VECTOR(struct early_slot) slots; /* one for each record of the run */
	const struct queued_record *records;
};

void early_walks_deinit(struct early_walks *walks);

/* Replaces the walks of the last run. A few samples are not worth a thread, and get none. */
MUST_USE struct error *early_walks_run(struct early_walks *walks,
				       const struct queued_record *records, size_t count);
/* For that record of the run. False if it has none. It holds until the next run. */
bool early_walks_find(const struct early_walks *walks, size_t index, struct early_walk *walk);
/* Has its frames fetched from the other processor. Likewise false. */
bool early_walks_prefetch(const struct early_walks *walks, size_t index);
/* Call it when a space may have changed in place. */
void early_walks_drop(struct early_walks *walks);
/* Call it when objects go, since the rules of each thread are cached by object. */
void early_walks_forget_rules(struct early_walks *walks);
