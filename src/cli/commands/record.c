#include <inttypes.h>
#include <strings.h>
#include <sys/stat.h>

#include "base/text.h"
#include "cli/console.h"
#include "cli/control.h"
#include "cli/personality.h"
#include "cli/piece_flags.h"
#include "cli/record_flags.h"
#include "format/events/branch_filter.h"
#include "format/write/writer.h"
#include "record/probes/probes.h"
#include "types/registers.h"

#define DEFAULT_PATH "perf.data"
#define SETTING(field) offsetof(struct record_command_settings, field)

enum {
	FILTERS_MAX = 256
};

struct record_command_settings {
	struct record_settings record;
	struct words calls;
	struct event_filter filters[FILTERS_MAX];
	bool quiet;
	bool sample_cpu;
	bool sample_addresses;
	bool sample_weight;
	bool sample_raw;
	bool sample_identifier;
};

static struct error *parse_level(void *field, const char *value)
{
	uint64_t level = WRITER_DEFAULT_COMPRESSION;

	/* CodSpeed and others write -z=3. */
	if (value &&
	    (!text_to_number(value + (*value == '='), &level) || level > WRITER_MAX_COMPRESSION))
		return error_with_remedy(
			error_new(ERROR_ARGUMENT, "\"%s\" is no level of compression", value),
			"Give one from 1 (fastest) to %d (smallest).", WRITER_MAX_COMPRESSION);
	*(int *)field = (int)level;
	return NULL;
}

/* Guides to profiling JIT code all say `-k mono` or `-k 1`. */
static struct error *parse_clock(UNUSED void *field, const char *value)
{
	static const char *const names[] = { "1", "mono", "monotonic", "clock_monotonic" };

	for (size_t index = 0; index < ARRAY_SIZE(names); index++)
		if (!strcasecmp(value, names[index]))
			return NULL;
	return error_with_remedy(
		error_new(ERROR_UNSUPPORTED, "cannot record by the clock \"%s\"", value),
		"Times are always those of CLOCK_MONOTONIC.");
}

static struct error *parse_filter(void *field, const char *value)
{
	struct record_command_settings *settings = field;
	struct recorder_options *options = &settings->record.options;

	if (!settings->record.events.count)
		return error_with_remedy(error_new(ERROR_ARGUMENT, "there is no event to filter"),
					 "Put it after the -e of a tracepoint.");
	if (options->filter_count == FILTERS_MAX)
		return error_new(ERROR_LIMIT, "there can be at most %d filters", FILTERS_MAX);
	settings->filters[options->filter_count++] =
		(struct event_filter){ settings->record.events.count - 1, value };
	options->filters = settings->filters;
	return NULL;
}

static struct error *parse_branches(void *field, const char *value)
{
	return branch_filter_parse(value ?: "any", field);
}

static struct error *parse_registers(void *field, const char *value)
{
	return registers_parse(architecture_of_host(), value + (*value == '='), field);
}

static const struct flag own_flags[] = {
	{ "output", 'o', FLAG_PATH, SETTING(record.options.path), "FILE",
	  "where to write (default: " DEFAULT_PATH "); \"-\" is standard output" },
	{ "compression-level", 'z', FLAG_CUSTOM, SETTING(record.options.compression), "LEVEL",
	  "compress with zstd, at a level from 1 (the default) to 22", .fallback = "1",
	  .parse = parse_level },
	{ "calls", 0, FLAG_LIST, SETTING(calls), "FUNCTIONS",
	  "also record each call of these, for `perfline calls`: NAME or NAME@FILE, with globs" },
	{ "filter", 0, FLAG_CUSTOM, 0, "CONDITION",
	  "sample the tracepoints of the -e before it only if their fields meet this",
	  .parse = parse_filter },
	{ "control", 0, FLAG_TEXT, SETTING(record.options.control), "CHANNEL",
	  "obey commands such as enable, disable and stop: fifo:COMMANDS[,ACKS] or "
	  "fd:COMMANDS[,ACKS]" },
	{ "no-arguments", 0, FLAG_SWITCH, SETTING(record.options.no_arguments), NULL,
	  "keep programs' arguments, which can hold secrets, out of the file" },
	{ "quiet", 'q', FLAG_SWITCH, SETTING(quiet), NULL, "print nothing but errors" },
	{ NULL, 'i', FLAG_SWITCH, SETTING(record.options.no_inherit) },
	{ 0 },
};

