/* The frame around a record that is being appended to an output. For this folder only. */
#pragma once

#include "format/bytes.h"
#include "format/record.h"

/* Appends a header, and gives its offset for record_end(). The output must be one to memory. */
size_t record_begin(struct output *output, uint32_t type, uint16_t misc);
/* Pads the record and sets its size. If it is too large, removes it and gives false. */
MUST_USE bool record_end(struct output *output, size_t start);

/* For a record that the file can do without. */
static inline void record_end_or_drop(struct output *output, size_t start)
{
	UNUSED bool kept = record_end(output, start);
}

/* Appends the fields that end a record other than a sample, for an event with sample_id_all. */
void put_trailer(struct output *output, const struct origin *origin);
