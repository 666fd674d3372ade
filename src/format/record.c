#include "format/fields.h"

static const char *const type_names[] = {
	NULL,
	"MMAP",
	"LOST",
	"COMM",
	"EXIT",
	"THROTTLE",
	"UNTHROTTLE",
	"FORK",
	"READ",
	"SAMPLE",
	"MMAP2",
	"AUX",
	"ITRACE_START",
	"LOST_SAMPLES",
	"SWITCH",
	"SWITCH_CPU_WIDE",
	"NAMESPACES",
	"KSYMBOL",
	"BPF_EVENT",
	"CGROUP",
	"TEXT_POKE",
	"AUX_OUTPUT_HW_ID",
	"CALLCHAIN_DEFERRED",
};

static const char *const tool_type_names[] = {
	"ATTR",		  "EVENT_TYPE",	   "TRACING_DATA",     "BUILD_ID",
	"FINISHED_ROUND", "ID_INDEX",	   "AUXTRACE_INFO",    "AUXTRACE",
	"AUXTRACE_ERROR", "THREAD_MAP",	   "CPU_MAP",	       "STAT_CONFIG",
	"STAT",		  "STAT_ROUND",	   "EVENT_UPDATE",     "TIME_CONV",
	"FEATURE",	  "COMPRESSED",	   "FINISHED_INIT",    "COMPRESSED2",
	"BPF_METADATA",	  "SCHEDSTAT_CPU", "SCHEDSTAT_DOMAIN",
};

static const char *const simpleperf_type_names[] = {
	"SIMPLEPERF_KERNEL_SYMBOL", "SIMPLEPERF_DSO",
	"SIMPLEPERF_SYMBOL",	    "SIMPLEPERF_SPLIT",
	"SIMPLEPERF_SPLIT_END",	    "SIMPLEPERF_EVENT_ID",
	"SIMPLEPERF_CALLCHAIN",	    "SIMPLEPERF_UNWINDING_RESULT",
	"SIMPLEPERF_TRACING_DATA",  "SIMPLEPERF_DEBUG",
};

const char *record_type_name(uint32_t type)
{
	if (type < ARRAY_SIZE(type_names))
		return type_names[type];
	if (type - WIRE_RECORD_FIRST_OF_TOOLS < ARRAY_SIZE(tool_type_names))
		return tool_type_names[type - WIRE_RECORD_FIRST_OF_TOOLS];
	if (type - WIRE_RECORD_SIMPLEPERF_FIRST < ARRAY_SIZE(simpleperf_type_names))
		return simpleperf_type_names[type - WIRE_RECORD_SIMPLEPERF_FIRST];
	return NULL;
}

/* All events must keep their id at one place, or no reader could find it. */
const struct event *event_by_id(const struct schema *schema, const struct raw_record *raw,
				bool swap)
{
	if (!schema->events.count)
		return NULL;
	const struct event *first = schema->events.items[0];
	bool is_sample = raw->type == WIRE_RECORD_SAMPLE;
	const struct origin_layout *layout =
		is_sample ? &first->layout.sample : &first->layout.trailer;

	if (!layout->id || schema->events.count == 1 || !schema->by_id.count)
		return first;
	uint32_t from_end = layout->size + 8u - layout->id;

	if (raw->size < (is_sample ? layout->id : from_end) + 8u)
		return NULL;
	uint64_t id = load_u64(raw->bytes + (is_sample ? layout->id : raw->size - from_end));
	const struct event *event = map_pointer(&schema->by_id, swap ? __builtin_bswap64(id) : id);

	/* A tool gives id 0 to what it makes up. A mapping counts whichever event saw it. */
	return event || (id && is_sample) ? event : first;
}

static bool is_zero(const uint8_t *bytes, size_t size)
{
	return !bytes[0] && !memcmp(bytes, bytes + 1, size - 1);
}

static bool trailer_decode(const struct schema *schema, const struct raw_record *raw,
			   struct origin *origin)
{
	const struct event *event = event_of(schema, raw);

	if (!event || raw->size < sizeof(struct wire_record_header) + event->layout.trailer.size)
		return false;
	const struct origin_layout *layout = &event->layout.trailer;
	const uint8_t *trailer = raw->bytes + raw->size - layout->size;

	origin_load(event, layout, trailer - 8, origin);
	if (schema->lacks_time) {
		/* The kernel gives these the writer's tid, which is never 0. */
		bool names_or_maps =
			raw->type == WIRE_RECORD_COMM || raw->type == WIRE_RECORD_MMAP ||
			raw->type == WIRE_RECORD_MMAP2 || raw->type == WIRE_RECORD_FORK;
		bool made_up = names_or_maps && layout->task && is_zero(trailer, 8);

		origin->time = made_up ? 0 : raw->position;
	}
	return true;
}

