#include "format/bit_fields.h"
#include "format/fields.h"
#include "format/heads.h"
#include "format/sampled_registers.h"

#define WEIGHT_FIELDS (WIRE_SAMPLE_WEIGHT | WIRE_SAMPLE_WEIGHT_STRUCT)

static void skip_read(struct cursor *cursor, uint64_t format)
{
	uint64_t members = format & WIRE_READ_GROUP ? cursor_u64(cursor) : 1;

	cursor_array(cursor, count_bits(format & (WIRE_READ_TIME_ENABLED | WIRE_READ_TIME_RUNNING)),
		     8);
	cursor_array(cursor, members, 8 + 8 * count_bits(format & (WIRE_READ_ID | WIRE_READ_LOST)));
}

static void skip_branches(struct cursor *cursor, uint64_t type)
{
	uint64_t count = cursor_u64(cursor);

	if (type & WIRE_BRANCH_HW_INDEX)
		cursor_u64(cursor);
	cursor_array(cursor, count, sizeof(struct branch) + (type & WIRE_BRANCH_COUNTERS ? 8 : 0));
}

static void skip_stack(struct cursor *cursor)
{
	uint64_t size = cursor_u64(cursor);

	cursor_bytes(cursor, size);
	if (size && cursor_u64(cursor) > size)
		cursor_fail(cursor);
}

bool sample_split(const struct event *event, const struct raw_record *raw, bool swap,
		  struct sample_pieces *pieces)
{
	const struct event_attr *attr = &event->attr;
	uint64_t type = attr->sample_type;
	struct cursor cursor = cursor_over(raw->bytes, raw->size, swap);

	cursor_bytes(&cursor, event->layout.sample.size);
	pieces->start[PIECE_READ] = (uint32_t)cursor_offset(&cursor);
	if (type & WIRE_SAMPLE_READ)
		skip_read(&cursor, attr->read_format);
	pieces->start[PIECE_CALLCHAIN] = (uint32_t)cursor_offset(&cursor);
	if (type & WIRE_SAMPLE_CALLCHAIN)
		cursor_array(&cursor, cursor_u64(&cursor), 8);
	pieces->start[PIECE_RAW] = (uint32_t)cursor_offset(&cursor);
	if (type & WIRE_SAMPLE_RAW)
		cursor_bytes(&cursor, ALIGN_UP((uint64_t)cursor_u32(&cursor) + 4, 8) - 4);
	pieces->start[PIECE_BRANCHES] = (uint32_t)cursor_offset(&cursor);
	if (type & WIRE_SAMPLE_BRANCH_STACK)
		skip_branches(&cursor, attr->branch_sample_type);
	pieces->start[PIECE_REGS] = (uint32_t)cursor_offset(&cursor);
	if (type & WIRE_SAMPLE_REGS_USER && cursor_u64(&cursor))
		cursor_array(&cursor, count_bits(attr->sample_regs_user), 8);
	pieces->start[PIECE_STACK] = (uint32_t)cursor_offset(&cursor);
	if (type & WIRE_SAMPLE_STACK_USER)
		skip_stack(&cursor);
	pieces->start[PIECE_REST] = (uint32_t)cursor_offset(&cursor);
	if (type & WEIGHT_FIELDS)
		cursor_u64(&cursor);
	if (type & WIRE_SAMPLE_DATA_SRC)
		cursor_u64(&cursor);
	pieces->start[PIECE_COUNT] = raw->size;
	return !cursor.failed;
}

static void load_callchain(const uint8_t *at, struct sample *sample)
{
	sample->callchain_length = (uint32_t)load_u64(at);
	sample->callchain = (const void *)(at + 8);
}

static void load_rest(const uint8_t *at, uint64_t type, struct sample *sample)
{
	if (type & WEIGHT_FIELDS) {
		sample->weight = load_u64(at);
		/* The upper half holds other latencies. */
		if (type & WIRE_SAMPLE_WEIGHT_STRUCT)
			sample->weight &= UINT32_MAX;
		at += 8;
	}
	if (type & WIRE_SAMPLE_DATA_SRC)
		sample->data_source = load_u64(at);
}

static bool load_pieces(const struct event *event, const struct raw_record *raw,
			struct sample *sample)
{
	struct sample_pieces pieces;

