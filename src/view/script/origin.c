#include "base/text.h"
#include "view/script/printer.h"

enum {
	NAME_WIDTH = 16,
	ID_WIDTH = 5,
	MISC_WIDTH = 6,
};

static void print_ids(struct output *text, const struct origin *origin, uint32_t fields)
{
	if (fields & FIELD_PID && fields & FIELD_TID) {
		output_signed(text, origin->pid, ID_WIDTH);
		output_char(text, '/');
		output_signed(text, origin->tid, -ID_WIDTH);
	} else {
		output_signed(text, fields & FIELD_PID ? origin->pid : origin->tid, ID_WIDTH);
	}
	output_char(text, ' ');
}

static const char *misc_of_type(const struct raw_record *raw)
{
	switch (raw->type) {
	case WIRE_RECORD_MMAP:
	case WIRE_RECORD_MMAP2:
		return raw->misc & WIRE_MISC_MMAP_DATA ? "M" : "";
	case WIRE_RECORD_COMM:
		return raw->misc & WIRE_MISC_COMM_EXEC ? "E" : "";
	case WIRE_RECORD_SWITCH:
	case WIRE_RECORD_SWITCH_CPU_WIDE:
		if (!(raw->misc & WIRE_MISC_SWITCH_OUT))
			return "";
		return raw->misc & WIRE_MISC_SWITCH_PREEMPTED ? "Sp" : "S";
	default:
		return "";
	}
}

static void print_misc(struct output *text, const struct raw_record *raw)
{
	static const char *const modes[WIRE_MISC_CPUMODE_MASK + 1] = { "",  "K", "U", "H",
								       "G", "g", "",  "" };
	const char *mode = modes[raw->misc & WIRE_MISC_CPUMODE_MASK];

	output_printf(text, "%s%-*s", mode, MISC_WIDTH - (int)strlen(mode), misc_of_type(raw));
}

static void print_time(struct printer *printer, uint64_t time)
{
	const struct script_options *options = printer->script->options;
	struct output *text = printer->text;
	uint64_t shown = time;

	if (options->relative_time || options->delta_time) {
		shown = printer->base_time ? time - printer->base_time : 0;
		if (options->delta_time || !printer->base_time)
			printer->base_time = time;
	}
	output_unsigned(text, shown / NS_PER_SECOND, 5);
	output_char(text, '.');
	if (options->nanoseconds)
		output_zero_padded(text, shown % NS_PER_SECOND, 9);
	else
		output_zero_padded(text, shown % NS_PER_SECOND / NS_PER_US, 6);
	output_string(text, ": ");
}

void print_origin(struct printer *printer, const struct origin *origin, const char *name,
		  const struct raw_record *raw)
{
	const struct event_layout *layout = layout_of(printer, origin);
	struct output *text = printer->text;

	if (layout->fields & FIELD_COMM) {
		int width = layout->shows_stack ? 0 : NAME_WIDTH;

		output_escaped_padded(text, name, width);
		output_char(text, ' ');
	}
	if (layout->fields & (FIELD_PID | FIELD_TID))
		print_ids(text, origin, layout->fields);
	if (layout->fields & FIELD_CPU) {
		output_char(text, '[');
		if (origin->cpu == CPU_UNKNOWN)
			output_string(text, "-01");
		else
			output_zero_padded(text, origin->cpu, 3);
		output_string(text, "] ");
	}
	if (layout->fields & FIELD_MISC)
		print_misc(text, raw);
	if (layout->fields & FIELD_TIME)
		print_time(printer, origin->time);
}
