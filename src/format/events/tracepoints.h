/* The fields of tracepoint samples, by the formats that a recording holds. Any thread may call. */
#pragma once

#include "base/output.h"
#include "format/recording.h"

struct tracepoints;

/* Works for every recording, and is cheap if it has no tracepoints. It must outlive the result. */
MUST_USE struct error *tracepoints_create(const struct recording *recording,
					  struct tracepoints **tracepoints);
void tracepoints_destroy(struct tracepoints *tracepoints);
DEFINE_AUTO(tracepoints);

/* Gives the name and the start of the kernel's function at `address`, or NULL. One thread calls it
 * at a time, and the name must last as long as `tracepoints`. */
typedef const char *function_namer(void *context, uint64_t address, uint64_t *start);
/* Without this, a field that points at code is printed as a number. Call it before printing. */
void tracepoints_name_functions(struct tracepoints *tracepoints, function_namer *namer,
				void *context);

/* Appends the text of `perf script -F trace`, with control characters escaped and no newline.
 * False, with nothing appended, if the sample has no fields or its event no usable format. */
bool tracepoints_print(struct tracepoints *tracepoints, const struct sample *sample,
		       struct output *output);
