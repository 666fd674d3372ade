/* How `record --calls` writes what its probes see. See docs/internals/formats.md.
 *
 * There are two tracepoints, GROUP:step and GROUP:return, where GROUP starts with the prefix. After
 * the 8 bytes that all tracepoints share, their raw data holds 64-bit words:
 *
 *	step	the instruction's address, the stack pointer, the traits
 *	return	the function's address, the address that it returned to, the stack pointer after */
#pragma once

#include "base/text.h"

#define PROBE_GROUP_PREFIX "perfline_"
#define PROBE_STEP_EVENT "step"
#define PROBE_RETURN_EVENT "return"

static inline bool is_probe_event_name(const char *name)
{
	return text_starts_with(name, PROBE_GROUP_PREFIX) &&
	       (text_ends_with(name, ":" PROBE_STEP_EVENT) ||
		text_ends_with(name, ":" PROBE_RETURN_EVENT));
}

/* Recordings store these numbers. */
enum probe_trait {
	PROBE_ENTERS = 1 << 0, /* a function's first instruction */
	PROBE_LEAVES = 1 << 1, /* a return, or a jump to another function */
	PROBE_HOOKED = 1 << 2, /* with ENTERS: the function's end shows as a `return` event */
	PROBE_LOOPS = 1 << 3, /* with ENTERS: the function also jumps to this instruction */
	PROBE_JUMPS =
		1 << 4, /* with LEAVES: by a jump, if the stack stands as it did at the entry */
	PROBE_WATCHED = 1 << 5, /* with ENTERS: it jumps away, and each such jump has a probe */
	PROBE_CALLS = 1 << 6, /* a call of a probed function, with RESUMES after it */
	PROBE_RESUMES = 1 << 7, /* where such a call returns to */
};
