#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <locale.h>
#include <time.h>

#include "base/text.h"
#include "cli/command.h"
#include "cli/console.h"
#include "cli/control.h"
#include "cli/signals.h"
#include "record/count/counting.h"
#include "view/stat/stat.h"

#define SETTING(field) offsetof(struct stat_settings, field)
#define UNSET UINT64_MAX

enum {
	COMPARED_RUNS = 10,
	COMPARED_WARMUPS = 1,
};

struct stat_settings {
	struct counting_options options;
	struct words events;
	struct stat_view view;
	const char *path;
	bool append;
	uint64_t log_fd;
	bool by_cpu;
	bool by_thread;
	bool big_numbers;
	bool scale;
	bool compare;
	bool quiet;
};

struct stat_printer {
	struct stat_view view;
	struct output output;
	int own_fd;
	uint64_t intervals;
	bool quiet;
};

static struct error *parse_detail(void *field, UNUSED const char *value)
{
	++*(unsigned *)field;
	return NULL;
}

static struct error *parse_milliseconds(void *field, const char *value)
{
	if (text_to_duration(value, NS_PER_MS, field) && *(uint64_t *)field >= NS_PER_MS)
		return NULL;
	return error_with_remedy(
		error_new(ERROR_ARGUMENT, "\"%s\" is no time of 1 ms or more", value),
		"Give milliseconds, or a time such as 2s.");
}

static struct error *parse_separator(void *field, const char *value)
{
	*(const char **)field = strcmp(value, "\\t") ? value : "\t";
	return *value ? NULL : error_new(ERROR_ARGUMENT, "the separator is empty");
}

static const struct flag own_flags[] = {
	{ "event", 'e', FLAG_LIST, SETTING(events), "EVENTS",
	  "what to count; see `perfline list`. Also duration_time, user_time and system_time" },
	{ "detailed", 'd', FLAG_CUSTOM, SETTING(options.detail), NULL,
	  "also count the caches; more of them if given twice or three times",
	  .parse = parse_detail },
	{ "null", 'n', FLAG_SWITCH, SETTING(options.no_events), NULL,
	  "count nothing but the time" },
	{ "all-user", 0, FLAG_SWITCH, SETTING(options.user_only), NULL,
	  "count only in user space" },
	{ "all-kernel", 0, FLAG_SWITCH, SETTING(options.kernel_only), NULL,
	  "count only in the kernel" },
	{ "no-inherit", 'i', FLAG_SWITCH, SETTING(options.no_inherit), NULL,
	  "do not follow new threads and children" },
	{ "scale", 0, FLAG_SWITCH, SETTING(scale), NULL,
	  "scale up the counts of events that had to share a counter (the default)" },
	{ "delay", 'D', FLAG_CUSTOM, SETTING(options.delay), "MS",
	  "start counting after MS milliseconds; with -1, once --control says so",
	  .parse = control_parse_delay },
	{ "timeout", 0, FLAG_CUSTOM, SETTING(options.timeout), "MS",
	  "stop, and end the command, after MS milliseconds", .parse = parse_milliseconds },
	{ "control", 0, FLAG_TEXT, SETTING(options.control), "CHANNEL",
	  "obey commands such as enable and disable: fifo:COMMANDS[,ACKS] or fd:COMMANDS[,ACKS]" },
	{ 0 },
};

static const struct flag run_flags[] = {
	{ "repeat", 'r', FLAG_NUMBER, SETTING(options.runs), "N",
	  "run N times, and give the means with their errors; 0 for until Ctrl-C" },
	{ "compare", 0, FLAG_SWITCH, SETTING(compare), NULL,
	  "run two shell lines in turns, 10 times each, and show how each count changes" },
	{ "warmup", 0, FLAG_NUMBER, SETTING(options.warmups), "N",
	  "first run N times without counting (default: 1 with --compare, else 0)" },
	{ "pre", 0, FLAG_TEXT, SETTING(options.before), "LINE", "run this before each run" },
	{ "post", 0, FLAG_TEXT, SETTING(options.after), "LINE", "run this after each run" },
	{ 0 },
};

