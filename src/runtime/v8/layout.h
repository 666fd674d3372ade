/* Where one build of V8 keeps what we read. What it exports as v8dbg_ variables is taken from
 * those, and the rest from a table of the versions that we know. Offsets are from an object's
 * start, in a build for 64 bits without pointer compression. */
#pragma once

#include "runtime/memory.h"

enum {
	V8_WORD = 8,
	V8_OPERAND_SCALES = 3,
	V8_MAX_BYTECODES = 256,
};

/* What no build exports. */
struct v8_version {
	int32_t major, minor;
	int32_t shared_data; /* the bytecode, or what leads to it */
	int32_t bytecode_positions;
	int32_t code_data; /* deoptimisation data, or baseline code's bytecode */
	int32_t code_positions;
	int32_t code_start, code_flags, code_size;
	int32_t stream_header;
	int32_t safepoint_count; /* in the header of Maglev's table */
	bool scope_starts_with_position;
	int32_t page_flags;
	int32_t page_metadata; /* 0 if the page itself points to its heap */
	int32_t page_heap;
	int32_t heap_state; /* the counts of collections follow it */
	int32_t bytecode_count;
};

struct v8_layout {
	struct v8_version version;

	/* Instance types. That of the wrapper is 0 where there is none. */
	int32_t first_nonstring_type, bytecode_type, code_type, stream_type, interpreter_data_type;
	int32_t scope_type, script_type, shared_type, shared_wrapper_type;

	int32_t map_type;
	int32_t function_shared;
	int32_t shared_scope, shared_script, shared_flags;
	int32_t script_source, script_name, script_line_ends, script_lazy_positions;
	int32_t scope_local_count_index, scope_locals_index;
	int32_t string_length, string_characters, string_first, string_second, slice_offset;
	int32_t array_length, array_data, bytecode_data;
	int32_t code_kind_mask, baseline_kind;
	int32_t literals_index, optimization_id_index, shared_index, inlinings_index;

	int32_t frame_marker, frame_function, frame_bytecode, frame_bytecode_offset;
	int32_t stub_frame, wasm_frame, regexp_frame;
	int32_t closure_register, bytecode_register, bytecode_offset_register;

	/* By the scale of the operands. All zeros where the file has lost the symbol. */
	uint8_t bytecode_sizes[V8_OPERAND_SCALES][V8_MAX_BYTECODES];
};

#define V8_MAJOR_SYMBOL "_ZN2v88internal7Version6major_E"

struct v8_variables {
	/* Where the variable lies in the process. */
	bool (*find)(void *context, const char *name, uint64_t *address);
	void *context;
};

enum v8_support {
	V8_UNREADABLE,
	V8_UNKNOWN_BUILD, /* only the version's numbers are set */
	V8_SUPPORTED,
};

MUST_USE enum v8_support v8_layout_read(const struct memory_reader *memory,
					const struct v8_variables *variables,
					struct v8_layout *layout);
