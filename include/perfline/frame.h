/* One level of a stack. A frame, and all that its functions give, is borrowed from the sample, the
 * wait or the profile that it came from. While it lives, any number of threads may read it. */
#ifndef PERFLINE_FRAME_H
#define PERFLINE_FRAME_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <perfline/linkage.h>

PERFLINE_BEGIN_DECLARATIONS

struct perfline_frame;

/* What to find out about stacks. Inline frames and lines need debug information, and cost time. */
enum perfline_frame_flag {
	/* Each inlined function gets a frame, in front of the one that it was inlined into. */
	PERFLINE_FRAME_INLINES = 1 << 0,
	PERFLINE_FRAME_LINES = 1 << 1,
	/* Callers are neither read nor unwound. */
	PERFLINE_FRAME_LEAF_ONLY = 1 << 2
};

/* Of the frames that are read from a runtime. */
enum perfline_language {
	PERFLINE_LANGUAGE_NONE = 0, /* machine code, be it compiled ahead (C, Go) or by a JIT */
	PERFLINE_LANGUAGE_PYTHON = 1,
	PERFLINE_LANGUAGE_JAVA = 2, /* or any other that HotSpot runs */
	PERFLINE_LANGUAGE_JAVASCRIPT = 3
};

/* A frame that has a language has a function, a file and a line like any other. Its object is such
 * as "[python]", it has no linkage name or build id, and its offset is no place in any code. */
PERFLINE_API enum perfline_language perfline_frame_language(const struct perfline_frame *frame);

/* Demangled. NULL if it has no name. Several functions can have one name: overloads, static
 * functions, Python's <module>. A sample gives it plain. A profile or a wait adds what tells it
 * from the others that were met, as in "parse (json.c)". */
PERFLINE_API const char *perfline_frame_function(const struct perfline_frame *frame);
/* The same for all frames of one function, inlined or not, and another for each of its namesakes.
 * It holds only among the frames of one iterator or profile. 0 if it has no name. */
PERFLINE_API uint64_t perfline_frame_function_id(const struct perfline_frame *frame);
/* As in the symbol table. NULL if there is none, as for an inlined function. */
PERFLINE_API const char *perfline_frame_linkage_name(const struct perfline_frame *frame);
PERFLINE_API bool perfline_frame_is_inlined(const struct perfline_frame *frame);
PERFLINE_API bool perfline_frame_in_kernel(const struct perfline_frame *frame);

/* The path of what holds the code: "/bin/sh", "[vdso]" or "[kernel.kallsyms]". Where nothing is
 * known to be mapped it is "[unknown]". */
PERFLINE_API const char *perfline_frame_object(const struct perfline_frame *frame);
/* That object's build id: gives `*size` bytes, or NULL and 0 if the recording has none. */
PERFLINE_API const uint8_t *perfline_frame_build_id(const struct perfline_frame *frame,
						    size_t *size);
/* For a file or the vdso, the offset in it. For any other code, the address. A caller's frame is at
 * the last byte of its call. */
PERFLINE_API uint64_t perfline_frame_offset(const struct perfline_frame *frame);

/* The source. NULL and 0 if it is unknown, or without PERFLINE_FRAME_LINES. */
PERFLINE_API const char *perfline_frame_file(const struct perfline_frame *frame);
PERFLINE_API uint32_t perfline_frame_line(const struct perfline_frame *frame);

PERFLINE_END_DECLARATIONS

#endif
