#include "format/write/encode.h"

#include "format/fields.h"
#include "format/write/appending.h"

size_t record_begin(struct output *output, uint32_t type, uint16_t misc)
{
	struct wire_record_header header = { type, misc, 0 };
	size_t start = output->size;

	output_bytes(output, &header, sizeof(header));
	return start;
}

bool record_end(struct output *output, size_t start)
{
	put_padding(output, start, 8);
	if (output->errno_value)
		return true;
	size_t size = output->size - start;

	if (size > WIRE_RECORD_MAX) {
		output->size = start;
		return false;
	}
	store_u16(output->bytes + start + offsetof(struct wire_record_header, size),
		  (uint16_t)size);
	return true;
}

static void put_pair(struct output *output, int32_t first, int32_t second)
{
	put_u32(output, (uint32_t)first);
	put_u32(output, (uint32_t)second);
}

static uint64_t id_of(const struct origin *origin)
{
	return origin->id || !origin->event->ids.count ? origin->id : origin->event->ids.items[0];
}

/* The fields from ID to CPU stand in the same order in a sample and in a trailer. */
static void put_ids_and_cpu(struct output *output, const struct origin *origin, uint64_t type)
{
	if (type & WIRE_SAMPLE_ID)
		put_u64(output, id_of(origin));
	if (type & WIRE_SAMPLE_STREAM_ID)
		put_u64(output, id_of(origin));
	if (type & WIRE_SAMPLE_CPU)
		put_pair(output, (int32_t)origin->cpu, 0);
}

static void put_task_and_time(struct output *output, const struct origin *origin, uint64_t type)
{
	if (type & WIRE_SAMPLE_TID)
		put_pair(output, origin->pid, origin->tid);
	if (type & WIRE_SAMPLE_TIME)
		put_u64(output, origin->time);
}

void put_trailer(struct output *output, const struct origin *origin)
{
	uint64_t type = origin->event->attr.sample_type;

	put_task_and_time(output, origin, type);
	put_ids_and_cpu(output, origin, type);
	if (type & WIRE_SAMPLE_IDENTIFIER)
		put_u64(output, id_of(origin));
}

static void put_identity(struct output *output, const struct record *record)
{
	if (record->mmap.build_id.size) {
		output_bytes(output, (uint8_t[4]){ record->mmap.build_id.size }, 4);
		output_bytes(output, record->mmap.build_id.bytes, BUILD_ID_MAX);
	} else {
		put_u32(output, record->mmap.major);
		put_u32(output, record->mmap.minor);
		put_u64(output, record->mmap.inode);
		put_u64(output, record->mmap.generation);
	}
	put_u32(output, record->mmap.prot | (record->mmap.executable ? WIRE_PROT_EXEC : 0));
	put_u32(output, record->mmap.flags);
}

static bool put_body(struct output *output, const struct record *record)
{
	switch (record->type) {
	case WIRE_RECORD_COMM:
		put_pair(output, record->comm.pid, record->comm.tid);
		put_text(output, record->comm.name);
		return true;
	case WIRE_RECORD_FORK:
	case WIRE_RECORD_EXIT:
		put_pair(output, record->task.pid, record->task.parent_pid);
		put_pair(output, record->task.tid, record->task.parent_tid);
		put_u64(output, record->task.time);
		return true;
	case WIRE_RECORD_MMAP:
	case WIRE_RECORD_MMAP2:
		put_pair(output, record->mmap.pid, record->mmap.tid);
		put_u64(output, record->mmap.start);
		put_u64(output, record->mmap.length);
		put_u64(output, record->mmap.offset);
		if (record->type == WIRE_RECORD_MMAP2)
			put_identity(output, record);
		put_text(output, record->mmap.path);
		return true;
	case WIRE_RECORD_LOST:
		put_u64(output, record->lost.id ? record->lost.id : id_of(&record->origin));
		put_u64(output, record->lost.count);
		return true;
	case WIRE_RECORD_LOST_SAMPLES:
		put_u64(output, record->lost.count);
		return true;
	case WIRE_RECORD_SWITCH:
		return true;
	case WIRE_RECORD_SWITCH_CPU_WIDE:
		put_pair(output, record->context_switch.other_pid,
			 record->context_switch.other_tid);
		return true;
	case WIRE_RECORD_KSYMBOL:
		put_u64(output, record->ksymbol.address);
		put_u32(output, record->ksymbol.length);
		put_u16(output, record->ksymbol.type);
		put_u16(output, record->ksymbol.flags);
		put_text(output, record->ksymbol.name);
		return true;
	default:
		return false;
	}
}

