/* Knows which images run a language's runtime, and has it put its frames into their stacks. */
#pragma once

#include "analysis/live/runtimes/runtime.h"

enum {
	RUNTIMES_MAX = 8
};

/* Start with all zeros but the first four fields. It must not move afterwards. */
struct runtimes {
	const struct runtime_ops *const *table; /* ended by NULL */
	struct symbols *symbols;
	const struct proc *proc;
	struct python_source *python_source;
	int64_t clock_offset; /* for record_clock_now() */
	struct map recognised; /* by object id: a bit for each of the table's */
	struct map images; /* by pid: the latest */
	size_t living;
	void *shared[RUNTIMES_MAX];
};

/* The runtimes that perfline knows. */
extern const struct runtime_ops *const known_runtimes[];

void runtimes_deinit(struct runtimes *runtimes);

/* Takes each record after the timeline has. `mapped` is the object of a mapping, or NULL. */
MUST_USE struct error *runtimes_note(struct runtimes *runtimes, const struct timeline *timeline,
				     const struct record *record, struct object *mapped);
/* Frees the images that ended before `time`, and keeps the files of the others. */
void runtimes_retire(struct runtimes *runtimes, uint64_t time);

/* The first runtime of the sample's image, or NULL. */
struct runtime_image *runtimes_find(const struct runtimes *runtimes,
				    const struct resolved_sample *resolved);
/* Asks that one, and each other of the image, before the sample is unwound. May give NULL. */
const struct runtime_stepper *runtimes_stepper(struct runtime_image *first,
					       const struct resolved_sample *resolved);
/* Lets that one, and each other of the image, change the stack. */
MUST_USE struct error *runtimes_add_frames(struct runtime_image *first,
					   struct runtime_stack *stack);

MUST_USE bool runtimes_add_notices(const struct runtimes *runtimes, struct notices *notices);