static const struct flag stat_target_flags[] = {
	{ "pid", 'p', FLAG_TEXT, SETTING(options.targets.pids), "PIDS", "these running processes" },
	{ "tid", 't', FLAG_TEXT, SETTING(options.targets.tids), "TIDS", "these running threads" },
	{ "all-cpus", 'a', FLAG_SWITCH, SETTING(options.targets.all_cpus), NULL,
	  "the whole machine" },
	{ "cpu", 'C', FLAG_TEXT, SETTING(options.targets.cpus), "CPUS",
	  "these CPUs, such as 0,2-3" },
	{ "cgroup", 'G', FLAG_TEXT, SETTING(options.targets.cgroups), "CGROUPS",
	  "what runs in each of these cgroups" },
	{ "no-aggr", 'A', FLAG_SWITCH, SETTING(by_cpu), NULL, "a row for each CPU" },
	{ "per-thread", 0, FLAG_SWITCH, SETTING(by_thread), NULL,
	  "a row for each thread of -p or -t" },
	{ 0 },
};

static const struct flag output_flags[] = {
	{ "interval-print", 'I', FLAG_CUSTOM, SETTING(options.interval), "MS",
	  "print the counts of every MS milliseconds", .parse = parse_milliseconds },
	{ "interval-count", 0, FLAG_NUMBER, SETTING(options.interval_count), "N",
	  "stop after N intervals" },
	{ "field-separator", 'x', FLAG_CUSTOM, SETTING(view.separator), "TEXT",
	  "write CSV with this separator", .parse = parse_separator },
	{ "json-output", 'j', FLAG_SWITCH, SETTING(view.json), NULL, "write a JSON object a line" },
	{ "output", 'o', FLAG_PATH, SETTING(path), "FILE",
	  "write to this file, and not to standard error" },
	{ "append", 0, FLAG_SWITCH, SETTING(append), NULL, "keep what that file holds" },
	{ "log-fd", 0, FLAG_NUMBER, SETTING(log_fd), "FD", "write to this descriptor" },
	{ "big-num", 'B', FLAG_SWITCH, SETTING(big_numbers), NULL,
	  "group digits as the locale does (the default)" },
	{ "quiet", 0, FLAG_SWITCH, SETTING(quiet), NULL, "print nothing but errors" },
	{ 0 },
};

static const char needs_tables[] =
	"That needs perf's tables of vendors' events. Name the events with -e.";
static const char by_cpu_instead[] = "Use -A, which gives a row for each CPU.";

static const struct flag perf_flags[] = {
	{ "hybrid-merge", 0, FLAG_HARMLESS },
	{ "no-csv-summary", 0, FLAG_HARMLESS },
	REFUSED("metrics", 'M', needs_tables),
	REFUSED("metric-only", 0, "Use -x or -j, which have each derived figure in a field."),
	REFUSED("topdown", 0, needs_tables),
	REFUSED("transaction", 'T', needs_tables),
	REFUSED("smi-cost", 0, needs_tables),
	REFUSED("iostat", 0, needs_tables),
	REFUSED("per-core", 0, by_cpu_instead),
	REFUSED("per-die", 0, by_cpu_instead),
	REFUSED("per-socket", 0, by_cpu_instead),
	REFUSED("per-node", 0, by_cpu_instead),
	REFUSED("no-merge", 0, "Name each PMU, as in -e cpu_core/cycles/,cpu_atom/cycles/."),
	REFUSED("group", 'g', "Write the group as -e '{A,B}'."),
	REFUSED("for-each-cgroup", 0, "Use -G, which counts each event in each cgroup."),
	REFUSED("sync", 'S', "Use --pre sync."),
	REFUSED("table", 0, NULL),
	REFUSED("summary", 0, NULL),
	REFUSED("interval-clear", 0, NULL),
	REFUSED("filter", 0, NULL),
	REFUSED("bpf-counters", 0, NULL),
	REFUSED("bpf-prog", 'b', NULL),
	REFUSED("verbose", 'v', "`perfline doctor` shows what is allowed."),
	{ 0 },
};

static void defaults(void *settings)
{
	*(struct stat_settings *)settings = (struct stat_settings){
		.options = { .runs = UNSET, .warmups = UNSET },
		.log_fd = UNSET,
		.big_numbers = true,
		.scale = true,
	};
}

