/* PART_NAME_GAPS: what the recorder said of its names, such as that a .dwo file was missing. A
 * reader takes the stored names as they are, and so could not find that out for itself. */
#pragma once

#include "base/output.h"
#include "format/recording.h"

enum {
	NAME_GAPS_PART_VERSION = 1
};

void name_gaps_encode(const struct notices *gaps, struct output *output);
/* Adds them to `notices`. `part` may be NULL. False when short of memory. */
MUST_USE bool name_gaps_load(const struct part *part, struct notices *notices);