static const struct flag field_flags[] = {
	{ "sample-cpu", 0, FLAG_SWITCH, SETTING(sample_cpu), NULL, "each sample's CPU" },
	{ "data", 'd', FLAG_SWITCH, SETTING(sample_addresses), NULL,
	  "the address of the data, for page faults and memory events" },
	{ "weight", 'W', FLAG_SWITCH, SETTING(sample_weight), NULL,
	  "the cost that the hardware gives each sample" },
	{ "switch-events", 0, FLAG_SWITCH, SETTING(record.options.switch_events), NULL,
	  "a record of each context switch" },
	{ "branch-any", 'b', FLAG_CUSTOM, SETTING(record.options.branch_filter), NULL,
	  "the last branches that the processor took, for BOLT and AutoFDO",
	  .parse = parse_branches },
	{ "branch-filter", 'j', FLAG_CUSTOM, SETTING(record.options.branch_filter), "KINDS",
	  "the same for some kinds of branch, such as any_call,u", .parse = parse_branches },
	{ "intr-regs", 'I', FLAG_CUSTOM, SETTING(record.options.interrupt_registers), "REGISTERS",
	  "the registers at the interrupt: all, or some such as ax,sp", .fallback = "",
	  .parse = parse_registers },
	{ "raw-samples", 'R', FLAG_SWITCH, SETTING(sample_raw) },
	{ "sample-identifier", 0, FLAG_SWITCH, SETTING(sample_identifier) },
	{ 0 },
};

#define HARMLESS(name, letter, value)                 \
	{                                             \
		name, letter, FLAG_HARMLESS, 0, value \
	}

static const char use_perf[] = "Record with perf for that; perfline reads its files.";
static const char own_threads[] =
	"perfline chooses its threads and its moments to write by itself.";

static const struct flag perf_flags[] = {
	HARMLESS("timestamp", 'T', NULL),
	HARMLESS("period", 'P', NULL),
	HARMLESS("no-buildid-cache", 'N', NULL),
	HARMLESS("buildid-mmap", 0, NULL),
	HARMLESS("no-bpf-event", 0, NULL),
	HARMLESS("proc-map-timeout", 0, "MS"),
	{ "aio", 0, FLAG_HARMLESS, 0, "N", .fallback = "1" },
	{ "clockid", 'k', FLAG_CUSTOM, 0, "CLOCK", .parse = parse_clock },
	REFUSED("no-buildid", 'B', "Build ids cost nothing here, and keep wrong symbols out."),
	REFUSED("buildid-all", 0, "Each mapping's record has its build id."),
	REFUSED("verbose", 'v',
		"`perfline info` shows the events, and `perfline doctor` what is allowed."),
	REFUSED("group", 0, "Write the group as -e '{A,B}'."),
	REFUSED("per-thread", 0, "Use -t with --no-inherit."),
	REFUSED("realtime", 'r', "Run perfline under chrt."),
	REFUSED("user-regs", 0, use_perf),
	REFUSED("no-samples", 'n', use_perf),
	REFUSED("stat", 's', use_perf),
	REFUSED("snapshot", 'S', use_perf),
	REFUSED("aux-sample", 0, use_perf),
	REFUSED("all-cgroups", 0, use_perf),
	REFUSED("namespaces", 0, use_perf),
	REFUSED("exclude-perf", 0, use_perf),
	REFUSED("overwrite", 0, use_perf),
	REFUSED("tail-synthesize", 0, use_perf),
	REFUSED("synth", 0, use_perf),
	REFUSED("kcore", 0, use_perf),
	REFUSED("vmlinux", 0, use_perf),
	REFUSED("phys-data", 0, use_perf),
	REFUSED("code-page-size", 0, use_perf),
	REFUSED("data-page-size", 0, use_perf),
	REFUSED("transaction", 0, use_perf),
	REFUSED("running-time", 0, use_perf),
	REFUSED("clang-path", 0, use_perf),
	REFUSED("clang-opt", 0, use_perf),
	REFUSED("dry-run", 0, "Record `true` with -o /dev/null."),
	REFUSED("debuginfod", 0, "Set DEBUGINFOD_URLS."),
	REFUSED("max-size", 0,
		"Limit the time with --duration, or keep the newest with --keep SIZE."),
	REFUSED("timestamp-filename", 0, "Name the file with -o."),
	REFUSED("timestamp-boundary", 0, "`perfline info` shows the times of any recording."),
	REFUSED("switch-output-event", 0, "Use --switch-output, and send SIGUSR2."),
	REFUSED("threads", 0, own_threads),
	REFUSED("num-thread-synthesize", 0, own_threads),
	REFUSED("affinity", 0, own_threads),
	REFUSED("mmap-flush", 0, own_threads),
	REFUSED("no-buffering", 0, own_threads),
	{ 0 },
};

static uint64_t sample_fields(const struct record_command_settings *settings)
{
	return (settings->sample_cpu ? WIRE_SAMPLE_CPU : 0) |
	       (settings->sample_addresses ? WIRE_SAMPLE_ADDR | WIRE_SAMPLE_DATA_SRC : 0) |
	       (settings->sample_weight ? WIRE_SAMPLE_WEIGHT : 0) |
	       (settings->sample_raw ? WIRE_SAMPLE_RAW | WIRE_SAMPLE_CPU : 0) |
	       (settings->sample_identifier ? WIRE_SAMPLE_IDENTIFIER : 0);
}

