/* The one kind of frame that samples, waits and profiles hand out. */
#pragma once

#include "analysis/aggregate/aggregate.h"
#include "perfline/frame.h"

/* Owns none of its texts. */
struct perfline_frame {
	const char *function;
	const char *linkage_name;
	const char *object;
	const char *file;
	uint64_t offset;
	uint32_t line;
	uint32_t function_id;
	enum code_kind kind;
	struct build_id build_id;
	bool inlined;
	bool in_kernel;
};

/* Sets `stacks`, `inlines` and `lines` by flags of enum perfline_frame_flag. */
MUST_USE struct error *frame_flags_apply(uint64_t flags, struct aggregate_options *options);

/* Gives all its frames, indexed as they are and in its arena. */
MUST_USE struct error *frames_of_profile(struct profile *profile, struct perfline_frame **frames);
