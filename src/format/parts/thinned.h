/* PART_THINNED: how many samples the recorder left out while it was behind. A recording may have
 * many, which add up. docs/internals/formats.md has the bytes. */
#pragma once

#include "base/output.h"
#include "format/recording.h"

enum {
	THINNED_PART_VERSION = 1
};

void thinned_part_encode(uint64_t samples, struct output *output);
/* The sum of all such parts. A damaged one counts as 0. */
uint64_t recording_thinned_samples(const struct recording *recording);
