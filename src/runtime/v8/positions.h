/* V8's tables from an offset in code to a place in the source. */
#pragma once

#include "runtime/v8/heap.h"

enum {
	V8_NOT_INLINED = -1,
	V8_FUNCTION_ENTRY = -1, /* the offset of what runs before the first bytecode */
};

/* Holds from its offset to the next row's. */
struct v8_row {
	int32_t offset;
	int32_t value; /* as decoded, a position in a script or a bytecode's offset; -1 if none */
	int32_t inlining;
	bool is_vague; /* the code may be of a function that is inlined there */
};

struct v8_rows {
	struct v8_row *items;
	size_t count;
	size_t capacity;
};

struct v8_inlining {
	const struct v8_function *function;
	int32_t line; /* of the call */
	int32_t caller; /* an earlier inlining, or V8_NOT_INLINED */
};

/* From the 64 bits of a SourcePosition. */
struct v8_row v8_unpack_position(uint64_t packed);

/* Both append in order of offset, and stop at damage. False when short of memory. */
MUST_USE bool v8_decode_positions(const struct v8_bytes *table, struct v8_rows *rows);
/* Baseline code's table has only the size of the instructions for each bytecode. */
MUST_USE bool v8_decode_bytecode_offsets(const struct v8_layout *layout,
					 const struct v8_bytes *table,
					 const struct v8_bytes *bytecodes, struct v8_rows *rows);

/* The last row at or before `offset`, or NULL. */
const struct v8_row *v8_find_row(const struct v8_rows *rows, int64_t offset);
