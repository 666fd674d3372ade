/* One version of an address space. Versions never change, and share most of their memory.
 * NULL is the empty space. */
#pragma once

#include "base/containers/arena.h"
#include "base/containers/map.h"

struct object;

struct mapping {
	uint64_t start;
	uint64_t end;
	uint64_t offset; /* in the object, of `start` */
	struct object *object; /* opaque here */
	const char *path; /* NULL if no file backs it */
	bool executable;
	bool is_vdso;
};

struct space;

/* NULL if nothing is mapped there. The mapping is what later ones have left of the original. */
const struct mapping *space_find(const struct space *space, uint64_t address);
/* The lowest mapping that ends above `address`, or NULL. */
const struct mapping *space_next(const struct space *space, uint64_t address);

/* Replaces `*space` by a version with `mapping` laid over it. Versions made under the same `stamp`
 * are given up: their nodes are used again. False when short of memory. */
MUST_USE bool space_map(struct arena *arena, const struct space **space,
			const struct mapping *mapping, uint32_t stamp);

/* Replaces `*space` by a copy in `arena`. Copies made with one `copies` map share as before. */
MUST_USE bool space_copy(struct arena *arena, const struct space **space, struct map *copies);
