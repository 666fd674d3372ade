#include "cli/record_flags.h"

#include <errno.h>
#include <malloc.h>

#include "base/text.h"
#include "cli/console.h"
#include "cli/control.h"
#include "cli/personality.h"
#include "cli/suspension.h"

#define SETTING(field) offsetof(struct record_settings, field)

static struct error *parse_frequency(void *field, const char *value)
{
	uint64_t *frequency = field;

	value += strspn(value, " ");
	if (!strcmp(value, "max"))
		*frequency = RECORDER_MAX_FREQUENCY;
	else if (!text_to_number(value, frequency) || !*frequency)
		return error_with_remedy(error_new(ERROR_ARGUMENT, "\"%s\" is no frequency", value),
					 "Give the samples a second, such as 999, or \"max\".");
	return NULL;
}

static struct error *parse_period(void *field, const char *value)
{
	uint64_t *period = field;

	value += strspn(value, " ");
	if (!text_to_number(value, period) || !*period || *period > INT64_MAX)
		return error_with_remedy(error_new(ERROR_ARGUMENT, "\"%s\" is no period", value),
					 "Give the events from one sample to the next, from 1 up.");
	return NULL;
}

static const char *const call_graph_names[] = {
	[CALL_GRAPH_UNWOUND] = "dwarf", [CALL_GRAPH_FRAME_POINTERS] = "fp",
	[CALL_GRAPH_RAW] = "raw",	[CALL_GRAPH_NONE] = "none",
	[CALL_GRAPH_LBR] = "lbr",	NULL,
};

static struct error *parse_stack_copy(const char *text, struct recorder_options *options)
{
	uint64_t size;

	if (options->call_graph != CALL_GRAPH_UNWOUND && options->call_graph != CALL_GRAPH_RAW)
		return error_with_remedy(error_new(ERROR_ARGUMENT, "%s takes no size",
						   call_graph_names[options->call_graph]),
					 "To limit the depth, write -e EVENT/max-stack=N/.");
	if (!text_to_size(text, &size) || !size || size > RECORDER_MAX_STACK_COPY)
		return error_with_remedy(error_new(ERROR_ARGUMENT,
						   "\"%s\" is no size for a copy of the stack",
						   text),
					 "Give up to %d bytes.", RECORDER_MAX_STACK_COPY);
	options->stack_copy = (uint32_t)size;
	return NULL;
}

static struct error *parse_call_graph(void *field, const char *value)
{
	struct recorder_options *options = field;
	size_t length = strcspn(value, ",");

	for (enum call_graph mode = 0; call_graph_names[mode]; mode++) {
		if (strlen(call_graph_names[mode]) != length ||
		    strncmp(value, call_graph_names[mode], length) != 0)
			continue;
		options->call_graph =
			mode == CALL_GRAPH_UNWOUND ? our_personality->stacks_by_dwarf : mode;
		options->stack_copy = our_personality->stack_copy;
		return value[length] ? parse_stack_copy(value + length + 1, options) : NULL;
	}
	if (!strcmp(value, "no"))
		return parse_call_graph(field, "none");
	return error_with_remedy(
		error_new(ERROR_ARGUMENT, "stacks cannot be recorded by \"%s\"", value),
		"Choose dwarf[,SIZE], fp, lbr, raw[,SIZE] or none.");
}

/* As in perf, -g turns stacks on and leaves a way of taking them that was chosen before. */
static struct error *parse_stacks_on(void *field, UNUSED const char *value)
{
	struct recorder_options *options = field;

	if (options->call_graph == CALL_GRAPH_NONE)
		options->call_graph = our_personality->stacks_by_g;
	return NULL;
}

static struct error *parse_ring_size(void *field, const char *value)
{
	uint64_t pages, bytes = 0;

	if (text_to_number(value, &pages))
		bytes = MIN(pages, UINT32_MAX) * (uint64_t)sysconf(_SC_PAGESIZE);
	else if (!text_to_size(value, &bytes))
		bytes = 0;
	if (!bytes)
		return error_with_remedy(
			error_new(ERROR_ARGUMENT, "\"%s\" is no size for a ring", value),
			"Give pages, such as 512, or a size, such as 8M.");
	*(size_t *)field = (size_t)MIN(bytes, SIZE_MAX);
	return NULL;
}

