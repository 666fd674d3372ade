/* Records in time order, those of equal time in the order of the input. Memory follows how far the
 * input is out of order, not its size. */
#pragma once

#include "analysis/file/analysis.h"
#include "base/output.h"

struct stream;

MUST_USE struct error *stream_create(const struct analysis *analysis, struct stream **stream);
void stream_destroy(struct stream *stream);
DEFINE_AUTO(stream);

/* Gives each record from the kernel in turn, until the next call, and NULL at the end. */
MUST_USE struct error *stream_next(struct stream *stream, const struct raw_record **raw);

/* Turns a run of records into text. `worker` is below the analysis's `threads`. */
typedef struct error *batch_printer(void *context, unsigned worker,
				    const struct raw_record *records, size_t count,
				    struct output *text);

/* Prints batches on all threads at once, and writes their texts to `output` in order. */
MUST_USE struct error *stream_print(const struct analysis *analysis, batch_printer *printer,
				    void *context, struct output *output);
