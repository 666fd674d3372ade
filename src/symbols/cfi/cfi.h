/* An object's unwind tables: .eh_frame, and .debug_frame where that says nothing. They load at
 * first use. Safe on any thread. Code goes by file offset, as in a location. */
#pragma once

#include "symbols/symbols.h"
#include "types/frame_rule.h"

/* The rule for the instruction at `offset`. It also knows the PLT stubs, for which some
 * linkers write no tables. */
MUST_USE bool cfi_find_rule(struct object *object, uint64_t offset, struct frame_rule *rule);

/* The function around `offset`, as far as the tables of the object's own file tell. */
MUST_USE bool cfi_function_bounds(struct object *object, uint64_t offset, uint64_t *start,
				  uint64_t *size);

/* Whether `offset` lies in the first instructions that a process runs from this file. */
bool cfi_is_near_entry(struct object *object, uint64_t offset);