static struct error *parse_duration(void *field, const char *value)
{
	uint64_t *duration = field;

	if (text_to_duration(value, NS_PER_SECOND, duration) && *duration)
		return NULL;
	return error_with_remedy(
		error_new(ERROR_ARGUMENT, "\"%s\" is no duration to record for", value),
		"Give a time above zero, such as 2.5, 300ms or 1m. For no limit, leave it out.");
}

const struct flag sampling_flags[] = {
	{ "event", 'e', FLAG_LIST, SETTING(events), "EVENT",
	  "what to sample (default: cycles, or cpu-clock without a PMU); see `perfline list`" },
	{ "freq", 'F', FLAG_CUSTOM, SETTING(options.frequency), "HZ",
	  "samples a second of CPU time, or \"max\" (default: 999)", .parse = parse_frequency },
	{ "strict-freq", 0, FLAG_SWITCH, SETTING(options.strict_frequency), NULL,
	  "fail above the kernel's highest frequency, and never thin samples" },
	{ "count", 'c', FLAG_CUSTOM, SETTING(options.period), "N", "take a sample every N events",
	  .parse = parse_period },
	{ NULL, 'g', FLAG_CUSTOM, SETTING(options), NULL, "record stacks (the default)",
	  .parse = parse_stacks_on },
	{ "call-graph", 0, FLAG_CUSTOM, SETTING(options), "MODE[,SIZE]",
	  "dwarf: copy SIZE bytes of stack and unwind them at once (default: dwarf,32768); fp: "
	  "follow frame pointers; lbr: ask the processor; raw: keep the copies; none: no stacks",
	  .choices = call_graph_names, .parse = parse_call_graph },
	{ "no-runtime-frames", 0, FLAG_SWITCH, SETTING(options.no_runtime_frames), NULL,
	  "do not read the frames of Python, Java and JavaScript" },
	{ "user-callchains", 0, FLAG_SWITCH, SETTING(options.user_callchains), NULL,
	  "leave the kernel's frames out of stacks" },
	{ "kernel-callchains", 0, FLAG_SWITCH, SETTING(options.kernel_callchains), NULL,
	  "leave the user's frames out of stacks" },
	{ "all-user", 0, FLAG_SWITCH, SETTING(options.user_only), NULL, "sample only user space" },
	{ "all-kernel", 0, FLAG_SWITCH, SETTING(options.kernel_only), NULL,
	  "sample only the kernel" },
	{ "no-inherit", 0, FLAG_SWITCH, SETTING(options.no_inherit), NULL,
	  "do not follow new threads and children" },
	{ "no-cgroup", 0, FLAG_SWITCH, SETTING(options.no_cgroup), NULL,
	  "do not give the command a cgroup of its own, without which brief tasks get few samples" },
	{ "delay", 'D', FLAG_CUSTOM, SETTING(options.delay), "MS",
	  "start sampling after MS milliseconds; with -1, once --control says so",
	  .parse = control_parse_delay },
	{ "duration", 0, FLAG_CUSTOM, SETTING(options.duration), "TIME",
	  "stop after TIME, such as 30 (seconds), 500ms or 2m", .parse = parse_duration },
	{ "mmap-pages", 'm', FLAG_CUSTOM, SETTING(options.ring_size), "SIZE",
	  "the kernel's buffer for each CPU, in pages or as in 8M", .parse = parse_ring_size },
	{ 0 },
};

const struct flag target_flags[] = {
	{ "pid", 'p', FLAG_TEXT, SETTING(options.targets.pids), "PIDS", "these running processes" },
	{ "tree", 0, FLAG_SWITCH, SETTING(options.targets.tree), NULL,
	  "the whole process tree: with -p, also the children that run already; with a command, "
	  "go on until all that it started has exited" },
	{ "tid", 't', FLAG_TEXT, SETTING(options.targets.tids), "TIDS", "these running threads" },
	{ "uid", 'u', FLAG_TEXT, SETTING(options.targets.user), "USER",
	  "the running processes of USER" },
	{ "all-cpus", 'a', FLAG_SWITCH, SETTING(options.targets.all_cpus), NULL,
	  "the whole machine" },
	{ "cpu", 'C', FLAG_TEXT, SETTING(options.targets.cpus), "CPUS",
	  "what runs on these CPUs, such as 0,2-3" },
	{ "cgroup", 'G', FLAG_TEXT, SETTING(options.targets.cgroups), "CGROUPS",
	  "what runs in these cgroups, or below them" },
	{ 0 },
};

