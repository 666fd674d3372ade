#include "analysis/weights/wait_coverage.h"

#include "analysis/weights/deadlocks.h"
#include "base/percent.h"
#include "format/parts/recorder.h"

void wait_coverage_add(struct wait_coverage *coverage, const struct span *span)
{
	if (span->activity == ACTIVITY_RUNNING)
		return;
	coverage->waited += span->weight;
	coverage->without_stack += span->has_stack ? 0 : span->weight;
	coverage->inferred += span_is_inferred(span) ? span->weight : 0;
}

static bool tell_missing_stacks(const struct wait_coverage *coverage,
				const struct recording *recording, const struct waiting_plan *plan,
				struct notices *notices)
{
	struct recorder_part part;

	if (plan->lacks_stacks)
		return notices_add(
			notices,
			"For their stacks, record with --off-cpu as root, or with "
			"kernel.perf_event_paranoid at 1.",
			"waits have durations but no stacks: a context switch happens in "
			"the kernel, which was not sampled");
	recorder_part_decode(recording_part(recording, PART_RECORDER), &part);
	if (!(part.traits & RECORDER_NO_WAIT_STACKS) || !coverage->without_stack)
		return true;
	return notices_add(
		notices,
		"Record as root, or with kernel.perf_event_paranoid at 1, for the stack "
		"of every wait, with the kernel's frames.",
		"%.1f%% of the waiting time has no stack: without privilege, only threads "
		"that sleep for about 10 ms or more are read",
		percent_of(coverage->without_stack, coverage->waited));
}

bool wait_coverage_add_notices(const struct wait_coverage *coverage,
			       const struct analysis *analysis, const struct waiting_plan *plan,
			       struct notices *notices)
{
	AUTO_VECTOR struct lock_waits locks = { 0 };

	if (!lock_waits_load(analysis->recording, &locks) ||
	    !deadlocks_add_notices(&locks, analysis->model.timeline, notices) ||
	    !tell_missing_stacks(coverage, analysis->recording, plan, notices))
		return false;
	return !coverage->inferred ||
	       notices_add(notices, NULL,
			   "%.1f%% of the waiting time has an inferred stack: /proc gives no frame "
			   "pointer, so it was found by a scan of the stack",
			   percent_of(coverage->inferred, coverage->waited));
}
