#include "view/script/script.h"

#include <inttypes.h>

#include "cli/console.h"
#include "cli/input.h"
#include "cli/personality.h"
#include "format/parts/recorder.h"

#define MAX_STACK_UNSET UINT64_MAX

struct script_settings {
	struct input_settings input;
	struct script_options options;
	enum tristate inlines;
	bool header;
	bool header_only;
};

static struct error *parse_fields(void *field, const char *value)
{
	return field_choice_parse(field, value);
}

#define AT(field) offsetof(struct script_settings, field)

static const struct flag script_flags[] = {
	{ "fields", 'F', FLAG_CUSTOM, AT(options.fields), "FIELDS",
	  "what to print, such as comm,tid,ip,sym; or a change, such as +srcline,-period",
	  .parse = parse_fields },
	{ "hide-call-graph", 'G', FLAG_SWITCH, AT(options.hide_stacks), NULL,
	  "print each sample on one line, without its stack" },
	{ "inline", 0, FLAG_TRISTATE, AT(inlines), NULL,
	  "show inlined functions in every stack, or in none (default: in raw DWARF stacks)" },
	{ "max-stack", 0, FLAG_NUMBER, AT(options.max_stack), "N",
	  "print at most this many frames of a stack (default: 127)" },
	{ "full-source-path", 0, FLAG_SWITCH, AT(options.full_source_path), NULL,
	  "print source files with their folders" },
	{ "ns", 0, FLAG_SWITCH, AT(options.nanoseconds), NULL, "print times to the nanosecond" },
	{ "reltime", 0, FLAG_SWITCH, AT(options.relative_time), NULL,
	  "print the time since the first line" },
	{ "deltatime", 0, FLAG_SWITCH, AT(options.delta_time), NULL,
	  "print the time since the previous line" },
	{ "show-task-events", 0, FLAG_SWITCH, AT(options.task_events), NULL,
	  "also print forks, execs, renames and exits" },
	{ "show-mmap-events", 0, FLAG_SWITCH, AT(options.mmap_events), NULL,
	  "also print mappings" },
	{ "show-switch-events", 0, FLAG_SWITCH, AT(options.switch_events), NULL,
	  "also print context switches" },
	{ "show-lost-events", 0, FLAG_SWITCH, AT(options.lost_events), NULL,
	  "also print where records were lost" },
	{ "header", 0, FLAG_SWITCH, AT(header), NULL, "start with what the file says of itself" },
	{ "header-only", 0, FLAG_SWITCH, AT(header_only), NULL, "print that alone" },

	{ "show-kernel-path", 0, FLAG_HARMLESS },
	{ "script", 's', FLAG_REFUSED, .help = "Pipe the text into your program instead." },
	{ "gen-script", 'g', FLAG_REFUSED, .help = "Pipe the text into your program instead." },
	{ "dump-raw-trace", 'D', FLAG_REFUSED, .help = "`perfline info` counts the records." },
	{ "show-info", 'I', FLAG_REFUSED, .help = "Use `perfline info`." },
	{ "call-trace", 0, FLAG_REFUSED, .help = "Use `perfline calls`." },
	{ "call-ret-trace", 0, FLAG_REFUSED, .help = "Use `perfline calls`." },
	{ "all-cpus", 'a', FLAG_REFUSED },
	{ "debug-mode", 'd', FLAG_REFUSED },
	{ "Latency", 'L', FLAG_REFUSED },
	{ "list", 'l', FLAG_REFUSED },
	{ "addr-range", 0, FLAG_REFUSED },
	{ "dlarg", 0, FLAG_REFUSED },
	{ "dlfilter", 0, FLAG_REFUSED },
	{ "dump-unsorted-raw-trace", 0, FLAG_REFUSED },
	{ "graph-function", 0, FLAG_REFUSED },
	{ "guest-code", 0, FLAG_REFUSED },
	{ "guestkallsyms", 0, FLAG_REFUSED },
	{ "guestmodules", 0, FLAG_REFUSED },
	{ "guestmount", 0, FLAG_REFUSED },
	{ "guestvmlinux", 0, FLAG_REFUSED },
	{ "insn-trace", 0, FLAG_REFUSED },
	{ "list-dlfilters", 0, FLAG_REFUSED },
	{ "max-blocks", 0, FLAG_REFUSED },
	{ "per-event-dump", 0, FLAG_REFUSED },
	{ "show-bpf-events", 0, FLAG_REFUSED },
	{ "show-cgroup-events", 0, FLAG_REFUSED },
	{ "show-namespace-events", 0, FLAG_REFUSED },
	{ "show-on-off-events", 0, FLAG_REFUSED },
	{ "show-round-events", 0, FLAG_REFUSED },
	{ "show-text-poke-events", 0, FLAG_REFUSED },
	{ "stitch-lbr", 0, FLAG_REFUSED },
	{ "stop-bt", 0, FLAG_REFUSED },
	{ "switch-off", 0, FLAG_REFUSED },
	{ "switch-on", 0, FLAG_REFUSED },
	{ "xed", 0, FLAG_REFUSED },
	{ 0 },
};

