/* A function's instructions and source lines, each with its samples. */
#pragma once

#include "analysis/aggregate/aggregate.h"
#include "base/containers/map.h"
#include "profile/table/table.h"
#include "symbols/disassemble.h"

struct annotate_options {
	/* Each is "OLD=NEW", for sources that were below OLD, or a folder to look for them in. */
	const char *const *source_paths;
	size_t source_path_count;
	bool no_source;
	bool raw_bytes;
	bool whole_names;
};

struct annotated_line {
	const char *file;
	uint32_t number;
	const char *text; /* NULL if the source was not found */
	struct amount amount; /* of all its instructions */
};

/* A call that the compiler replaced by its callee's code. */
struct inlined_call {
	const char *function;
	const char *file; /* of the call; may be NULL */
	uint32_t line;
	const struct inlined_call *caller; /* NULL if that is the real function */
};

struct annotated_instruction {
	uint64_t offset; /* in the object */
	uint64_t address; /* as objdump shows it */
	uint8_t size;
	uint8_t bytes[INSTRUCTION_MAX];
	enum flow flow;
	const char *mnemonic; /* NULL where the code is missing */
	const char *operands;
	bool has_target; /* of a call or a jump, or the address of data */
	bool is_direct; /* the target is where it goes */
	uint64_t target_address;
	const char *target_name; /* "memcpy" or "main+0x1c"; may be NULL */
	const char *target_symbol; /* the start of that, without the distance */
	uint64_t target_offset; /* holds with `target_name` */
	uint32_t target; /* the index of the instruction there, or PROFILE_NONE */
	bool is_target;
	uint32_t line; /* an index, or PROFILE_NONE */
	const struct inlined_call *inlined; /* the innermost; equal ones have equal addresses */
	struct amount amount;
};

/* It owns all that it points to. */
struct annotation {
	const char *name;
	const char *event;
	struct profile_object object;
	uint64_t start; /* an offset */
	uint64_t size;
	bool has_code; /* else only the addresses with samples are listed */
	bool has_waits; /* the weights are time, on or off the CPU, and not the event's */
	struct amount amount;
	struct amount whole; /* of the event */
	VECTOR(struct annotated_instruction) instructions; /* by address */
	VECTOR(struct annotated_line) lines;
	struct notices notices;
	struct arena arena;
	struct map short_names; /* by the address of a function's name in here */
	struct interner short_texts;
};

/* For people to read: `name`, the `function` of an inlined call, or a `target_symbol`. */
static inline const char *annotation_short_name(const struct annotation *annotation,
						const char *name)
{
	return map_pointer(&annotation->short_names, (uintptr_t)name) ?: name;
}

/* A runtime's function has no instructions. Each of those then stands for one line of source. */
static inline bool annotation_is_by_line(const struct annotation *annotation)
{
	return code_is_of_runtime(annotation->object.kind);
}

/* The function of `object` that holds `offset`. */
struct annotate_request {
	const struct profile *profile; /* whose leaves have their offsets */
	uint32_t event;
	struct symbols *symbols;
	const struct profile_object *object; /* of any profile */
	uint64_t offset;
	const char *name; /* as the profile shows it; may be NULL */
	const char *linkage_name; /* which the function must have; may be NULL */
};

/* Call annotation_deinit() after a failure too. */
MUST_USE struct error *annotation_init(struct annotation *annotation,
				       const struct annotate_request *request,
				       const struct annotate_options *options);
void annotation_deinit(struct annotation *annotation);
/* annotation_init() calls it, unless the options ask for whole names. */
MUST_USE struct error *annotation_shorten_names(struct annotation *annotation,
						const struct profile *profile);

struct annotate_choices {
	struct annotate_request *items;
	size_t count;
	size_t capacity;
};

/* For each event, its `limit` hottest functions (0: all) that have `min_percent`, and unless it is
 * NULL the name `symbol` or, failing that, samples in inlined code of that name. It is an error if
 * there are none. */
MUST_USE struct error *annotate_choose(const struct profile *profile, struct symbols *symbols,
				       const char *symbol, size_t limit, double min_percent,
				       struct annotate_choices *choices);

/* The error for a profile that is not from a recording. */
MUST_USE struct error *annotate_lacks_recording(void);
