/* Copies rows of one profile into another, with the functions and objects that they need. Events
 * keep their ids, so both must have the same ones. */
#pragma once

#include "profile/profile.h"

/* The ids of `from` map to those of `to` plus one, or to 0 until first used. */
struct profile_copier {
	struct profile *to;
	const struct profile *from;
	uint32_t *objects;
	uint32_t *functions;
	uint32_t *callers; /* by function: its frame where it is no leaf */
	uint32_t *labels;
	VECTOR(uint32_t) stack;
	/* Changes each label on its way, once. Set it after the init. */
	struct error *(*relabel)(void *context, struct profile_label *label);
	void *context;
};

/* Gives `to` the events that it lacks. Call profile_copier_deinit() after a failure too. */
MUST_USE struct error *profile_copier_init(struct profile_copier *copier, struct profile *to,
					   const struct profile *from);
void profile_copier_deinit(struct profile_copier *copier);

/* A caller's frame is put at its function's start, so that fewer rows differ. */
MUST_USE struct error *profile_copy_row(struct profile_copier *copier, struct profile_row row);
