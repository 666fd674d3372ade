#include "cli/input.h"

#include <sys/stat.h>

#include "analysis/file/load.h"
#include "base/workers.h"
#include "cli/console.h"
#include "cli/heap.h"
#include "cli/personality.h"
#include "view/script/script.h"

#define INPUT(field) offsetof(struct input_settings, field)
#define FILTER(field) offsetof(struct filter, field)

const struct flag input_flags[] = {
	{ "input", 'i', FLAG_PATH, INPUT(path), "FILE",
	  "read this file or folder, or - for standard input (default: perf.data)" },
	{ "since", 0, FLAG_TEXT, INPUT(since), "WHEN",
	  "only from this time: 03:12, a date and time, +1.5s from the start or -5m from the end" },
	{ "until", 0, FLAG_TEXT, INPUT(until), "WHEN", "only before this time" },
	{ "symfs", 0, FLAG_PATH, INPUT(symfs), "DIR",
	  "look for programs and libraries below this folder" },
	{ "kallsyms", 0, FLAG_PATH, INPUT(kallsyms), "FILE",
	  "take the kernel's symbols from here" },
	{ "demangle", 0, FLAG_TRISTATE, INPUT(demangle), NULL,
	  "show C++ and Rust names as in the source (the default)" },
	{ "interpreter-frames", 0, FLAG_SWITCH, INPUT(interpreter_frames), NULL,
	  "show an interpreter's own C frames, between those of its language" },
	{ "jobs", 0, FLAG_NUMBER, INPUT(threads), "N",
	  "read with this many threads (default: one for each CPU)" },
	{ "force", 'f', FLAG_HARMLESS },
	{ "no-itrace", 0, FLAG_HARMLESS },
	{ "itrace", 0, FLAG_REFUSED,
	  .help = "Hardware traces are skipped. Turn one into samples with `perf inject --itrace` "
		  "first." },
	{ "demangle-kernel", 0, FLAG_HARMLESS },
	{ "verbose", 'v', FLAG_REFUSED, .help = "`perfline info` shows what a recording holds." },
	{ "vmlinux", 'k', FLAG_REFUSED, .help = "Give the kernel's symbols with --kallsyms." },
	{ 0 },
};

static const char *const time_spent_names[] = {
	[TIME_SPENT_DEFAULT] = "",
	[TIME_SPENT_CPU] = "cpu",
	[TIME_SPENT_WAITING] = "waiting",
	[TIME_SPENT_WALL] = "wall",
	NULL,
};

const struct flag filter_flags[] = {
	{ "comms", 'c', FLAG_TEXT, FILTER(comms), "NAMES",
	  "only threads while they have these names" },
	{ "pid", 0, FLAG_TEXT, FILTER(pids), "PIDS", "only these processes" },
	{ "tid", 0, FLAG_TEXT, FILTER(tids), "TIDS", "only these threads" },
	{ "dsos", 'd', FLAG_TEXT, FILTER(objects), "FILES",
	  "only samples in these programs or libraries" },
	{ "symbols", 'S', FLAG_TEXT, FILTER(symbols), "NAMES", "only samples in these functions" },
	{ "cpu", 'C', FLAG_TEXT, FILTER(cpus), "CPUS",
	  "only samples on these CPUs, such as 0,2-3" },
	{ "time", 0, FLAG_TEXT, FILTER(times), "SPAN",
	  "only this time: START,END in seconds, or shares such as 0%-10% or 10%/2" },
	{ "event", 0, FLAG_TEXT, FILTER(events), "NAMES", "only these events" },
	{ "hosts", 0, FLAG_TEXT, FILTER(hosts), "NAMES", "only samples from these hosts" },
	{ "time-spent", 0, FLAG_CHOICE, FILTER(time_spent), "KIND",
	  "count cpu, waiting or wall time (default: wall if recorded with --off-cpu, else cpu)",
	  .choices = time_spent_names },
	{ 0 },
};

static const char *default_path(void)
{
	struct stat status;
	bool piped = !fstat(STDIN_FILENO, &status) && S_ISFIFO(status.st_mode);

	return piped && (our_personality->prefers_pipes || access("perf.data", F_OK)) ? "-"
										      : "perf.data";
}

struct analysis_options input_options(const struct input_settings *settings)
{
	return (struct analysis_options){
		.recording = {
			.path = settings->path ? settings->path : default_path(),
			.threads = (unsigned)MIN(settings->threads, WORKERS_MAX),
			.progress = console_progress(),
			.since = settings->since,
			.until = settings->until,
		},
		.symbols = {
			.symfs = settings->symfs,
			.kallsyms = settings->kallsyms,
			.no_demangle = settings->demangle == TRISTATE_NO,
			.interpreter_frames = settings->interpreter_frames,
		},
	};
}

struct error *input_analysis(const struct input_settings *settings, struct analysis **analysis)
{
	struct analysis_options options = input_options(settings);

	heap_prepare_for_reading(options.recording.threads);
	TRY(analysis_open(&options, analysis));
	console_notices(&(*analysis)->notices);
	return NULL;
}

void input_print_header(const struct input_settings *settings, const struct recording *recording,
			struct output *output)
{
	const char *path = input_options(settings).recording.path;
	struct stat status;
	int failure = strcmp(path, "-") ? stat(path, &status) : fstat(STDIN_FILENO, &status);

	script_print_header(recording, failure ? 0 : status.st_mtime, output);
}

struct error *input_finish(const struct analysis *analysis)
{
	CLEANUP(notices_deinit) struct notices notices = { 0 };

	TRY(console_finish());
	TRY_ALLOC(symbols_add_notices(analysis->model.symbols, &notices));
	console_notices(&notices);
	return NULL;
}

struct error *input_open(struct input *input, const struct input_settings *settings,
			 const struct aggregate_options *options)
{
	*input = (struct input){ .opening = input_options(settings) };
	heap_prepare_for_reading(input->opening.recording.threads);
	return load_input(&input->opening, options, &input->analysis, &input->profile);
}

struct error *input_aggregate(struct input *input, const struct aggregate_options *options)
{
	if (input->analysis) {
		TRY(load_recorded(&input->opening, options, &input->analysis, &input->profile));
		console_notices(&input->analysis->notices);
	}
	console_notices(&input->profile->notices);
	return NULL;
}

struct error *input_init(struct input *input, const struct input_settings *settings,
			 const struct aggregate_options *options)
{
	TRY(input_open(input, settings, options));
	return input_aggregate(input, options);
}

void input_suggest_inlines(void)
{
	console_notice("If they are inlined, add --inline.",
		       "no sample is in the functions of --symbols");
}

void input_deinit(struct input *input)
{
	profile_destroy(input->profile);
	analysis_destroy(input->analysis);
	*input = (struct input){ 0 };
}
