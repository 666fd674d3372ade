/* Reads in sequence the records that cannot be taken where they lie. Private to src/format. */
#pragma once

#include "format/read/opening.h"

/* Reads what is left of every segment, and gives the regular records that it has become. */
MUST_USE struct error *spool_segments(struct opening *opening, struct segment *scratch);
