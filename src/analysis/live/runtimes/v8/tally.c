#include "analysis/live/runtimes/v8/tally.h"

#include "base/percent.h"

#define USE_PERF_MAP "Start node with --perf-basic-prof and --interpreted-frames-native-stack."

/* Below this the frames speak for themselves: a process's last samples always have a few. */
#define NOTABLE_PERCENT 1.0

static bool add_fallbacks(const struct v8_tally *tally, struct notices *notices)
{
	return (!tally->unknown_major ||
		notices_add(notices, USE_PERF_MAP,
			    "cannot read JavaScript frames from this build of V8 %d.%d: perfline "
			    "knows those of Node 20, 22 and 24",
			    tally->unknown_major, tally->unknown_minor)) &&
	       (!tally->has_other_architecture ||
		notices_add(notices, USE_PERF_MAP, "JavaScript frames are read only on x86-64")) &&
	       (!tally->lacks_copies ||
		notices_add(notices,
			    "Leave out --call-graph fp, or start node with --perf-basic-prof.",
			    "JavaScript frames are not read from stacks that the kernel walks")) &&
	       (!tally->refusal ||
		notices_add(
			notices,
			"Let perfline start node, or run as root or with CAP_SYS_PTRACE, or set "
			"kernel.yama.ptrace_scope to 0.",
			"cannot read JavaScript frames from the memory of process %d: %s",
			tally->refused_pid, strerror(tally->refusal)));
}

bool v8_tally_add_notices(const struct v8_tally *tally, struct notices *notices)
{
	double unknown = percent_of(tally->unknown, tally->samples);
	double lacking = percent_of(tally->lacking_inlined, tally->samples);

	return add_fallbacks(tally, notices) &&
	       (unknown < NOTABLE_PERCENT ||
		notices_add(
			notices,
			"Record for longer. For brief processes, start node with --perf-prof "
			"and record with --no-runtime-frames.",
			"%.1f%% of JavaScript's samples have a frame named [unknown JavaScript]: "
			"the process had ended, or collected its garbage, before it was read",
			unknown)) &&
	       (lacking < NOTABLE_PERCENT ||
		notices_add(
			notices, "Their time is shown in the function that they were inlined in.",
			"%.1f%% of JavaScript's samples may lack inlined functions: the place in "
			"the optimised code is not known",
			lacking));
}
