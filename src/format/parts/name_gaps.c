#include "format/parts/name_gaps.h"

#include "base/cursor.h"

enum {
	GAPS_MAX = 16
};

void name_gaps_encode(const struct notices *gaps, struct output *output)
{
	vector_for_each(gap, &gaps->list) {
		const char *remedy = gap->remedy ?: "";

		output_bytes(output, gap->message, strlen(gap->message) + 1);
		output_bytes(output, remedy, strlen(remedy) + 1);
	}
}

bool name_gaps_load(const struct part *part, struct notices *notices)
{
	if (!part || part->version > NAME_GAPS_PART_VERSION)
		return true;
	struct cursor cursor = cursor_over(part->bytes, part->size, false);

	for (unsigned count = 0; count < GAPS_MAX && cursor_left(&cursor); count++) {
		const char *message = cursor_string(&cursor);
		const char *remedy = cursor_string(&cursor);

		if (cursor.failed)
			break;
		if (!notices_add(notices, *remedy ? remedy : NULL, "as recorded, %s", message))
			return false;
	}
	return true;
}
