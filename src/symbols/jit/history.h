/* The functions that a JIT compiler has put at each address, in order of time.
 * All zeros is an empty history. */
#pragma once

#include "base/containers/arena.h"
#include "base/containers/map.h"
#include "base/containers/vector.h"

struct jit_code {
	uint64_t start;
	uint64_t size;
	uint64_t time; /* from which it stands there; 0 if unknown */
	const char *name;
};

struct jit_list {
	VECTOR(uint32_t) codes; /* indexes, rising */
};

struct jit_history {
	VECTOR(struct jit_code) codes;
	/* To the `struct jit_list` of the codes that touch each. A larger code lies in the larger
	 * granules of a higher level, so that none touches many. */
	struct map granules;
	uint16_t levels; /* a bit for each that is in use */
	struct arena arena;
	bool has_undated_reuse; /* an address has two names, and nothing tells when it changed */
};

/* Copies `name_length` bytes of the name. Drops what is empty or says nothing new. False when short
 * of memory. */
MUST_USE bool jit_history_add(struct jit_history *history, struct jit_code code,
			      size_t name_length);
/* The code at `address` at `time`. Where none had been told of by then, it is the first that was
 * later: some runtimes write their list only at the end. NULL if there is none at all. */
const struct jit_code *jit_history_find(const struct jit_history *history, uint64_t address,
					uint64_t time);
/* Whether any code ever lay in that range. It looks at them all. */
bool jit_history_overlaps(const struct jit_history *history, uint64_t start, uint64_t size);
/* Sets `marks[i]` for each code `i` that ever covered `address`. */
void jit_history_mark(const struct jit_history *history, uint64_t address, bool *marks);
void jit_history_deinit(struct jit_history *history);
