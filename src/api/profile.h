/* A profile, with what the public API hands out of it made in advance. */
#pragma once

#include "api/frame.h"
#include "perfline/profile.h"

struct perfline_function {
	const struct perfline_frame *frame;
	uint64_t own_weight;
	uint64_t total_weight;
};

struct perfline_stack {
	const struct perfline_profile *profile;
	const struct profile_row *row;
};

struct perfline_profile {
	struct profile *inner; /* has rows of `event` alone */
	uint32_t event;
	unsigned threads;
	uint64_t sample_count;
	uint64_t weight;
	/* In the inner profile's arena, and indexed as its frames and its rows are. */
	struct perfline_frame *frames;
	struct perfline_stack *stacks;
	VECTOR(struct perfline_function) functions;
	struct notices notices; /* the inner profile's, and its doubts */
};
