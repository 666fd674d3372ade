/* Parts that are written among the records, so that they survive a kill and need not be kept in
 * memory. They lie in EVENT_TYPE records, which perf skips. docs/internals/formats.md has the
 * bytes. */
#pragma once

#include "base/output.h"
#include "format/recording.h"

/* Appends raw records. A provisional part says nothing that the end of the file will not. */
void part_encode_as_records(const struct part *part, bool is_provisional, struct output *output);

/* Whether that is the body of an EVENT_TYPE record with a provisional part. */
bool part_record_is_provisional(const void *body, size_t size);

struct part_records {
	VECTOR(uint8_t) bodies; /* each after its size, as a uint32_t */
};

/* Keeps the body of an EVENT_TYPE record, if it is one of these. False when short of memory. */
MUST_USE bool part_records_add(struct part_records *records, const void *body, size_t size);
/* Adds each whole part to `header`, with its bytes in `arena`. */
MUST_USE struct error *part_records_decode(const struct part_records *records,
					   bool with_provisional, struct arena *arena,
					   struct recording_header *header);