static uint16_t misc_of(const struct record *record)
{
	uint16_t misc = record->misc;

	if (record->type == WIRE_RECORD_MMAP || record->type == WIRE_RECORD_MMAP2) {
		misc &= ~(WIRE_MISC_MMAP_DATA | WIRE_MISC_MMAP_BUILD_ID);
		if (!record->mmap.executable)
			misc |= WIRE_MISC_MMAP_DATA;
		if (record->type == WIRE_RECORD_MMAP2 && record->mmap.build_id.size)
			misc |= WIRE_MISC_MMAP_BUILD_ID;
	} else if (record->type == WIRE_RECORD_SWITCH ||
		   record->type == WIRE_RECORD_SWITCH_CPU_WIDE) {
		if (record->context_switch.out)
			misc |= WIRE_MISC_SWITCH_OUT;
		if (record->context_switch.preempted)
			misc |= WIRE_MISC_SWITCH_PREEMPTED;
	}
	return misc;
}

bool record_encode(struct output *output, const struct record *record)
{
	size_t start = record_begin(output, record->type, misc_of(record));

	if (!put_body(output, record)) {
		if (!output->errno_value)
			output->size = start;
		return false;
	}
	put_padding(output, start, 8);
	if (attr_has(&record->origin.event->attr, ATTR_SAMPLE_ID_ALL))
		put_trailer(output, &record->origin);
	return record_end(output, start);
}

static void put_zero_words(struct output *output, size_t count)
{
	output_repeat(output, 0, 8 * count);
}

static void put_callchain(struct output *output, const uint64_t *callchain, uint32_t length)
{
	put_u64(output, length);
	output_bytes(output, callchain, 8 * (size_t)length);
}

static void put_empty_read(struct output *output, uint64_t format)
{
	uint64_t fields = WIRE_READ_TIME_ENABLED | WIRE_READ_TIME_RUNNING;

	if (!(format & WIRE_READ_GROUP))
		fields |= WIRE_READ_ID | WIRE_READ_LOST;
	put_zero_words(output, 1 + count_bits(format & fields));
}

static void put_raw(struct output *output, const struct sample *sample)
{
	size_t start = output->size;

	put_u32(output, ALIGN_UP(sample->raw_size + 4, 8) - 4);
	output_bytes(output, sample->raw, sample->raw_size);
	put_padding(output, start, 8);
}

static void put_branches(struct output *output, const struct sample *sample, uint64_t type)
{
	put_u64(output, sample->branch_count);
	if (type & WIRE_BRANCH_HW_INDEX)
		put_u64(output, UINT64_MAX);
	output_bytes(output, sample->branches, sample->branch_count * sizeof(struct branch));
	if (type & WIRE_BRANCH_COUNTERS)
		put_zero_words(output, sample->branch_count);
}

static void put_regs(struct output *output, const struct sample *sample, uint64_t mask)
{
	put_u64(output, sample->regs_abi);
	if (sample->regs_abi)
		output_bytes(output, sample->regs, 8 * count_bits(mask));
}

static void put_stack(struct output *output, const struct sample *sample)
{
	size_t start = output->size;

	put_u64(output, ALIGN_UP(sample->stack_size, 8));
	if (!sample->stack_size)
		return;
	output_bytes(output, sample->stack, (size_t)sample->stack_size);
	put_padding(output, start, 8);
	put_u64(output, sample->stack_size);
}

static size_t sample_begin(struct output *output, uint16_t misc, enum stack_end end)
{
	return record_begin(output, WIRE_RECORD_SAMPLE,
			    (misc & ~WIRE_MISC_STACK_END_MASK) | end << WIRE_MISC_STACK_END_SHIFT);
}

