/* Where the fields of a raw record lie. For src/format only. */
#pragma once

#include "base/cursor.h"
#include "format/bytes.h"
#include "format/record.h"

/* The event that wrote a kernel record, or NULL. `swap` if it is in the other byte order. */
const struct event *event_by_id(const struct schema *schema, const struct raw_record *raw,
				bool swap);

static inline const struct event *event_of(const struct schema *schema,
					   const struct raw_record *raw)
{
	return LIKELY(schema->events.count == 1) ? schema->events.items[0]
						 : event_by_id(schema, raw, false);
}

static inline void origin_load(const struct event *event, const struct origin_layout *layout,
			       const uint8_t *bytes, struct origin *origin)
{
	origin->event = event;
	origin->time = layout->time ? load_u64(bytes + layout->time) : 0;
	origin->id = layout->id ? load_u64(bytes + layout->id) : 0;
	origin->pid = layout->task ? (int32_t)load_u32(bytes + layout->task) : -1;
	origin->tid = layout->task ? (int32_t)load_u32(bytes + layout->task + 4) : -1;
	origin->cpu = layout->cpu ? load_u32(bytes + layout->cpu) : CPU_UNKNOWN;
}

/* origin_decode() for a record that is known to be a sample. */
static inline bool sample_origin(const struct schema *schema, const struct raw_record *raw,
				 struct origin *origin)
{
	const struct event *event = event_of(schema, raw);

	if (UNLIKELY(!event || raw->size < event->layout.sample.size))
		return false;
	origin_load(event, &event->layout.sample, raw->bytes, origin);
	if (UNLIKELY(schema->lacks_time))
		origin->time = raw->position;
	return true;
}

/* The fields of a sample that vary in size, in their order. */
enum sample_piece {
	PIECE_READ,
	PIECE_CALLCHAIN,
	PIECE_RAW,
	PIECE_BRANCHES,
	PIECE_REGS,
	PIECE_STACK,
	PIECE_REST, /* the weight, and all after it */
	PIECE_COUNT,
};

/* Each ends where the next starts. One that the event lacks is empty. */
struct sample_pieces {
	uint32_t start[PIECE_COUNT + 1];
};

/* False if the record is too short for them. */
MUST_USE bool sample_split(const struct event *event, const struct raw_record *raw, bool swap,
			   struct sample_pieces *pieces);

static inline uint32_t piece_size(const struct sample_pieces *pieces, enum sample_piece piece)
{
	return pieces->start[piece + 1] - pieces->start[piece];
}

/* Whether sample_decode() would take a sample that sample_origin() has taken. */
static inline bool sample_is_whole(const struct event *event, const struct raw_record *raw)
{
	uint32_t words = (raw->size - event->layout.sample.size) / 8;
	struct sample_pieces pieces;

	if (UNLIKELY(!event->layout.plain))
		return sample_split(event, raw, false, &pieces);
	return !(event->attr.sample_type & WIRE_SAMPLE_CALLCHAIN) ||
	       (words && load_u64(raw->bytes + event->layout.sample.size) < words);
}

static inline unsigned count_bits(uint64_t bits)
{
	return (unsigned)__builtin_popcountll(bits);
}

/* RHEL 7.0's MMAP2 has its path where later ones have prot and flags. */
static inline bool mmap2_lacks_prot(const uint8_t *at, size_t left)
{
	return at && left >= 2 && (at[0] == '/' || at[0] == '[') && at[1];
}
