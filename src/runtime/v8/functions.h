/* The functions and scripts of one heap. Each is read once, and is known by numbers that V8 never
 * uses again, not by its address. */
#pragma once

#include "base/containers/arena.h"
#include "runtime/v8/heap.h"
#include "types/runtime_frame.h"

/* What the caller does for us. */
struct v8_host {
	/* The address that stands for the frame. False when short of memory. */
	bool (*name)(void *context, const struct runtime_frame *frame, uint64_t *address);
	uint64_t (*now)(void *context); /* by the clock of the samples */
	void *context;
};

struct v8_script {
	const char *path;
	const uint32_t *line_starts;
	size_t line_count; /* 0 if the source could not be read */
	int32_t line_offset;
	uint64_t known_since; /* it existed at that time */
};

struct v8_function {
	uint64_t address; /* a runtime's, without a line */
	struct v8_script *script;
};

/* Start with all zeros but the first two fields. */
struct v8_functions {
	struct v8_heap *heap;
	const struct v8_host *host;
	struct map scripts;
	struct map functions;
	struct map failures; /* how often each script's source could not be read */
	struct arena arena;
};

/* Forgets all, and may be used again. */
void v8_functions_deinit(struct v8_functions *functions);

/* That of a SharedFunctionInfo. NULL for a builtin, and for anything else. */
const struct v8_function *v8_function_of(struct v8_functions *functions, uint64_t shared);
/* The line of a position in the function's script, or 0. */
uint32_t v8_function_line(const struct v8_function *function, int32_t position);