static void put_fixed_fields(struct output *output, const struct sample *sample, uint64_t type)
{
	if (type & WIRE_SAMPLE_IDENTIFIER)
		put_u64(output, id_of(&sample->origin));
	if (type & WIRE_SAMPLE_IP)
		put_u64(output, sample->ip);
	put_task_and_time(output, &sample->origin, type);
	if (type & WIRE_SAMPLE_ADDR)
		put_u64(output, sample->address);
	put_ids_and_cpu(output, &sample->origin, type);
	if (type & WIRE_SAMPLE_PERIOD)
		put_u64(output, sample->period);
}

bool sample_encode(struct output *output, const struct sample *sample)
{
	const uint64_t not_kept = WIRE_SAMPLE_TRANSACTION | WIRE_SAMPLE_REGS_INTR |
				  WIRE_SAMPLE_PHYS_ADDR | WIRE_SAMPLE_AUX | WIRE_SAMPLE_CGROUP |
				  WIRE_SAMPLE_DATA_PAGE_SIZE | WIRE_SAMPLE_CODE_PAGE_SIZE;
	const struct event_attr *attr = &sample->origin.event->attr;
	uint64_t type = attr->sample_type;
	size_t start = sample_begin(output, sample->misc, sample->stack_end);

	put_fixed_fields(output, sample, type);
	if (type & WIRE_SAMPLE_READ)
		put_empty_read(output, attr->read_format);
	if (type & WIRE_SAMPLE_CALLCHAIN)
		put_callchain(output, sample->callchain, sample->callchain_length);
	if (type & WIRE_SAMPLE_RAW)
		put_raw(output, sample);
	if (type & WIRE_SAMPLE_BRANCH_STACK)
		put_branches(output, sample, attr->branch_sample_type);
	if (type & WIRE_SAMPLE_REGS_USER)
		put_regs(output, sample, attr->sample_regs_user);
	if (type & WIRE_SAMPLE_STACK_USER)
		put_stack(output, sample);
	if (type & (WIRE_SAMPLE_WEIGHT | WIRE_SAMPLE_WEIGHT_STRUCT))
		put_u64(output, sample->weight);
	if (type & WIRE_SAMPLE_DATA_SRC)
		put_u64(output, sample->data_source);
	put_zero_words(output, count_bits(type & not_kept));
	return record_end(output, start);
}

static void put_range(struct output *output, const struct raw_record *raw, uint32_t start,
		      uint32_t end)
{
	output_bytes(output, raw->bytes + start, end - start);
}

bool sample_rewrite(struct output *output, const struct event *event, const struct raw_record *raw,
		    const struct sample_rewrite *rewrite)
{
	struct sample_pieces pieces;

	if (!sample_split(event, raw, false, &pieces))
		return false;
	size_t start = sample_begin(output, raw->misc, rewrite->stack_end);

	size_t kept = sizeof(struct wire_record_header);

	if (rewrite->ip && rewrite->sample_type & WIRE_SAMPLE_IP) {
		size_t ip = kept + (rewrite->sample_type & WIRE_SAMPLE_IDENTIFIER ? 8 : 0);

		put_range(output, raw, kept, ip);
		output_bytes(output, &rewrite->ip, sizeof(rewrite->ip));
		kept = ip + sizeof(rewrite->ip);
	}
	put_range(output, raw, kept, pieces.start[PIECE_CALLCHAIN]);
	if (rewrite->sample_type & WIRE_SAMPLE_CALLCHAIN)
		put_callchain(output, rewrite->callchain, rewrite->callchain_length);
	put_range(output, raw, pieces.start[PIECE_RAW], pieces.start[PIECE_REGS]);
	put_zero_words(output, count_bits(rewrite->sample_type &
					  (WIRE_SAMPLE_REGS_USER | WIRE_SAMPLE_STACK_USER)));
	put_range(output, raw, pieces.start[PIECE_REST], raw->size);
	return record_end(output, start);
}