const struct flag off_cpu_flags[] = {
	{ "off-cpu", 0, FLAG_SWITCH, SETTING(options.off_cpu), NULL,
	  "also record where threads wait, for how long, and who wakes them" },
	{ "no-wakers", 0, FLAG_SWITCH, SETTING(options.no_wakers), NULL,
	  "leave out who wakes them, which makes each switch cheaper" },
	{ 0 },
};

const char record_no_samples_remedy[] =
	"Nothing ran for long enough: record for longer, or with a higher -F. For a program that "
	"mostly waits, use --off-cpu. With -p, add --tree for the children that it has already. "
	"Record a server with a thread for each request with -G or -a.";

bool record_has_target(const struct record_settings *settings)
{
	const struct recorder_targets *targets = &settings->options.targets;

	return targets->pids || targets->tids || targets->user || targets->all_cpus ||
	       targets->cpus || targets->cgroups;
}

struct error *record_options(const struct record_settings *settings,
			     const struct invocation *invocation, struct recorder_options *options)
{
	if (!invocation->operand_count && !record_has_target(settings))
		return error_with_remedy(error_new(ERROR_ARGUMENT, "there is nothing to record"),
					 "Give a command after \"--\", or a running process with "
					 "-p PID, or -a for the whole machine.");
	*options = settings->options;
	options->command = invocation->operand_count ? invocation->operands : NULL;
	options->events = settings->events.items;
	options->event_count = settings->events.count;
	options->own_command_line = invocation->argv;
	return NULL;
}

static void stop_recorder(void *recorder, int signal)
{
	recorder_stop(recorder, signal);
}

static void switch_output(void *recorder)
{
	recorder_switch_output(recorder);
}

void record_catch_signals(struct recorder *recorder)
{
	signals_catch(stop_recorder, switch_output, recorder);
}

void record_show_notices(struct recorder *recorder)
{
	CLEANUP(notices_deinit) struct notices notices = { 0 };

	if (recorder_take_notices(recorder, &notices))
		console_notices(&notices);
}

static struct error *run_to_end(struct recorder *recorder, const struct recorder_options *options,
				bool quiet)
{
	TRY(recorder_start(recorder));
	if (!quiet) {
		record_show_notices(recorder);
		if (!options->command && !options->duration && isatty(STDERR_FILENO))
			console_notice(NULL, "recording; press Ctrl-C to stop");
	}

	struct error *error = recorder_wait(recorder);

	if (!quiet)
		record_show_notices(recorder);
	return error;
}

/* glibc learns from a burst to keep up to 64 MiB that a thread has freed. That saves page faults
 * only while many copies of stacks pass through. */
static void give_back_freed_memory(UNUSED const struct recorder_options *options)
{
#ifdef M_TRIM_THRESHOLD
	bool copies_stacks =
		options->call_graph == CALL_GRAPH_UNWOUND || options->call_graph == CALL_GRAPH_RAW;

	if (copies_stacks && (!options->frequency || options->frequency > 250))
		return;
	mallopt(M_MMAP_THRESHOLD, 4 * MIB);
	mallopt(M_TRIM_THRESHOLD, MIB);
#endif
}

struct error *record_run(const struct recorder_options *options, bool quiet,
			 struct record_outcome *outcome)
{
	AUTO(recorder) struct recorder *recorder = NULL;

	*outcome = (struct record_outcome){ 0 };
	give_back_freed_memory(options);
	TRY(recorder_create(options, &recorder));
	record_catch_signals(recorder);
	suspension_catch(recorder);

	struct error *error = run_to_end(recorder, options, quiet);

	suspension_release();
	signals_release();
	/* A reader that stops early is no failure of a view, but a recording is then lost. */
	if (error && error->errno_value == EPIPE) {
		error->errno_value = 0;
		error = error_with_remedy(error, "Its reader has ended. Record to a file with -o.");
	}
	outcome->totals = recorder_totals(recorder);
	outcome->exit_status = recorder_exit_status(recorder);
	return error;
}
