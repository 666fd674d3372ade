/* The bytes of one object in PART_NAMES. docs/internals/stored-names.md gives them. */
#pragma once

#include "symbols/object.h"

/* `offsets` rise, and none comes twice. */
MUST_USE struct error *stored_encode_object(struct object *object, const uint64_t *offsets,
					    size_t count, struct output *output);
