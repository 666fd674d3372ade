/* The frames that a location stands for. There is always at least one, and the last is the real
 * function. Their texts live as long as the location's object. */
#pragma once

#include "symbols/symbols.h"

struct location_frame {
	struct function_names function; /* without a name, `start` is that of the code */
	const char *file; /* the line that it is at; NULL if unknown or not asked for */
	uint32_t line;
};

enum frames_flag {
	FRAMES_INLINES = 1 << 0,
	FRAMES_LINES = 1 << 1,
	FRAMES_BOUNDS = 1 << 2, /* code without a name starts where the unwind tables say */
	FRAMES_PERF_NAMES = 1 << 3, /* the alias that perf shows, with its version */
	/* As perf script: the symbol at a return address itself, and no inlines without one. */
	FRAMES_PERF_SCRIPT = 1 << 4,
};

/* Gives their number, and them innermost first. `is_return`: the location follows a call. It may
 * lack an object. */
size_t location_frames(struct location location, bool is_return, unsigned flags,
		       struct location_frame frames[SOURCE_FRAMES_MAX]);

/* The symbol of the real function alone. */
MUST_USE bool frame_symbol(struct location location, bool is_return, struct symbol *symbol);

/* A caller is at its call, which ends just before the return address. */
static inline struct location frame_code(struct location location, bool is_return)
{
	location.offset -= location.object && is_return && location.offset;
	return location;
}
