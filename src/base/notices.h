/* What the user should hear of, though the work went on. The library gathers; the caller shows.
 * All zeros is an empty list. Not for several threads at once. */
#pragma once

#include "base/containers/arena.h"
#include "base/containers/vector.h"

/* Worded as in struct error. */
struct notice {
	const char *message;
	const char *remedy; /* may be NULL */
};

struct notices {
	VECTOR(struct notice) list;
	struct arena arena;
};

/* Copies both texts, and drops a repeat. False when short of memory. */
MUST_USE PRINTF(3, 4) bool notices_add(struct notices *notices, const char *remedy,
				       const char *format, ...);
MUST_USE bool notices_add_all(struct notices *notices, const struct notices *others);
void notices_deinit(struct notices *notices);
