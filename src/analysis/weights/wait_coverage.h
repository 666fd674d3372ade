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

void wait_coverage_count(struct wait_coverage *coverage, uint64_t duration, bool has_stack,
			 bool is_inferred);
/* Both give false when short of memory. The second tells all that the first does. */
MUST_USE bool wait_coverage_tell_inferred(const struct wait_coverage *coverage,
					  struct notices *notices);
MUST_USE bool wait_coverage_add_notices(const struct wait_coverage *coverage,
					const struct analysis *analysis,
					const struct waiting_plan *plan, struct notices *notices);
