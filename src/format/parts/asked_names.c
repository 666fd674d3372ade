#include "format/parts/asked_names.h"

#include "base/cursor.h"

void asked_name_write(struct output *part, const struct build_id *file, uint64_t start,
		      const char *name)
{
	output_uleb128(part, start);
	output_uleb128(part, file->size);
	output_bytes(part, file->bytes, file->size);
	output_bytes(part, name, strlen(name) + 1);
}

const char *asked_name_find(const struct part *part, const struct build_id *file, uint64_t start)
{
	if (!part || part->version != ASKED_NAMES_VERSION || !file->size)
		return NULL;
	struct cursor cursor = cursor_over(part->bytes, part->size, false);

	while (cursor_left(&cursor)) {
		uint64_t offset = cursor_uleb128(&cursor);
		uint64_t size = cursor_uleb128(&cursor);
		const void *bytes = cursor_bytes(&cursor, size);
		const char *name = cursor_string(&cursor);

		if (cursor.failed || offset != start)
			continue;
		struct build_id id = build_id_from_bytes(bytes, (size_t)size);

		if (build_id_equal(&id, file))
			return name;
	}
	return NULL;
}