static void show_summary(const struct recorder_options *options,
			 const struct recorder_totals *totals)
{
	const char *path = options->path;
	bool is_small = totals->written_bytes < MIB;
	double size = (double)totals->written_bytes / (double)(is_small ? KIB : MIB);
	const char *next = "Look at it with `perfline report` or `perfline flamegraph`.";

	if (options->extra_event_count)
		next = totals->samples ? "Look at it with `perfline calls`."
				       : "None of the functions was called.";
	else if (!totals->samples && !options->off_cpu)
		next = record_no_samples_remedy;
	else if (pieces_are_kept(&options->pieces))
		next = "The folder keeps the newest of them. `perfline info -i FOLDER` shows which.";
	else if (strcmp(path, DEFAULT_PATH) != 0 || pieces_are_wanted(&options->pieces))
		next = NULL;
	console_notice(next, "wrote %" PRIu64 " sample%s to %s (%.1f %s)", totals->samples,
		       text_plural(totals->samples), strcmp(path, "-") ? path : "standard output",
		       size, is_small ? "KiB" : "MiB");
}

/* Scripts take the count of samples from this line. */
static void show_summary_as_perf(const struct recorder_options *options,
				 const struct recorder_totals *totals)
{
	CLEANUP(output_deinit) struct output text = OUTPUT_TO_FD(STDERR_FILENO);

	output_line(&text, "[ perf record: Captured and wrote %.3f MB %s (%" PRIu64 " samples) ]",
		    (double)totals->written_bytes / (double)MIB, options->path, totals->samples);
	error_destroy(output_flush(&text));
}

static const char *default_path(void)
{
	struct stat status;
	bool is_piped = !fstat(STDOUT_FILENO, &status) && S_ISFIFO(status.st_mode);

	return is_piped && our_personality->prefers_pipes ? "-" : DEFAULT_PATH;
}

static void set_defaults(void *untyped)
{
	struct record_command_settings *settings = untyped;

	settings->record.options = our_personality->recording;
}

static void on_control(const struct recorder *recorder, const struct control_command *command,
		       bool is_done)
{
	control_tell(recorder_schema(recorder), command, is_done);
}

static struct error *run_record(struct invocation *invocation)
{
	struct record_command_settings *settings = invocation->settings;
	struct recorder_options options;
	struct record_outcome outcome;
	AUTO(probes) struct probes *probes = NULL;
	CLEANUP(notices_deinit) struct notices notices = { 0 };

	if (!invocation->operand_count && !record_has_target(&settings->record))
		settings->record.options.targets.all_cpus = our_personality->records_machine;
	TRY(piece_options_check_command(&settings->record.options.pieces, invocation));
	TRY(record_options(&settings->record, invocation, &options));
	if (!options.path && !pieces_are_kept(&options.pieces))
		options.path = default_path();
	piece_options_use_console(&options.pieces, settings->quiet);
	options.on_control = settings->quiet ? NULL : on_control;
	options.sample_fields = sample_fields(settings);
	if (settings->calls.count)
		TRY(probes_create(settings->calls.items, settings->calls.count, &options, &notices,
				  &probes));
	if (!settings->quiet)
		console_notices(&notices);

	struct error *error = record_run(&options, settings->quiet, &outcome);

	invocation->exit_status = outcome.exit_status;
	if (!error && !settings->quiet)
		(our_personality->perf_layouts ? show_summary_as_perf
					       : show_summary)(&options, &outcome.totals);
	return error;
}

const struct command record_command = {
	.name = "record",
	.summary = "sample a command, running processes or the whole machine into a file",
	.usage = "[FLAGS] [--] [COMMAND [ARGUMENT...]]",
	.description =
		"Runs COMMAND and samples it, with all its threads and children, into a perf.data. "
		"Stacks are unwound while recording, so they are whole without frame pointers, and "
		"the names of all that was sampled are stored in the file. The previous file is "
		"kept as FILE.old. The exit status is the command's.\n\n"
		"With a target, it samples that instead: until Ctrl-C, until the target has "
		"exited, for --duration, or for as long as COMMAND runs.",
	.examples =
		(const char *const[]){
			"perfline record -- make -j8",
			"perfline record -p 812 --duration 10",
			"perfline record --off-cpu -- ./server",
			"sudo perfline record -a --duration 5",
			"sudo perfline record -a -F 49 --keep 24h --keep 1G -o /var/lib/perfline",
			NULL,
		},
	.groups =
		(const struct flag_group[]){
			{ NULL, own_flags },
			{ "Sampling", sampling_flags, SETTING(record) },
			{ "Waiting", off_cpu_flags, SETTING(record) },
			{ "Targets", target_flags, SETTING(record) },
			{ "Pieces", piece_flags, SETTING(record.options.pieces) },
			{ "More to record", field_flags },
			{ NULL, perf_flags },
			{ 0 },
		},
	.operands = OPERANDS_COMMAND,
	.settings_size = sizeof(struct record_command_settings),
	.defaults = set_defaults,
	.run = run_record,
};
