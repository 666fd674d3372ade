/* A function's bytecode or machine code, as the heap holds it now, with its tables turned into
 * lines. Whether it was there when a sample was taken is for isolate.h to say. */
#pragma once

#include "runtime/v8/functions.h"
#include "runtime/v8/positions.h"

enum v8_code_kind {
	V8_BYTECODE,
	V8_BASELINE,
	V8_OPTIMIZED, /* by Maglev or TurboFan */
	V8_BARE, /* optimised, and never to be deoptimised, so it does not tell its function */
	V8_REGEXP,
	V8_STUB, /* any other */
};

struct v8_code {
	enum v8_code_kind kind;
	uint64_t start; /* the first instruction, or the BytecodeArray itself */
	uint32_t size;
	/* With `start`, `size` and `function`, tells it from all that ever lies there. */
	uint64_t serial;
	const struct v8_function *function; /* of bytecode and optimised code */
	uint64_t shared; /* where bytecode's SharedFunctionInfo was */
	uint64_t bytecode; /* of baseline code */
	uint64_t object; /* any part of it that tells the heap */

	struct v8_rows rows; /* the values are lines, or in baseline code the bytecodes' offsets */
	struct v8_rows frameless;
	const struct v8_inlining *inlinings;
	uint32_t exits; /* from this offset on lie the calls of the deoptimiser, which have no rows
			 */

	/* Kept by the isolate. */
	const struct v8_function *learnt; /* of bare code, from a closure */
	uint64_t from, until; /* it lay at `start` in all this time */
	uint64_t live_in; /* the last period in which a stack is sure to have held it */
	uint32_t live_after; /* how many full collections came before that */
	uint64_t closure; /* in the last frame that it was found in */
};

/* These read only what tells one code from another: the fields before `rows`. */
MUST_USE bool v8_identify_bytecode(struct v8_functions *functions, uint64_t shared,
				   uint64_t bytecode, struct v8_code *code);
MUST_USE bool v8_identify_code(struct v8_functions *functions, uint64_t start,
			       struct v8_code *code);
/* The same for the code that holds `address`, which is searched for. */
MUST_USE bool v8_find_code(struct v8_functions *functions, uint64_t address, struct v8_code *code);

bool v8_same_code(const struct v8_code *a, const struct v8_code *b);

/* A copy of `identified` with its tables, in the functions' arena. NULL if it has gone. */
struct v8_code *v8_load_code(struct v8_functions *functions, const struct v8_code *identified);
