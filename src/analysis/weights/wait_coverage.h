/* What a reader of waits should hear of: how much has no stack or an inferred one, and which
 * threads were deadlocked. */
#pragma once

#include "analysis/weights/waiting.h"

/* In nanoseconds. Start with all zeros. */
struct wait_coverage {
	uint64_t waited;
	uint64_t without_stack;
	uint64_t inferred;
};

/* Whether the span's stack rests on a frame pointer that was found by a scan. */
static inline bool span_is_inferred(const struct span *span)
{
	return span->has_stack && span->sample->misc & WIRE_MISC_INFERRED;
}

void wait_coverage_add(struct wait_coverage *coverage, const struct span *span);
/* False when short of memory. */
MUST_USE bool wait_coverage_add_notices(const struct wait_coverage *coverage,
					const struct analysis *analysis,
					const struct waiting_plan *plan, struct notices *notices);