static struct error *refuse(const char *cause, const char *remedy)
{
	return error_with_remedy(error_new(ERROR_ARGUMENT, "%s", cause), "%s", remedy);
}

static struct error *check_arguments(const struct stat_settings *settings,
				     const struct invocation *invocation)
{
	const struct recorder_targets *targets = &settings->options.targets;
	const char *first = invocation->after_dashes ? NULL : invocation->operands[0];
	bool has_target = targets->pids || targets->tids || targets->all_cpus || targets->cpus ||
			  targets->cgroups;

	if (!invocation->operand_count && !has_target)
		return refuse(
			"there is nothing to count",
			"Give a command, a running process with -p PID, or -a for the machine.");
	if (first && (!strcmp(first, "record") || !strcmp(first, "report")))
		return error_with_remedy(
			error_new(ERROR_UNSUPPORTED, "perfline does not have perf's `stat %s`",
				  first),
			"Keep counts with -o FILE. For a program of that name, put -- before it.");
	if (settings->compare && (invocation->operand_count != 2 || has_target ||
				  settings->options.timeout || settings->options.interval))
		return refuse("--compare takes two commands, and no target, -I or --timeout",
			      "Quote each: perfline stat --compare './old input' './new input'");
	if (settings->view.json && settings->view.separator)
		return refuse("the output is either CSV or JSON", "Give one of -x and -j.");
	if (settings->path && settings->log_fd != UNSET)
		return refuse("the output goes to one place", "Give one of -o and --log-fd.");
	if (settings->by_cpu && settings->by_thread)
		return refuse("rows are for CPUs or for threads",
			      "Give one of -A and --per-thread.");
	return NULL;
}

static void printer_deinit(struct stat_printer *printer)
{
	output_deinit(&printer->output);
	cleanup_close(&printer->own_fd);
}

static struct error *open_output(const struct stat_settings *settings, struct stat_printer *printer)
{
	int fd = settings->log_fd == UNSET ? STDERR_FILENO : (int)MIN(settings->log_fd, INT_MAX);
	char date[32];

	if (settings->path && strcmp(settings->path, "-") != 0) {
		fd = printer->own_fd = open(settings->path,
					    O_WRONLY | O_CREAT | O_CLOEXEC |
						    (settings->append ? O_APPEND : O_TRUNC),
					    0666);
		if (fd < 0)
			return error_from_errno(errno, "cannot write %s", settings->path);
	} else if (fcntl(fd, F_GETFD) < 0) {
		return error_with_remedy(
			error_from_errno(errno, "cannot write to descriptor %d", fd),
			"Open it in the shell, as with %d>FILE.", fd);
	}
	printer->output = OUTPUT_TO_FD(fd);
	if (printer->own_fd >= 0 && !settings->view.json && !settings->compare)
		output_printf(&printer->output, "# started on %s\n",
			      ctime_r(&(time_t){ time(NULL) }, date));
	return output_flush(&printer->output);
}

static void write_title(const struct counting_options *options, struct output *title)
{
	const struct recorder_targets *targets = &options->targets;

	if (targets->pids || targets->tids) {
		output_printf(title, "%s id '%s'", targets->pids ? "process" : "thread",
			      targets->pids ?: targets->tids);
	} else if (targets->cpus) {
		output_printf(title, "'CPU(s) %s'", targets->cpus);
	} else if (targets->all_cpus || targets->cgroups) {
		output_string(title, "'system wide'");
	} else {
		for (char *const *word = options->command; *word; word++)
			output_printf(title, "%s%s", word == options->command ? "'" : " ", *word);
		output_char(title, '\'');
	}
}

static struct error *print_interval(void *context, const struct counts *counts, uint64_t time)
{
	struct stat_printer *printer = context;

	if (!printer->quiet)
		stat_print_interval(&printer->view, counts, printer->intervals++, time,
				    &printer->output);
	return output_flush(&printer->output);
}

static struct counting_options options_of(const struct stat_settings *settings,
					  const struct invocation *invocation,
					  struct stat_printer *printer)
{
	struct counting_options options = settings->options;

