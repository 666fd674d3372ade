/* Processes that share one address space, as after clone(CLONE_VM). The kernel tells of a mapping
 * only for the one that made it, and its FORK record is like any other. So the kernel is asked at
 * each fork, and a mapping's record is repeated for the others. All zeros is a start. */
#pragma once

#include "base/containers/vector.h"
#include "format/record.h"

struct memory_sharer {
	int32_t pid;
	uint32_t group;
};

struct memory_sharers {
	VECTOR(struct memory_sharer) list;
	uint32_t last_group;
};

/* Call it with each record that changes the model, in time order. */
MUST_USE struct error *memory_sharers_note(struct memory_sharers *sharers,
					   const struct record *record);
/* Makes `copy` the mapping's record for the next other process after `*position`, which starts at
 * 0. False at the end, and for any other record. */
bool memory_sharers_next(const struct memory_sharers *sharers, const struct record *record,
			 size_t *position, struct record *copy);
void memory_sharers_deinit(struct memory_sharers *sharers);
