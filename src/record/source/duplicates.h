/* Drops what a task reports twice because it has an event twice: once inherited and once of its
 * own, or through two cgroups of which one holds the other. The two have different ids. */
#pragma once

#include "format/record.h"
#include "record/source/queue.h"

/* Start with all zeros but the first two members. */
struct duplicates {
	const struct schema *schema;
	/* The last so many events are about another thread than the sampled one, and all pass. */
	uint32_t unstored_events;
	struct map owners; /* for each thread, CPU and event: the id whose samples are kept */
	struct map last_records; /* for each CPU */
};

/* Takes the duplicates out of `batch`. A ring's batches must come in their order. */
MUST_USE struct error *duplicates_remove(struct duplicates *duplicates, struct batch *batch);
void duplicates_deinit(struct duplicates *duplicates);
