/* The counts of folded stacks, which some tools write with a fraction. A profile's weights are
 * whole, so the fractions wait until all are known, and then decide the unit of the whole file. */
#pragma once

#include "profile/formats/importer.h"
#include "profile/formats/text/lines.h"

struct folded_count {
	uint64_t whole;
	uint32_t billionths;
};

/* Whether a word was meant as a count, be it a good one or not. */
bool count_is_meant(struct text_span word);
/* "12", "12.5", "12,5" or "1.25e+01". */
MUST_USE struct error *count_parse(struct text_span word, struct folded_count *count);

struct fractions {
	struct interner stacks; /* of frames, leaf first */
	VECTOR(uint64_t) billionths; /* by stack */
};

void fractions_deinit(struct fractions *fractions);
/* For `importer->stack`. */
MUST_USE struct error *fractions_add(struct fractions *fractions, const struct importer *importer,
				     uint32_t billionths);
/* Adds them to a profile that has one event, and all the whole parts. */
MUST_USE struct error *fractions_settle(const struct fractions *fractions,
					struct importer *importer, uint32_t label);
