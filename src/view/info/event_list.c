#include "view/info/event_list.h"

#include <ctype.h>
#include <inttypes.h>

#include "base/text.h"
#include "format/events/branch_filter.h"
#include "view/info/info.h"

static const char *const flag_names[] = {
	"disabled",
	"inherit",
	"pinned",
	"exclusive",
	"exclude_user",
	"exclude_kernel",
	"exclude_hv",
	"exclude_idle",
	"mmap",
	"comm",
	"freq",
	"inherit_stat",
	"enable_on_exec",
	"task",
	"watermark",
	[ATTR_MMAP_DATA] = "mmap_data",
	"sample_id_all",
	"exclude_host",
	"exclude_guest",
	"exclude_callchain_kernel",
	"exclude_callchain_user",
	"mmap2",
	"comm_exec",
	"use_clockid",
	"context_switch",
	"write_backward",
	"namespaces",
	"ksymbol",
	"bpf_event",
	"aux_output",
	"cgroup",
	"text_poke",
	"build_id",
	"inherit_thread",
	"remove_on_exec",
	"sigtrap",
	"defer_callchain",
	"defer_output",
};

/* What is zero is left out. */
struct attr_printer {
	struct output *output;
	bool has_begun;
};

static void print_key(struct attr_printer *printer, const char *key)
{
	output_printf(printer->output, "%s %s: ", printer->has_begun ? "," : ":", key);
	printer->has_begun = true;
}

static void print_decimal(struct attr_printer *printer, const char *key, uint64_t value)
{
	if (!value)
		return;
	print_key(printer, key);
	output_unsigned(printer->output, value, 0);
}

static void print_hex(struct attr_printer *printer, const char *key, uint64_t value)
{
	if (!value)
		return;
	print_key(printer, key);
	output_printf(printer->output, "%#" PRIx64, value);
}

static void print_bits(struct attr_printer *printer, const char *key, uint64_t bits,
		       const char *(*name_of)(unsigned bit))
{
	if (bits)
		print_key(printer, key);
	for (; bits; bits &= bits - 1) {
		const char *name = name_of((unsigned)__builtin_ctzll(bits));

		if (!name)
			output_printf(printer->output, "%#" PRIx64, bits & -bits);
		while (name && *name)
			output_char(printer->output, (char)toupper(*name++));
		if (bits & (bits - 1))
			output_char(printer->output, '|');
	}
}

static const char *read_field_name(unsigned bit)
{
	static const char *const names[] = { "total_time_enabled", "total_time_running", "id",
					     "group", "lost" };

	return bit < ARRAY_SIZE(names) ? names[bit] : NULL;
}

static void print_attr(const struct event_attr *attr, struct output *output)
{
	struct attr_printer printer = { output };

	print_decimal(&printer, "type", attr->type);
	print_hex(&printer, "config", attr->config);
	print_decimal(&printer, "{ sample_period, sample_freq }", attr->sample_period);
	print_bits(&printer, "sample_type", attr->sample_type, info_field_name);
	print_bits(&printer, "read_format", attr->read_format, read_field_name);
	for (enum attr_flag flag = 0; flag < ARRAY_SIZE(flag_names); flag++) {
		if (flag == ATTR_MMAP_DATA)
			print_decimal(&printer, "precise_ip", attr->precise_ip);
		if (flag_names[flag])
			print_decimal(&printer, flag_names[flag], attr_has(attr, flag));
	}
	print_decimal(&printer, "{ wakeup_events, wakeup_watermark }", attr->wakeup);
	print_decimal(&printer, "bp_type", attr->bp_type);
	print_hex(&printer, "{ bp_addr, config1 }", attr->config1);
	print_hex(&printer, "{ bp_len, config2 }", attr->config2);
	print_bits(&printer, "branch_sample_type", attr->branch_sample_type, branch_filter_name);
	print_hex(&printer, "sample_regs_user", attr->sample_regs_user);
	print_decimal(&printer, "sample_stack_user", attr->sample_stack_user);
	print_decimal(&printer, "clockid", (uint32_t)attr->clockid);
	print_hex(&printer, "sample_regs_intr", attr->sample_regs_intr);
	print_decimal(&printer, "aux_watermark", attr->aux_watermark);
	print_decimal(&printer, "sample_max_stack", attr->sample_max_stack);
	print_decimal(&printer, "aux_sample_size", attr->aux_sample_size);
	print_decimal(&printer, "sig_data", attr->sig_data);
}

static void print_group(const struct schema *schema, const struct event *leader,
			struct output *output)
{
	bool has_members = false;

	vector_for_each(event, &schema->events)
		has_members |= *event != leader && (*event)->leader == leader->index;
	output_string(output, has_members ? "{" : "");
	output_escaped(output, leader->name);
	vector_for_each(event, &schema->events) {
		if (*event != leader && (*event)->leader == leader->index) {
			output_char(output, ',');
			output_escaped(output, (*event)->name);
		}
	}
	output_string(output, has_members ? "}\n" : "\n");
}

void event_list_print(const struct schema *schema, enum event_list_detail detail,
		      struct output *output)
{
	vector_for_each(each, &schema->events) {
		const struct event *event = *each;

		if (detail == EVENT_LIST_GROUPS) {
			if (event->leader == event->index)
				print_group(schema, event, output);
			continue;
		}
		output_escaped(output, event->name);
		if (detail == EVENT_LIST_ATTRS)
			print_attr(&event->attr, output);
		else if (detail == EVENT_LIST_RATES)
			output_printf(output, ": sample_%s=%" PRIu64,
				      attr_has(&event->attr, ATTR_FREQ) ? "freq" : "period",
				      event->attr.sample_period);
		output_char(output, '\n');
	}
}