bool origin_decode(const struct schema *schema, const struct raw_record *raw, struct origin *origin)
{
	if (LIKELY(raw->type == WIRE_RECORD_SAMPLE))
		return sample_origin(schema, raw, origin);
	return raw->type < WIRE_RECORD_FIRST_OF_TOOLS && trailer_decode(schema, raw, origin);
}

static int32_t read_id(struct cursor *body)
{
	return (int32_t)cursor_u32(body);
}

static void read_identity(struct cursor *body, struct record *record)
{
	if (record->misc & WIRE_MISC_MMAP_BUILD_ID) {
		const uint8_t *field = cursor_bytes(body, 4 + BUILD_ID_MAX);

		if (field)
			record->mmap.build_id =
				build_id_from_bytes(field + 4, MIN(field[0], BUILD_ID_MAX));
	} else {
		record->mmap.major = cursor_u32(body);
		record->mmap.minor = cursor_u32(body);
		record->mmap.inode = cursor_u64(body);
		record->mmap.generation = cursor_u64(body);
	}
	if (mmap2_lacks_prot(body->at, cursor_left(body)))
		return;
	record->mmap.prot = cursor_u32(body);
	record->mmap.flags = cursor_u32(body);
}

static void read_mmap(struct cursor *body, struct record *record)
{
	record->mmap.pid = read_id(body);
	record->mmap.tid = read_id(body);
	record->mmap.start = cursor_u64(body);
	record->mmap.length = cursor_u64(body);
	record->mmap.offset = cursor_u64(body);
	if (record->type == WIRE_RECORD_MMAP2)
		read_identity(body, record);
	record->mmap.path = cursor_string(body);
	/* Tools leave prot 0 in the kernel's mappings, and simpleperf omits the flag for data. */
	record->mmap.executable = !(record->misc & WIRE_MISC_MMAP_DATA) &&
				  (!record->mmap.prot || record->mmap.prot & WIRE_PROT_EXEC);
}

static void read_task(struct cursor *body, struct record *record)
{
	record->task.pid = read_id(body);
	record->task.parent_pid = read_id(body);
	record->task.tid = read_id(body);
	record->task.parent_tid = read_id(body);
	record->task.time = cursor_u64(body);
}

static void read_switch(struct cursor *body, struct record *record)
{
	bool cpu_wide = record->type == WIRE_RECORD_SWITCH_CPU_WIDE;

	record->context_switch.out = record->misc & WIRE_MISC_SWITCH_OUT;
	record->context_switch.preempted = record->misc & WIRE_MISC_SWITCH_PREEMPTED;
	record->context_switch.other_pid = cpu_wide ? read_id(body) : -1;
	record->context_switch.other_tid = cpu_wide ? read_id(body) : -1;
}

static void read_body(struct cursor *body, struct record *record)
{
	switch (record->type) {
	case WIRE_RECORD_COMM:
		record->comm.pid = read_id(body);
		record->comm.tid = read_id(body);
		record->comm.name = cursor_string(body);
		break;
	case WIRE_RECORD_FORK:
	case WIRE_RECORD_EXIT:
		read_task(body, record);
		break;
	case WIRE_RECORD_MMAP:
	case WIRE_RECORD_MMAP2:
		read_mmap(body, record);
		break;
	case WIRE_RECORD_LOST:
	case WIRE_RECORD_LOST_SAMPLES:
		record->lost.id =
			record->type == WIRE_RECORD_LOST ? cursor_u64(body) : record->origin.id;
		record->lost.count = cursor_u64(body);
		break;
	case WIRE_RECORD_SWITCH:
	case WIRE_RECORD_SWITCH_CPU_WIDE:
		read_switch(body, record);
		break;
	case WIRE_RECORD_KSYMBOL:
		record->ksymbol.address = cursor_u64(body);
		record->ksymbol.length = cursor_u32(body);
		record->ksymbol.type = cursor_u16(body);
		record->ksymbol.flags = cursor_u16(body);
		record->ksymbol.name = cursor_string(body);
		break;
	default:
		break;
	}
}

bool record_decode(const struct schema *schema, const struct raw_record *raw, struct record *record)
{
	const size_t header = sizeof(struct wire_record_header);

	memset(record, 0, sizeof(*record));
	record->type = raw->type;
	record->misc = raw->misc;
	record->position = raw->position;
	if (raw->type == WIRE_RECORD_SAMPLE || !origin_decode(schema, raw, &record->origin))
		return false;
	size_t trailer = record->origin.event->layout.trailer.size;
	struct cursor body = cursor_over(raw->bytes + header, raw->size - header - trailer, false);

	read_body(&body, record);
	return !body.failed;
}
