#include "format/read/framing.h"

#include "base/cursor.h"
#include "format/limits.h"

#define HEADER_SIZE sizeof(struct wire_record_header)
/* Room for a chain of the largest records. */
#define LOOKAHEAD (512 * KIB)

enum {
	CONVINCING_CHAIN = 4,
	PRIVATE_TYPE_MAX = 1 << 20, /* a higher type is more likely noise than another tool's */
	TRACING_RECORD_MAX = 16, /* a larger one is simpleperf's, and has its data inside */
};

struct record_outline {
	uint32_t type;
	uint16_t misc;
	uint32_t size;
	uint64_t payload; /* what follows it, outside its size */
};

static bool is_simpleperf_type(uint32_t type)
{
	return type >= WIRE_RECORD_SIMPLEPERF_FIRST && type <= WIRE_RECORD_SIMPLEPERF_LAST;
}

/* False if the window ends inside the header. */
static bool outline_at(const struct window *window, size_t offset, struct record_outline *outline)
{
	struct cursor cursor =
		cursor_over(window->bytes + offset, window->size - offset, window->swap);

	outline->type = cursor_u32(&cursor);
	outline->misc = cursor_u16(&cursor);
	outline->size = cursor_u16(&cursor);
	outline->payload = 0;
	if (cursor.failed)
		return false;
	if (is_simpleperf_type(outline->type))
		outline->size |= (uint32_t)outline->misc << 16;
	else if (outline->type == WIRE_RECORD_AUXTRACE && outline->size >= 16)
		outline->payload = cursor_u64(&cursor);
	else if (outline->type == WIRE_RECORD_TRACING_DATA && outline->size >= 12 &&
		 outline->size <= TRACING_RECORD_MAX)
		outline->payload = cursor_u32(&cursor);
	return true;
}

/* Whether a header could hardly have come about by chance. */
static bool is_likely(const struct record_outline *outline)
{
	if (outline->size < HEADER_SIZE || !outline->type)
		return false;
	if (outline->type < WIRE_RECORD_FIRST_OF_TOOLS)
		return outline->size % 8 == 0;
	return outline->type < COMMON_TYPES || is_simpleperf_type(outline->type);
}

static bool starts_chain(const struct window *window, size_t offset)
{
	struct record_outline outline;
	unsigned whole = 0;

	for (; whole < CONVINCING_CHAIN && outline_at(window, offset, &outline); whole++) {
		size_t left = window->size - offset;

		if (!is_likely(&outline) || (!whole && !record_type_name(outline.type)))
			return false;
		if (outline.size > left || outline.payload > left - outline.size)
			break;
		offset += outline.size + (size_t)outline.payload;
	}
	return whole >= 2 || (whole && window->is_last && offset == window->size);
}

size_t window_find_record(const struct window *window, size_t limit, size_t step)
{
	for (size_t offset = 0; offset < limit; offset += step)
		if (starts_chain(window, offset))
			return offset;
	return SIZE_MAX;
}

/* A record of a strange type or size is one only if it leads to a likely one, or to the end. */
static bool leads_somewhere(const struct window *window)
{
	struct record_outline outline;
	size_t offset = 0;

	for (unsigned hops = 0;
	     hops < 64 && offset < LOOKAHEAD && outline_at(window, offset, &outline); hops++) {
		if (hops && is_likely(&outline))
			return true;
		if (!outline.type || outline.type > PRIVATE_TYPE_MAX ||
		    outline.size < HEADER_SIZE || outline.size > window->size - offset)
			return false;
		offset += outline.size;
	}
	return window->is_last && offset == window->size;
}

/* Twice the lookahead, so that a search through damage moves on by at least as much. */
static bool can_judge(const struct window *window)
{
	return window->is_last || window->size > 2 * LOOKAHEAD;
}

enum framing_verdict {
	VERDICT_PENDING,
	VERDICT_SOUND,
	VERDICT_DAMAGED,
};

/* For a whole record with a sound header: whether damage after it may have begun inside it. */
static enum framing_verdict judge_end(const struct window *window, size_t size)
{
	struct window after = { window->bytes + size, window->size - size, window->swap,
				window->is_last };
	struct record_outline next;

