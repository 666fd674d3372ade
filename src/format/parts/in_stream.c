#include "format/parts/in_stream.h"

#include <endian.h>

#include "base/cursor.h"
#include "format/container.h"
#include "format/write/appending.h"

#define PART_RECORD_MAGIC "PLSTREAM"
#define BYTES_PER_RECORD (32 * KIB)

enum {
	PART_IS_PROVISIONAL = 1 << 0
};

void part_encode_as_records(const struct part *part, bool is_provisional, struct output *output)
{
	for (size_t done = 0; done < part->size; done += BYTES_PER_RECORD) {
		size_t start = record_begin(output, WIRE_RECORD_EVENT_TYPE, 0);

		output_bytes(output, PART_RECORD_MAGIC, MAGIC_SIZE);
		put_u32(output, htole32(part->kind));
		put_u32(output, htole32(part->version));
		put_u64(output, htole64(is_provisional ? PART_IS_PROVISIONAL : 0));
		put_u64(output, htole64(done));
		put_u64(output, htole64(part->size));
		output_bytes(output, part->bytes + done, MIN(BYTES_PER_RECORD, part->size - done));
		record_end_or_drop(output, start);
	}
}

bool part_record_is_provisional(const void *body, size_t size)
{
	struct cursor cursor = cursor_over(body, size, HOST_IS_BIG_ENDIAN);
	const void *magic = cursor_bytes(&cursor, MAGIC_SIZE);

	cursor_u64(&cursor); /* the kind and the version */
	return cursor_u64(&cursor) & PART_IS_PROVISIONAL && magic &&
	       !memcmp(magic, PART_RECORD_MAGIC, MAGIC_SIZE);
}

bool part_records_add(struct part_records *records, const void *body, size_t size)
{
	if (size < MAGIC_SIZE || memcmp(body, PART_RECORD_MAGIC, MAGIC_SIZE) != 0)
		return true;
	uint32_t kept = (uint32_t)(size - MAGIC_SIZE);

	return vector_append(&records->bodies, &kept, sizeof(kept)) &&
	       vector_append(&records->bodies, (const char *)body + MAGIC_SIZE, kept);
}

struct error *part_records_decode(const struct part_records *records, bool with_provisional,
				  struct arena *arena, struct recording_header *header)
{
	struct cursor all = cursor_over(records->bodies.items, records->bodies.count, false);
	AUTO_VECTOR VECTOR(uint8_t) bytes = { 0 };

	while (cursor_left(&all)) {
		struct cursor body = cursor_slice(&all, cursor_u32(&all));

		body.swap = HOST_IS_BIG_ENDIAN;
		struct part part = { .kind = cursor_u32(&body) };

		part.version = cursor_u32(&body);
		uint64_t flags = cursor_u64(&body);
		uint64_t offset = cursor_u64(&body);
		uint64_t total = cursor_u64(&body);

		if (!offset)
			bytes.count = 0;
		if (body.failed || offset != bytes.count || offset >= total ||
		    (flags & PART_IS_PROVISIONAL && !with_provisional))
			continue;
		TRY_ALLOC(vector_append(&bytes, body.at,
					(size_t)MIN(cursor_left(&body), total - offset)));
		if (bytes.count < total)
			continue;
		part.size = bytes.count;
		TRY_ALLOC(part.bytes = arena_copy(arena, bytes.items, bytes.count));
		TRY_ALLOC(vector_push(&header->parts, part));
	}
	return NULL;
}
