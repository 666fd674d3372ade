#include "format/bit_fields.h"
#include "format/fields.h"
#include "format/read/spool/stages.h"

#define HEADER_SIZE ((uint32_t)sizeof(struct wire_record_header))

/* The widths of a body's numbers. "*" is 8 bytes each to the end. What follows is text. */
static const char *const body_widths[] = {
	[WIRE_RECORD_MMAP] = "44888",
	[WIRE_RECORD_LOST] = "88",
	[WIRE_RECORD_COMM] = "44",
	[WIRE_RECORD_EXIT] = "44448",
	[WIRE_RECORD_THROTTLE] = "888",
	[WIRE_RECORD_UNTHROTTLE] = "888",
	[WIRE_RECORD_FORK] = "44448",
	[WIRE_RECORD_READ] = "44*",
	[WIRE_RECORD_MMAP2] = "44888",
	[WIRE_RECORD_AUX] = "888",
	[WIRE_RECORD_ITRACE_START] = "44",
	[WIRE_RECORD_LOST_SAMPLES] = "8",
	[WIRE_RECORD_SWITCH_CPU_WIDE] = "44",
	[WIRE_RECORD_NAMESPACES] = "44*",
	[WIRE_RECORD_KSYMBOL] = "8422",
	[WIRE_RECORD_BPF_EVENT] = "224",
	[WIRE_RECORD_CGROUP] = "8",
	[WIRE_RECORD_TEXT_POKE] = "822",
	[WIRE_RECORD_AUX_OUTPUT_HW_ID] = "8",
	[WIRE_RECORD_CALLCHAIN_DEFERRED] = "*",
};

static void reverse(uint8_t *bytes, size_t size)
{
	for (size_t low = 0, high = size - 1; low < high; low++, high--) {
		uint8_t byte = bytes[low];

		bytes[low] = bytes[high];
		bytes[high] = byte;
	}
}

static void swap_all(uint8_t *at, const uint8_t *end, size_t width)
{
	for (; (size_t)(end - at) >= width; at += width)
		reverse(at, width);
}

/* Gives where it stopped. */
static uint8_t *swap_fields(uint8_t *at, uint8_t *end, const char *widths)
{
	for (; *widths && *widths != '*' && *widths - '0' <= end - at; at += *widths++ - '0')
		reverse(at, (size_t)(*widths - '0'));
	if (*widths == '*')
		swap_all(at, end, 8);
	return at;
}

/* From `base` + 8 all are 8 bytes wide, but for the two pairs of 4. */
static void swap_origin(uint8_t *base, const uint8_t *end, const struct origin_layout *layout)
{
	for (uint8_t *at = base + 8; at < end; at += 8)
		swap_all(at, at + 8, at - base == layout->task || at - base == layout->cpu ? 4 : 8);
}

static void reorder_branches(uint8_t *piece, const struct event *event)
{
	uint8_t *at = piece + (event->attr.branch_sample_type & WIRE_BRANCH_HW_INDEX ? 16 : 8);
	enum bit_order order = HOST_IS_BIG_ENDIAN ? BITS_TO_BIG_ENDIAN : BITS_TO_LITTLE_ENDIAN;

	at += offsetof(struct branch, flags);
	for (uint64_t count = load_u64(piece); count; count--, at += sizeof(struct branch))
		store_u64(at, reorder_branch_flags(load_u64(at), order));
}

/* A tracepoint's fields and the copy of the stack stay as the recorded machine had them. */
static void swap_sample(const struct event *event, const struct raw_record *raw, uint8_t *bytes)
{
	struct sample_pieces pieces;

	if (!sample_split(event, raw, true, &pieces)) {
		/* It must not look whole in the other order. */
		memset(bytes + HEADER_SIZE, 0xff, raw->size - HEADER_SIZE);
		return;
	}
	swap_origin(bytes, bytes + event->layout.sample.size, &event->layout.sample);
	for (enum sample_piece piece = 0; piece < PIECE_COUNT; piece++) {
		uint8_t *start = bytes + pieces.start[piece];
		uint8_t *end = bytes + pieces.start[piece + 1];

		swap_fields(start, end,
			    piece == PIECE_RAW	   ? "4"
			    : piece == PIECE_STACK ? "8"
						   : "*");
		if (piece == PIECE_STACK && end - start > 8)
			reverse(end - 8, 8);
		if (piece == PIECE_BRANCHES && end > start)
			reorder_branches(start, event);
	}
}

static void swap_other(const struct event *event, const struct raw_record *raw, uint8_t *bytes)
{
	uint8_t *trailer = bytes + raw->size - event->layout.trailer.size;
	uint8_t *at = bytes + HEADER_SIZE;

	swap_origin(trailer - 8, bytes + raw->size, &event->layout.trailer);
	if (raw->type < ARRAY_SIZE(body_widths) && body_widths[raw->type])
		at = swap_fields(at, trailer, body_widths[raw->type]);
	if (raw->type != WIRE_RECORD_MMAP2 || trailer - at < 24)
		return;
	if (!(raw->misc & WIRE_MISC_MMAP_BUILD_ID))
		swap_fields(at, trailer, "4488");
	at += 24;
	if (!mmap2_lacks_prot(at, (size_t)(trailer - at)))
		swap_fields(at, trailer, "44");
}

void record_swap(const struct schema *schema, uint8_t *bytes, uint32_t size)
{
	struct raw_record raw = { load_u32(bytes), load_u16(bytes + 4), size, bytes };
	const struct event *event = event_by_id(schema, &raw, true);

	if (event && raw.type == WIRE_RECORD_SAMPLE)
		swap_sample(event, &raw, bytes);
	else if (event && size >= HEADER_SIZE + event->layout.trailer.size)
		swap_other(event, &raw, bytes);
}
