/* One thread's share of a profile: stacks of locations, numbered as that thread met them. */
#pragma once

#include "analysis/aggregate/location_table.h"
#include "format/events/tracepoints.h"
#include "profile/row_table.h"

enum {
	TALLY_HEADS_MAX = 64
};

/* Used as a key: has no padding. */
struct tally_label {
	union {
		const struct task *task;
		uint64_t task_bits;
	};
	union {
		const struct image *image;
		uint64_t image_bits;
	};
	union {
		const char *name;
		uint64_t name_bits;
	};
	union {
		const char *core_type;
		uint64_t core_type_bits;
	};
	union {
		const char *trace; /* in the tally's `traces`, or NULL */
		uint64_t trace_bits;
	};
	union {
		const char *title;
		uint64_t title_bits;
	};
	union {
		const char *waker; /* equal texts have equal addresses */
		uint64_t waker_bits;
	};
	int32_t pid;
	int32_t tid;
	uint32_t event;
	uint32_t activity;
	uint32_t cpu;
	uint32_t slice;
};

/* Room before each stack for inlined frames, so that most can be added where the stack lies. */
static inline size_t tally_headroom(const struct aggregate_options *options)
{
	return options->inlines ? 2 : 0;
}

/* What all tallies of one profile share. */
struct tally_plan {
	const struct aggregate_options *options;
	const struct schema *schema;
	const char *host;
	struct tracepoints *tracepoints; /* NULL unless labels have their text */
	uint64_t start_time;
	uint64_t slice_duration; /* 0 for no slices */
	struct object_loading loading;
};

/* What to add for a sample. */
struct tally_weight {
	uint64_t order; /* rises on each thread, and is the same whichever thread gets the sample */
	uint64_t weight;
	uint64_t samples;
	uint32_t event; /* in the schema */
	enum activity activity;
	bool no_stack;
	bool not_sampled; /* with `no_stack` */
	const char *waker; /* lasts until the tallies are joined; may be NULL */
};

struct tally_total {
	uint64_t samples;
	uint64_t weight;
};

struct tally {
	struct tally_plan *plan;
	struct location_table locations;
	VECTOR(uint32_t) events; /* by event of the schema: that of the profile */
	struct interner labels;
	struct interner traces;
	VECTOR(bool) wanted; /* by label: whether the filter lets it through */
	struct profile_rows rows; /* their frames are locations */
	VECTOR(uint64_t) orders; /* by row: that of its first sample */
	VECTOR(struct profile_sample) samples;
	VECTOR(uint64_t) sample_orders;
	VECTOR(struct tally_total) unfiltered; /* by event */
	uint64_t first_time;
	uint64_t last_time;
	bool saw_stacks;
	uint64_t doubtful_samples; /* counted by the caller */
	struct arena stacks;

	struct row_index index;
	struct tally_caches *caches;
	VECTOR(uint32_t) scratch; /* the stacks of the rows that wait to be added */
	char apart[CACHE_LINE]; /* from the next thread's tally */
};

MUST_USE struct error *tally_init(struct tally *tally, struct tally_plan *plan);
void tally_deinit(struct tally *tally);

MUST_USE struct error *tally_add(struct tally *tally, const struct resolved_sample *resolved,
				 const struct tally_weight *weight);
/* Whether a sample's head tells all that these options ask of it. */
bool tally_takes_heads(const struct aggregate_options *options);
/* Then a faster way, for up to TALLY_HEADS_MAX samples with the event, the thread and the moment of
 * `resolved`. `order` is that of the first. */
MUST_USE struct error *tally_add_heads(struct tally *tally, const struct resolved_sample *resolved,
				       const struct sample_head *heads, size_t count,
				       uint64_t order);
/* Call it after the last sample. Frees what only adding needs. */
MUST_USE struct error *tally_close(struct tally *tally);

/* With texts that belong to the timeline. */
struct profile_label tally_label_for_profile(const struct tally_plan *plan,
					     const struct tally_label *label);