static void set_defaults(void *untyped)
{
	struct script_settings *settings = untyped;

	settings->options.max_stack = MAX_STACK_UNSET;
}

static struct error *run_script(struct invocation *invocation)
{
	static const enum script_inlines inlines[] = {
		[TRISTATE_UNSET] = SCRIPT_INLINES_UNWOUND,
		[TRISTATE_YES] = SCRIPT_INLINES_ALL,
		[TRISTATE_NO] = SCRIPT_INLINES_NONE,
	};
	struct script_settings *settings = invocation->settings;
	struct script_options *options = &settings->options;
	bool chose_depth = options->max_stack != MAX_STACK_UNSET;
	AUTO(analysis) struct analysis *analysis = NULL;
	struct output *output;
	struct script_counts printed;

	if (options->relative_time && options->delta_time)
		return error_new(ERROR_ARGUMENT, "--reltime and --deltatime exclude each other");
	options->inlines = inlines[settings->inlines];
	if (!chose_depth)
		options->max_stack = SCRIPT_DEFAULT_MAX_STACK;
	TRY(filter_check(&options->filter));
	TRY(input_analysis(&settings->input, &analysis));
	if (our_personality->perf_layouts && !settings->inlines &&
	    recorder_unwound_stacks(analysis->recording))
		options->inlines = SCRIPT_INLINES_ALL;
	output = console_paged_output();
	if (settings->header || settings->header_only)
		input_print_header(&settings->input, analysis->recording, output);
	if (settings->header_only)
		return NULL;
	TRY(script_print(analysis, options, output, &printed));
	TRY(input_finish(analysis));
	if (!printed.samples && options->filter.symbols && settings->inlines == TRISTATE_UNSET)
		input_suggest_inlines();
	if (printed.cut_stacks && !chose_depth)
		console_notice("Use --max-stack to print more.",
			       "%" PRIu64 " stacks were printed only to a depth of %d",
			       printed.cut_stacks, SCRIPT_DEFAULT_MAX_STACK);
	return NULL;
}

const struct command script_command = {
	.name = "script",
	.summary = "print every sample, in the text of perf script",
	.usage = "[FLAGS]",
	.description =
		"Prints the samples in time order, each with its thread, its time and its stack. "
		"The text is that of perf script, so programs that read the one read the other.\n\n"
		"The fields of -F are comm, pid, tid, cpu, misc, time, period, event, trace, addr, "
		"weight, ip, sym, symoff, dso, srcline, iregs, uregs, brstack, brstacksym and "
		"brstackoff. "
		"Put hw:, sw:, trace:, raw: or break: before a list to keep it to one type of "
		"event.",
	.examples = (const char *const[]){ "perfline script",
					   "perfline script -G -F comm,tid,time,ip,sym",
					   "perfline script --inline -F +srcline",
					   "perfline script --show-task-events --pid 812", NULL },
	.groups = (const struct flag_group[]){ { NULL, script_flags },
					       { "Input", input_flags, AT(input) },
					       { "Filters", filter_flags, AT(options.filter) },
					       { 0 } },
	.settings_size = sizeof(struct script_settings),
	.defaults = set_defaults,
	.run = run_script,
};