	if (!sample_split(event, raw, false, &pieces))
		return false;
	if (piece_size(&pieces, PIECE_CALLCHAIN))
		load_callchain(raw->bytes + pieces.start[PIECE_CALLCHAIN], sample);
	if (piece_size(&pieces, PIECE_RAW)) {
		sample->raw_size = load_u32(raw->bytes + pieces.start[PIECE_RAW]);
		sample->raw = raw->bytes + pieces.start[PIECE_RAW] + 4;
	}
	if (piece_size(&pieces, PIECE_BRANCHES)) {
		const uint8_t *at = raw->bytes + pieces.start[PIECE_BRANCHES];
		bool indexed = event->attr.branch_sample_type & WIRE_BRANCH_HW_INDEX;

		sample->branch_count = (uint32_t)load_u64(at);
		sample->branches = (const void *)(at + (indexed ? 16 : 8));
	}
	if (piece_size(&pieces, PIECE_REGS) > 8) {
		sample->regs_abi = load_u64(raw->bytes + pieces.start[PIECE_REGS]);
		sample->regs = (const void *)(raw->bytes + pieces.start[PIECE_REGS] + 8);
	}
	if (piece_size(&pieces, PIECE_STACK) > 8) {
		sample->stack = raw->bytes + pieces.start[PIECE_STACK] + 8;
		sample->stack_size = load_u64(raw->bytes + pieces.start[PIECE_REST] - 8);
	}
	load_rest(raw->bytes + pieces.start[PIECE_REST], event->attr.sample_type, sample);
	return true;
}

struct sampled_registers sample_interrupt_registers(const struct sample *sample,
						    const struct raw_record *raw)
{
	const struct event_attr *attr = &sample->origin.event->attr;
	struct sampled_registers registers = { .mask = attr->sample_regs_intr };
	struct cursor cursor = cursor_over(raw->bytes, raw->size, false);
	struct sample_pieces pieces;

	if (!(attr->sample_type & WIRE_SAMPLE_REGS_INTR) ||
	    !sample_split(sample->origin.event, raw, false, &pieces))
		return registers;
	cursor_bytes(&cursor, pieces.start[PIECE_REST]);
	if (attr->sample_type & WEIGHT_FIELDS)
		cursor_u64(&cursor);
	cursor_array(
		&cursor,
		count_bits(attr->sample_type & (WIRE_SAMPLE_DATA_SRC | WIRE_SAMPLE_TRANSACTION)),
		8);
	registers.abi = cursor_u64(&cursor);
	registers.values = (const void *)(raw->bytes + cursor_offset(&cursor));
	cursor_array(&cursor, count_bits(registers.mask), 8);
	if (cursor.failed)
		registers.abi = 0;
	return registers;
}

bool sample_decode(const struct schema *schema, const struct raw_record *raw, struct sample *sample)
{
	unsigned end = (raw->misc & WIRE_MISC_STACK_END_MASK) >> WIRE_MISC_STACK_END_SHIFT;

	if (UNLIKELY(raw->type != WIRE_RECORD_SAMPLE ||
		     !sample_origin(schema, raw, &sample->origin)))
		return false;
	const struct event *event = sample->origin.event;
	const struct record_layout *layout = &event->layout;

	/* Field by field: clearing the whole struct compiles to a slow string instruction. */
	sample->misc = raw->misc & ~WIRE_MISC_STACK_END_MASK;
	sample->stack_end = end < STACK_END_COUNT ? (enum stack_end)end : STACK_END_UNKNOWN;
	sample->ip = layout->ip ? load_u64(raw->bytes + layout->ip) : 0;
	sample->address = layout->address ? load_u64(raw->bytes + layout->address) : 0;
	sample->period =
		layout->period ? load_u64(raw->bytes + layout->period) : layout->default_period;
	sample->callchain = sample->regs = NULL;
	sample->raw = sample->stack = NULL;
	sample->branches = NULL;
	sample->callchain_length = sample->raw_size = sample->branch_count = 0;
	sample->regs_abi = sample->stack_size = sample->weight = sample->data_source = 0;

	if (!layout->plain)
		return load_pieces(event, raw, sample);
	if (UNLIKELY(!sample_is_whole(event, raw)))
		return false;
	if (event->attr.sample_type & WIRE_SAMPLE_CALLCHAIN)
		load_callchain(raw->bytes + layout->sample.size, sample);
	return true;
}

size_t sample_heads_read(const struct schema *schema, struct record_walk *walk,
			 const struct origin *like, uint64_t from, uint64_t until,
			 struct sample_head *heads, size_t room)
{
	struct record_walk done = *walk, next = *walk;
	struct raw_record raw;
	size_t count = 0;

	for (; count < room && record_walk_next(&next, &raw); done = next) {
		struct origin origin;

		if (raw.type != WIRE_RECORD_SAMPLE || !sample_origin(schema, &raw, &origin) ||
		    origin.event != like->event || origin.tid != like->tid ||
		    origin.pid != like->pid || origin.time < from || origin.time >= until ||
		    !sample_is_whole(origin.event, &raw) ||
		    !sample_head_load(&raw, &origin, &heads[count]))
			break;
		count++;
	}
	*walk = done;
	return count;
}

uint64_t branch_bits(const struct branch *branch)
{
	return HOST_IS_BIG_ENDIAN ? reorder_branch_flags(branch->flags, BITS_TO_LITTLE_ENDIAN)
				  : branch->flags;
}
