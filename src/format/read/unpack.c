#include "format/read/unpack.h"

#include "format/read/framing.h"
#include "format/read/opening.h"

static bool all_regular(const uint8_t *bytes, size_t size)
{
	struct record_walk walk = { bytes, bytes + size };
	struct raw_record raw;

	while (record_walk_next(&walk, &raw))
		if (!record_is_regular(raw.type, raw.size))
			return false;
	return walk.at == walk.end;
}

/* Each gives the size of what it has put into `room`, or 0. */
static size_t unpack_frame(ZSTD_DCtx *decompressor, const struct raw_record *raw, uint8_t *room,
			   size_t capacity)
{
	const uint8_t *frame = raw->bytes + sizeof(struct wire_record_header);
	size_t frame_size = raw->size - sizeof(struct wire_record_header);
	unsigned long long size = ZSTD_getFrameContentSize(frame, frame_size);

	if (size > capacity || frame_is_too_dense(raw->size, size) ||
	    ZSTD_decompressDCtx(decompressor, room, (size_t)size, frame, frame_size) != size)
		return 0;
	return all_regular(room, (size_t)size) ? (size_t)size : 0;
}

static size_t copy_regular(const struct raw_record *raw, uint8_t *room, size_t capacity)
{
	if (!record_is_regular(raw->type, raw->size) || raw->size > capacity)
		return 0;
	memcpy(room, raw->bytes, raw->size);
	return raw->size;
}

void unpack(ZSTD_DCtx *decompressor, struct unpacking *unpacking)
{
	struct record_walk walk = { unpacking->packed, unpacking->packed + unpacking->packed_size };
	struct raw_record raw;

	while (unpacking->consumed < unpacking->limit && unpacking->produced < CHUNK_SIZE / 2 &&
	       record_walk_next(&walk, &raw)) {
		uint8_t *room = unpacking->plain + unpacking->produced;
		size_t capacity = unpacking->plain_capacity - unpacking->produced;
		bool is_frame = raw.type == WIRE_RECORD_COMPRESSED;
		size_t size = is_frame ? unpack_frame(decompressor, &raw, room, capacity)
				       : copy_regular(&raw, room, capacity);

		if (!size)
			break;
		unpacking->consumed += raw.size;
		unpacking->produced += size;
		unpacking->frames += is_frame;
	}
}
