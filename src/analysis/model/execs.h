/* Tells execs from renames where the kernel did not, and finds execs whose COMM was lost.
 * docs/execs.md gives the rules. */
#pragma once

#include "format/recording.h"

enum verdict {
	VERDICT_AS_RECORDED,
	VERDICT_REPEAT, /* another event has just told the same */
	VERDICT_EXEC, /* of a COMM without the flag */
	VERDICT_DOUBTFUL, /* likewise: it counts as a rename */
	VERDICT_HIDDEN_EXEC, /* of a mapping: the first that is left of a new image */
};

/* Sets one `enum verdict` for each of the recording's lifecycle records. */
MUST_USE struct error *execs_judge(const struct recording *recording, unsigned threads,
				   uint8_t *verdicts);
