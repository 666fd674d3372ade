/* The opening pass over regular records, in parallel. Private to src/format. */
#pragma once

#include "format/read/opening.h"

enum scan_source {
	SCAN_PLAIN,
	SCAN_PACKED, /* with compressed records among them */
	SCAN_SPOOLED, /* the spool has counted the records already */
};

/* How many positions so many bytes of a segment take up. */
uint64_t scan_positions(uint64_t size, bool packed);
/* Adds chunks to the recording, and moves the segment's start to its first irregular record. */
MUST_USE struct error *scan_segment(struct opening *opening, struct segment *segment,
				    enum scan_source source);
