#include "cli/personality.h"

#include "base/text.h"
#include "cli/perf/diff.h"

static const struct personality personalities[] = {
	{
		.name = "perfline",
		.version = "perfline " PERFLINE_VERSION_TEXT,
		.stacks_by_g = CALL_GRAPH_UNWOUND,
		.stacks_by_dwarf = CALL_GRAPH_UNWOUND,
	},
	{
		.name = "perf",
		/* Clients choose their flags by this number: it is that of our layouts. */
		.version = "perf version 6.1.0 (perfline " PERFLINE_VERSION_TEXT ")",
		.where_perf_is = "This `perf` is a link to perfline. That takes the real perf.",
		.recording = {
			.call_graph = CALL_GRAPH_NONE,
			.default_frequency = 4000,
			.clock_for_cycles = true,
			.no_runtime_frames = true,
		},
		.stacks_by_g = CALL_GRAPH_FRAME_POINTERS,
		/* hotspot and CodSpeed unwind the copies themselves. */
		.stacks_by_dwarf = CALL_GRAPH_RAW,
		.stack_copy = 8192,
		.records_machine = true,
		.prefers_pipes = true,
		.perf_layouts = true,
		.diff = &perf_diff_command,
	},
};

const struct personality *our_personality = personalities;

void personality_choose(const char *program)
{
	our_personality = personalities;
	for (size_t index = 0; index < ARRAY_SIZE(personalities); index++)
		if (program && !strcmp(text_base_name(program), personalities[index].name))
			our_personality = &personalities[index];
}
