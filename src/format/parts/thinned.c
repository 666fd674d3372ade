#include "format/parts/thinned.h"

#include "base/cursor.h"

void thinned_part_encode(uint64_t samples, struct output *output)
{
	output_uleb128(output, samples);
}

uint64_t recording_thinned_samples(const struct recording *recording)
{
	uint64_t sum = 0;

	vector_for_each(part, &recording->header.parts) {
		if (part->kind != PART_THINNED || part->version != THINNED_PART_VERSION)
			continue;
		struct cursor cursor = cursor_over(part->bytes, part->size, false);
		uint64_t samples = cursor_uleb128(&cursor);

		if (!cursor.failed)
			sum = saturating_add(sum, samples);
	}
	/* Counts are added up, and pprof's are signed. */
	return MIN(sum, INT64_MAX);
}