	if (!outline_at(&after, 0, &next))
		return window->is_last ? VERDICT_SOUND : VERDICT_PENDING;
	if (type_is_common(next.type) || is_likely(&next))
		return VERDICT_SOUND;
	if (!can_judge(&after))
		return VERDICT_PENDING;
	if (leads_somewhere(&after))
		return VERDICT_SOUND;
	/* What only trails the records was added later, as is perf's stderr to a saved pipe. */
	return after.is_last && window_find_record(&after, after.size, 1) == SIZE_MAX
		       ? VERDICT_SOUND
		       : VERDICT_DAMAGED;
}

static void advance(struct splitter *splitter, struct framed *frame, enum framing_kind kind,
		    size_t size)
{
	frame->kind = kind;
	frame->size = size;
	splitter->done += size;
	splitter->offset += size;
}

static void skip_damage(struct splitter *splitter, const struct window *window,
			struct framed *frame)
{
	if (!can_judge(window))
		return;
	size_t limit = window->is_last ? window->size : window->size - LOOKAHEAD;
	struct window rest = { window->bytes + 1, window->size - 1, window->swap, window->is_last };
	size_t found = window_find_record(&rest, limit - 1 + !window->is_last, 1);

	splitter->lost = found == SIZE_MAX;
	advance(splitter, frame, FRAME_DAMAGE, splitter->lost ? limit : found + 1);
}

/* A size that damage has raised also reaches past the end, but then records follow. */
static void take_remainder(struct splitter *splitter, const struct window *window,
			   struct framed *frame)
{
	skip_damage(splitter, window, frame);
	if (splitter->lost)
		frame->kind = FRAME_CUT;
}

static struct error *take_frame(struct splitter *splitter, const struct window *window,
				struct framed *frame)
{
	struct record_outline outline;
	bool has_header = outline_at(window, 0, &outline);
	bool doubtful = has_header && !is_likely(&outline);

	frame->type = outline.type;
	frame->misc = outline.misc;
	if (doubtful && !can_judge(window))
		return NULL;
	if (splitter->lost || (doubtful && !leads_somewhere(window))) {
		skip_damage(splitter, window, frame);
		return NULL;
	}
	bool is_trace = outline.type == WIRE_RECORD_AUXTRACE;
	uint64_t size = outline.size + (is_trace ? 0 : outline.payload);

	TRY(limit_check("the size of a record", size, LIMIT_SECTION_SIZE));
	if (!has_header || size > window->size) {
		if (window->is_last)
			take_remainder(splitter, window, frame);
		return NULL;
	}
	enum framing_verdict verdict = outline.type < WIRE_RECORD_FIRST_OF_TOOLS
					       ? judge_end(window, (size_t)size)
					       : VERDICT_SOUND;

	if (verdict == VERDICT_SOUND) {
		advance(splitter, frame, FRAME_RECORD, (size_t)size);
		splitter->to_skip = is_trace ? outline.payload : 0;
	} else if (verdict == VERDICT_DAMAGED) {
		skip_damage(splitter, window, frame);
	}
	return NULL;
}

struct error *splitter_next(struct splitter *splitter, bool is_last, struct framed *frame)
{
	struct output *buffer = &splitter->buffer;
	size_t skipped = (size_t)MIN(splitter->to_skip, buffer->size - splitter->done);

	TRY_ALLOC(!buffer->errno_value);
	advance(splitter, frame, FRAME_NONE, skipped);
	splitter->to_skip -= skipped;
	*frame = (struct framed){ .offset = splitter->offset };
	if (splitter->done == buffer->size) {
		buffer->size = splitter->done = 0;
		if (is_last && splitter->to_skip) {
			splitter->to_skip = 0;
			frame->kind = FRAME_CUT;
		}
		return NULL;
	}
	frame->bytes = (const uint8_t *)buffer->bytes + splitter->done;
	struct window window = { frame->bytes, buffer->size - splitter->done, splitter->swap,
				 is_last };

	TRY(take_frame(splitter, &window, frame));
	if (frame->kind == FRAME_NONE && splitter->done) {
		memmove(buffer->bytes, window.bytes, window.size);
		buffer->size = window.size;
		splitter->done = 0;
	}
	return NULL;
}