	options.command = invocation->operand_count ? invocation->operands : NULL;
	options.events = settings->events.items;
	options.event_count = settings->events.count;
	options.split = settings->by_cpu      ? SPLIT_BY_CPU
			: settings->by_thread ? SPLIT_BY_THREAD
					      : SPLIT_NONE;
	options.no_scaling = !settings->scale;
	if (options.runs == UNSET)
		options.runs = settings->compare ? COMPARED_RUNS : 1;
	if (options.warmups == UNSET)
		options.warmups = settings->compare ? COMPARED_WARMUPS : 0;
	options.on_interval = print_interval;
	options.on_control = settings->quiet ? NULL : control_tell;
	options.context = printer;
	options.progress = console_progress();
	return options;
}

static void stop(void *counting, int signal)
{
	counting_stop(counting, signal);
}

static struct error *count(const struct invocation *invocation, struct counting *counting,
			   struct stat_printer *printer)
{
	const struct stat_settings *settings = invocation->settings;
	const char *const *lines = (const char *const *)invocation->operands;
	CLEANUP(comparison_deinit) struct comparison comparison = { 0 };
	CLEANUP(counts_deinit) struct counts counts = { 0 };

	TRY(settings->compare ? counting_compare(counting, lines, &comparison)
			      : counting_run(counting, &counts));
	if (settings->quiet)
		return NULL;
	/* Programs parse standard error, so only a person's output gets notices. */
	if (isatty(STDERR_FILENO) || printer->output.fd != STDERR_FILENO)
		console_notices(counting_notices(counting));
	TRY(console_finish());
	if (settings->compare)
		stat_print_comparison(&printer->view, lines, &comparison, &printer->output);
	else if (!settings->options.interval)
		stat_print(&printer->view, &counts, &printer->output);
	return output_flush(&printer->output);
}

static struct error *run_stat(struct invocation *invocation)
{
	const struct stat_settings *settings = invocation->settings;
	CLEANUP(printer_deinit)
	struct stat_printer printer = { settings->view, OUTPUT_TO_MEMORY, -1,
					.quiet = settings->quiet };
	CLEANUP(output_deinit) struct output title = OUTPUT_TO_MEMORY;
	struct counting_options options = options_of(settings, invocation, &printer);
	AUTO(counting) struct counting *counting = NULL;

	TRY(check_arguments(settings, invocation));
	TRY(counting_create(&options, &counting));
	TRY(open_output(settings, &printer));
	write_title(&options, &title);
	TRY_ALLOC(printer.view.title = output_text(&title));
	printer.view.repeated = options.runs != 1;
	printer.view.plain_numbers = !settings->big_numbers;
	if (!settings->view.json && !settings->view.separator)
		setlocale(LC_NUMERIC, "");
	signals_catch(stop, NULL, counting);
	struct error *error = count(invocation, counting, &printer);

	signals_release();
	invocation->exit_status = counting_exit_status(counting);
	return error;
}

const struct command stat_command = {
	.name = "stat",
	.summary = "count events for a command, running processes or the machine",
	.usage = "[FLAGS] [--] [COMMAND [ARGUMENT...]]",
	.description =
		"Runs COMMAND, counts events in it and in all its threads and children, and prints "
		"the counts to standard error in perf's layout. The exit status is the command's.\n\n"
		"With a target, it counts that instead: until Ctrl-C, until the target has exited, "
		"or for as long as COMMAND runs.\n\n"
		"With --compare, it runs two commands in turns, and gives each count's change with "
		"a confidence interval.",
	.examples = (const char *const[]){ "perfline stat -- make -j8",
					   "perfline stat -r 5 -e cycles,instructions ./program",
					   "perfline stat -I 1000 -p 812",
					   "perfline stat --compare './old input' './new input'",
					   NULL },
	.groups =
		(const struct flag_group[]){
			{ NULL, own_flags },
			{ "Runs", run_flags },
			{ "Targets", stat_target_flags },
			{ "Output", output_flags },
			{ NULL, perf_flags },
			{ 0 },
		},
	.operands = OPERANDS_COMMAND,
	.settings_size = sizeof(struct stat_settings),
	.defaults = defaults,
	.run = run_stat,
};
