/* Maglev keeps no table of positions. It does note a position for each point at which its code may
 * be deoptimised, which is every call and every check, and the table is made from those. */
#pragma once

#include "runtime/v8/positions.h"

struct v8_maglev_code {
	const struct v8_bytes *instructions;
	const struct v8_bytes *relocations;
	const struct v8_bytes *safepoints; /* may go on past the table */
	uint32_t exits; /* the offset of the first call of the deoptimiser */
};

/* Appends a row for each such point in order of offset, which is that of the instruction's last
 * byte. False when short of memory. */
MUST_USE bool v8_maglev_find_points(const struct v8_layout *layout,
				    const struct v8_maglev_code *code, struct v8_rows *points);

/* Appends rows for all the code, given points whose values are lines. Between two points in
 * different functions, it tells only of the callers that both have. */
MUST_USE bool v8_maglev_fill(const struct v8_rows *points, const struct v8_inlining *inlinings,
			     struct v8_rows *rows);
