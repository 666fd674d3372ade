/* The steps that make a record of use alone. Each takes a batch of aligned records in the host's
 * byte order, and appends them or what they become to an output. Private to src/format. */
#pragma once

#include "base/output.h"
#include "format/record.h"

/* Turns what follows the header of a record from the kernel into the host's byte order. */
void record_swap(const struct schema *schema, uint8_t *bytes, uint32_t size);

/* Since Linux 6.19 the kernel can walk the user's stack later, and write it in a record of its own.
 * That may stand before or after its samples, since the task may have moved to another ring. */
struct deferred_generation {
	struct map by_cookie; /* struct rendezvous */
	struct arena arena;
	struct waiting_sample *first, *last;
};

/* All zeros is an empty one. */
struct deferred {
	struct deferred_generation young, old;
	uint64_t unjoined;
};

MUST_USE struct error *deferred_join(struct deferred *deferred, const struct schema *schema,
				     struct record_walk batch, struct output *output);
/* Gives up on the samples that still wait. */
void deferred_finish(struct deferred *deferred, const struct schema *schema, struct output *output);
void deferred_deinit(struct deferred *deferred);

/* A sample with counter values becomes one for each counter that has moved. `last_values` starts
 * empty. The new samples have the layout of group_reads_attr(). */
MUST_USE struct error *group_reads_expand(struct map *last_values, const struct schema *schema,
					  struct record_walk batch, struct output *output);
struct event_attr group_reads_attr(const struct event_attr *attr);

/* Before Linux 2.6.38, and without sample_id_all, only samples and forks and exits have a time. The
 * other records get one from their neighbours, and all get a trailer. */
struct stamping {
	struct output untimed; /* to memory */
	uint64_t last_time;
};

bool stamping_is_needed(const struct schema *schema);
void stamping_add_times(struct stamping *stamping, const struct schema *schema,
			struct record_walk batch, struct output *output);
void stamping_finish(struct stamping *stamping, const struct schema *schema, struct output *output);

static inline struct record_walk walk_output(const struct output *output)
{
	const uint8_t *bytes = output->bytes ? (const uint8_t *)output->bytes : (const uint8_t *)"";

	return (struct record_walk){ bytes, bytes + output->size, 1 };
}
