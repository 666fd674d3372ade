/* The records in which a tool describes the recording, as a pipe has them in place of a header.
 * Private to src/format. */
#pragma once

#include "format/read/framing.h"
#include "format/read/opening.h"

/* Both are outputs to memory, for what comes in pieces. */
struct tool_records {
	struct output parts;
	struct output split;
};

/* Skips those that we have no use for. */
MUST_USE struct error *tool_record_apply(struct tool_records *pieces, struct opening *opening,
					 const struct framed *frame);
