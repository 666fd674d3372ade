/* The lines of --show-task-events and its like. */
#include <inttypes.h>
#include <stdio.h>

#include "base/text.h"
#include "view/script/printer.h"

/* As every architecture that we read has them. */
enum {
	PROTECTION_READ = 1,
	PROTECTION_WRITE = 2,
	PROTECTION_EXECUTE = 4,
	MAPPING_SHARED = 1,
};

static void describe_comm(struct output *text, const struct record *record)
{
	output_string(text, record->misc & WIRE_MISC_COMM_EXEC ? " exec: " : ": ");
	output_escaped(text, record->comm.name);
	output_printf(text, ":%d/%d", record->comm.pid, record->comm.tid);
}

static void describe_task(struct output *text, const struct record *record)
{
	output_printf(text, "(%d:%d):(%d:%d)", record->task.pid, record->task.tid,
		      record->task.parent_pid, record->task.parent_tid);
}

static void describe_backing(struct output *text, const struct record *record)
{
	uint32_t protection = record->mmap.prot;

	if (record->misc & WIRE_MISC_MMAP_BUILD_ID)
		output_printf(text, " <%s>", build_id_to_text(&record->mmap.build_id).text);
	else
		output_printf(text, " %02x:%02x %" PRIu64 " %" PRIu64, record->mmap.major,
			      record->mmap.minor, record->mmap.inode, record->mmap.generation);
	output_printf(text, "]: %c%c%c%c ", protection & PROTECTION_READ ? 'r' : '-',
		      protection & PROTECTION_WRITE ? 'w' : '-',
		      protection & PROTECTION_EXECUTE ? 'x' : '-',
		      record->mmap.flags & MAPPING_SHARED ? 's' : 'p');
}

static void describe_mmap(struct output *text, const struct record *record)
{
	output_printf(text, " %d/%d: [%#" PRIx64 "(%#" PRIx64 ") @ %#" PRIx64, record->mmap.pid,
		      record->mmap.tid, record->mmap.start, record->mmap.length,
		      record->mmap.offset);
	if (record->type == WIRE_RECORD_MMAP2)
		describe_backing(text, record);
	else
		output_string(text, record->misc & WIRE_MISC_MMAP_DATA ? "]: r " : "]: x ");
	output_escaped(text, record->mmap.path);
}

static void describe_switch(struct output *text, const struct record *record)
{
	bool out = record->context_switch.out;
	const char *way = record->context_switch.preempted ? "OUT preempt" : "OUT";

	output_printf(text, " %-11s", out ? way : "IN");
	if (record->type == WIRE_RECORD_SWITCH_CPU_WIDE)
		output_printf(text, "  %s pid/tid: %5d/%-5d", out ? "next" : "prev",
			      record->context_switch.other_pid, record->context_switch.other_tid);
}

static void describe_lost(struct output *text, const struct record *record)
{
	output_printf(text, " lost %" PRIu64, record->lost.count);
}

#define OPTION(name) offsetof(struct script_options, name)

static const struct side_record {
	const char *name;
	size_t option; /* the offset of the switch that asks for it */
	void (*describe)(struct output *text, const struct record *record);
} side_records[] = {
	[WIRE_RECORD_COMM] = { "COMM", OPTION(task_events), describe_comm },
	[WIRE_RECORD_FORK] = { "FORK", OPTION(task_events), describe_task },
	[WIRE_RECORD_EXIT] = { "EXIT", OPTION(task_events), describe_task },
	[WIRE_RECORD_MMAP] = { "MMAP", OPTION(mmap_events), describe_mmap },
	[WIRE_RECORD_MMAP2] = { "MMAP2", OPTION(mmap_events), describe_mmap },
	[WIRE_RECORD_SWITCH] = { "SWITCH", OPTION(switch_events), describe_switch },
	[WIRE_RECORD_SWITCH_CPU_WIDE] = { "SWITCH_CPU_WIDE", OPTION(switch_events),
					  describe_switch },
	[WIRE_RECORD_LOST] = { "LOST", OPTION(lost_events), describe_lost },
};

/* Kernels before 2.6.38 end no record with its origin. */
static struct origin shown_origin(const struct record *record, struct when subject)
{
	bool has_own_time = record->type == WIRE_RECORD_FORK || record->type == WIRE_RECORD_EXIT;

	if (attr_has(&record->origin.event->attr, ATTR_SAMPLE_ID_ALL))
		return record->origin;
	return (struct origin){
		.event = record->origin.event,
		.time = has_own_time ? record->task.time : 0,
		.pid = subject.pid,
		.tid = subject.tid,
	};
}

static bool is_wanted(const struct script_options *options, uint32_t type)
{
	return type < ARRAY_SIZE(side_records) && side_records[type].name &&
	       *((const bool *)options + side_records[type].option);
}

void print_side_record(struct printer *printer, const struct raw_record *raw)
{
	const struct analysis *analysis = printer->script->analysis;
	const struct script_options *options = printer->script->options;
	char placeholder[16];
	const char *name = placeholder;
	struct origin origin;
	struct record record;
	struct moment moment;
	struct when subject;

	if (!is_wanted(options, raw->type) ||
	    !record_decode(&analysis->recording->schema, raw, &record))
		return;
	subject = record_subject(&record);
	origin = shown_origin(&record, subject);
	if (options->filter.cpus && origin.cpu != CPU_UNKNOWN &&
	    !filter_lists_number(options->filter.cpus, origin.cpu))
		return;
	if (subject.tid == 0)
		name = "swapper";
	else if (timeline_moment(analysis->model.timeline, subject, &moment) && moment.name)
		name = moment.name;
	else
		snprintf(placeholder, sizeof(placeholder), ":%d", subject.tid);
	print_origin(printer, &origin, name, raw);
	output_printf(printer->text, "PERF_RECORD_%s", side_records[raw->type].name);
	side_records[raw->type].describe(printer->text, &record);
	output_char(printer->text, '\n');
}
