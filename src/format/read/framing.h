/* Where records begin and end, told from their headers alone. Private to src/format. */
#pragma once

#include "base/output.h"
#include "format/record.h"

enum {
	/* Types below this are the kernel's or perf's, now or in future. */
	COMMON_TYPES = 128,
};

/* Whether a record in the host's byte order can stand in a chunk as it is. */
static inline bool record_is_regular(uint32_t type, uint32_t size)
{
	switch (type) {
	case 0:
	case WIRE_RECORD_CALLCHAIN_DEFERRED:
	case WIRE_RECORD_ATTR:
	case WIRE_RECORD_TRACING_DATA:
	case WIRE_RECORD_BUILD_ID:
	case WIRE_RECORD_AUXTRACE:
	case WIRE_RECORD_FEATURE:
	case WIRE_RECORD_COMPRESSED:
	case WIRE_RECORD_COMPRESSED2:
		return false;
	default:
		return type < COMMON_TYPES && size % 8 == 0;
	}
}

/* Damage seldom begins at a header, so a record before a strange type may have lost its end. */
static inline bool type_is_common(uint32_t type)
{
	return type && type < COMMON_TYPES;
}

/* Bytes of a stream of records, in any byte order and alignment. */
struct window {
	const uint8_t *bytes;
	size_t size;
	bool swap;
	bool is_last; /* the stream ends with it */
};

/* The first offset below `limit`, in steps of `step`, at which several likely records follow one
 * another. SIZE_MAX if there is none. */
size_t window_find_record(const struct window *window, size_t limit, size_t step);

enum framing_kind {
	FRAME_NONE, /* more input is needed, or the stream has ended */
	FRAME_RECORD,
	FRAME_DAMAGE, /* bytes that hold no record */
	FRAME_CUT, /* the stream ends inside this record */
};

struct framed {
	enum framing_kind kind;
	uint64_t offset; /* in the stream */
	uint32_t type;
	uint16_t misc;
	const uint8_t *bytes; /* from the header on; until the splitter is used again */
	/* With the tracing data that follows such a record, but not a hardware trace. */
	size_t size;
};

/* Cuts a stream into records, and finds its footing again after damage. */
struct splitter {
	struct output buffer; /* to memory. The caller appends the stream here. */
	size_t done; /* of the buffer */
	uint64_t offset; /* in the stream, of what is not done */
	uint64_t to_skip;
	bool swap;
	bool lost;
};

/* Call it until the kind is FRAME_NONE. `is_last` says that nothing more will be appended. */
MUST_USE struct error *splitter_next(struct splitter *splitter, bool is_last, struct framed *frame);
