/* Numbers functions as an iterator meets them, by the rule of profile/namesakes.h. A profile tells
 * namesakes apart by adding to their names, but that takes knowing them all beforehand. */
#pragma once

#include "base/containers/map.h"
#include "profile/namesakes.h"
#include "symbols/symbols.h"

/* All zeros is an empty one. It points at the objects' texts. */
struct function_ids {
	struct interner seen; /* by the addresses of their texts, which spares hashing those */
	VECTOR(uint32_t) ids; /* by `seen` */
	struct interner names;
	struct map latest; /* by object and name: the id that was last given to one so called */
	VECTOR(struct numbered_function) functions; /* by id, less one */
};

void function_ids_deinit(struct function_ids *ids);

/* Gives an id from 1 up, or 0 if it has no name. */
MUST_USE struct error *function_ids_find(struct function_ids *ids, struct object *object,
					 const struct function_names *names, bool inlined,
					 uint32_t *id);
