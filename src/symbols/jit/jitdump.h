/* A jitdump: the dated records of code loaded and moved, which a runtime appends to jit-PID.dump.
 */
#pragma once

#include "symbols/jit/history.h"

/* All zeros reads from the start. */
struct jitdump_reader {
	uint64_t offset; /* of the first record not yet read */
	int64_t clock_offset; /* of its writer's time namespace */
	uint32_t pid;
	bool swap;
	bool is_astray; /* `offset` is at no record, and the next that loads code is sought */
	bool undated; /* its times are the processor's cycles */
	bool damaged;
};

/* Adds the records that are new. One that is cut short is left for the next call. */
void jitdump_read(struct jitdump_reader *reader, int fd, struct jit_history *history);
