#include <errno.h>

#include "analysis/file/selection.h"
#include "base/text.h"
#include "cli/console.h"
#include "cli/input.h"
#include "cli/leftovers.h"
#include "cli/picture.h"
#include "cli/record_flags.h"

enum {
	TITLE_BYTES_ENOUGH = 200
};

struct flamegraph_settings {
	const char *output;
	const char *title;
	const char *save;
	enum sort_key group_by;
	bool inlines;
	struct input_settings input;
	struct filter filter;
	struct record_settings record;
};

static const struct flag flags[] = {
	{ "output", 'o', FLAG_PATH, offsetof(struct flamegraph_settings, output), "FILE",
	  "the page to write (flamegraph.html); a still picture if it ends in .svg" },
	{ "group-by", 0, FLAG_CHOICE, offsetof(struct flamegraph_settings, group_by), "WHAT",
	  "what stands above the stacks (image, if there are several)", .choices = grouping_names },
	{ "title", 0, FLAG_TEXT, offsetof(struct flamegraph_settings, title), "TEXT",
	  "the heading" },
	{ "inline", 0, FLAG_SWITCH, offsetof(struct flamegraph_settings, inlines), NULL,
	  "give inlined functions frames of their own (the default; --no-inline does not)" },
	{ "save", 0, FLAG_PATH, offsetof(struct flamegraph_settings, save), "FILE",
	  "keep what is recorded in FILE" },
	{ "no-arguments", 0, FLAG_SWITCH,
	  offsetof(struct flamegraph_settings, record.options.no_arguments), NULL,
	  "when recording, leave out programs' arguments, which can hold secrets" },
	{ 0 },
};

static void defaults(void *settings)
{
	*(struct flamegraph_settings *)settings =
		(struct flamegraph_settings){ .output = "flamegraph.html", .inlines = true };
}

/* The command that was recorded, if the file tells it, and else the file's name. */
static void write_title(const struct input *input, const char *path, struct output *title)
{
	bool after_dashes = false;

	if (input->analysis)
		vector_for_each(word, &input->analysis->recording->header.command_line) {
			if (after_dashes && title->size < TITLE_BYTES_ENOUGH)
				output_printf(title, "%s%s", title->size ? " " : "",
					      title->size ? *word : text_base_name(*word));
			after_dashes |= !strcmp(*word, "--");
		}
	if (!title->size)
		output_string(title, text_base_name(path ?: "perf.data"));
}

static struct error *describe_command(const struct flamegraph_settings *settings,
				      const struct analysis *analysis, struct page_command *command)
{
	CLEANUP(selection_deinit) struct selection selection = { 0 };

	command->files[0] =
		command->is_file_removed ? "FILE" : input_options(&settings->input).recording.path;
	TRY(picture_command_add(command, &settings->input, &settings->filter));
	if (!settings->inlines)
		TRY_ALLOC(vector_push(&command->flags, (struct page_flag){ "no-inline" }));
	if (!analysis || !settings->filter.times)
		return NULL;
	TRY(selection_init(&selection, &settings->filter, analysis));
	vector_for_each(span, &selection.spans)
		TRY_ALLOC(vector_push(&command->times, *span));
	return NULL;
}

static struct error *draw(const struct flamegraph_settings *settings, bool is_file_removed)
{
	const struct filter *filter = &settings->filter;
	struct aggregate_options wanted = {
		.filter = *filter,
		.stacks = true,
		.inlines = settings->inlines,
		.lines = true,
		.slices = PAGE_SLICES,
	};
	CLEANUP(input_deinit) struct input input = { 0 };
	CLEANUP(output_deinit) struct output title = OUTPUT_TO_MEMORY;
	CLEANUP(picture_command_deinit)
	struct page_command command = { .is_file_removed = is_file_removed };

	TRY(input_init(&input, &settings->input, &wanted));
	/* The list points into the input. */
	CLEANUP(wait_list_deinit) struct wait_list waits = { 0 };
	bool has_stalls = input.analysis && input.profile->has_waits &&
			  filter->time_spent != TIME_SPENT_CPU && picture_is_page(settings->output);

	if (has_stalls)
		TRY(wait_list_init(&waits, input.analysis, &(struct wait_options){ *filter }));
	write_title(&input, settings->input.path, &title);
	TRY_ALLOC(output_text(&title));
	TRY(describe_command(settings, input.analysis, &command));
	struct page_options options = {
		.profile = input.profile,
		.timeline = input.analysis ? input.analysis->model.timeline : NULL,
		.unsampled_tasks = !filter->comms && !filter->pids && !filter->tids &&
				   !filter->times && !settings->input.since &&
				   !settings->input.until,
		.clock = input.analysis ? &input.analysis->recording->header.clock : NULL,
		.waits = has_stalls ? &waits : NULL,
		.command = &command,
		.title = settings->title ?: output_text(&title),
		.group_by = settings->group_by,
		.threads = (unsigned)settings->input.threads,
	};

	return picture_write(settings->output, &options);
}

/* With a target, a command only says for how long to record. NULL without a target. */
static const char *title_of_targets(const struct recorder_targets *targets, struct arena *arena)
{
	const struct {
		const char *kind;
		const char *value;
	} kinds[] = {
		{ "process", targets->pids }, { "thread", targets->tids },
		{ "user", targets->user },    { "cgroup", targets->cgroups },
		{ "CPU", targets->cpus },
	};

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		if (kinds[i].value)
			return arena_printf(arena, "%s %s", kinds[i].kind, kinds[i].value);
	return targets->all_cpus ? "the whole machine" : NULL;
}

static struct error *record_command(struct flamegraph_settings *settings,
				    struct invocation *invocation, uint64_t *samples)
{
	struct recorder_options options;
	struct record_outcome outcome = { 0 };

	/* With a command, --event says what to record, as -e does. */
	if (settings->filter.events)
		TRY_ALLOC(vector_push(&settings->record.events, TAKE(settings->filter.events)));
	TRY(record_options(&settings->record, invocation, &options));
	options.path = settings->input.path;
	struct error *error = record_run(&options, false, &outcome);

	invocation->exit_status = outcome.exit_status;
	*samples = outcome.totals.samples;
	return error;
}

static struct error *record_and_draw(struct flamegraph_settings *settings,
				     struct invocation *invocation)
{
	CLEANUP(arena_deinit) struct arena arena = { 0 };
	const char *scratch = getenv("TMPDIR");
	/* A bare container may have no /tmp. */
	const char *usual = access("/tmp", W_OK) ? "." : "/tmp";
	char *folder =
		arena_printf(&arena, "%s/perfline-XXXXXX", scratch && *scratch ? scratch : usual);

	TRY_ALLOC(folder);
	TRY(picture_check_path(settings->output, settings->save));
	settings->title =
		settings->title ?: title_of_targets(&settings->record.options.targets, &arena);
	if (!settings->save && !mkdtemp(folder))
		return error_with_remedy(
			error_from_errno(errno, "cannot create %s", folder),
			"Set TMPDIR, or name a file for the recording with --save.");
	TRY_ALLOC(settings->input.path =
			  settings->save ?: arena_printf(&arena, "%s/perf.data", folder));
	if (!settings->save)
		leftovers_watch(settings->input.path, folder);
	uint64_t samples = 0;
	struct error *error = record_command(settings, invocation, &samples);
	bool recorded = !error;

	if (recorded && !samples && !settings->record.options.off_cpu)
		error = error_with_remedy(error_new(ERROR_NOT_FOUND, "no samples were recorded"),
					  "%s", record_no_samples_remedy);
	error = error ?: picture_check_path(settings->output, settings->save);
	error = error ?: draw(settings, !settings->save);
	/* A long run is not thrown away because its picture could not be written. */
	if (error && recorded && error->errno_value)
		console_notice(NULL, "the recording is kept in %s", settings->input.path);
	else
		leftovers_remove();
	leftovers_keep();
	return error;
}

static bool has_recording_flags(const struct flamegraph_settings *settings)
{
	const struct recorder_options *record = &settings->record.options;

	return settings->save || record->no_arguments || settings->record.events.count ||
	       record->frequency || record->period || record->strict_frequency ||
	       record->call_graph || record->stack_copy || record->ring_size || record->delay ||
	       record->duration || record->user_only || record->kernel_only || record->no_inherit ||
	       record->off_cpu || record->no_wakers || record->targets.tree;
}

/* --pid, --tid and --cpu filter a file. Where there is nothing else to record, they are record's.
 */
static void take_filters_as_targets(struct flamegraph_settings *settings)
{
	struct recorder_targets *targets = &settings->record.options.targets;

	targets->pids = TAKE(settings->filter.pids);
	targets->tids = TAKE(settings->filter.tids);
	targets->cpus = TAKE(settings->filter.cpus);
}

static struct error *run(struct invocation *invocation)
{
	struct flamegraph_settings *settings = invocation->settings;
	const char *path = settings->input.path ?: "perf.data";

	TRY(filter_check(&settings->filter));
	if (invocation->operand_count && !invocation->after_dashes)
		return error_with_remedy(
			error_new(ERROR_ARGUMENT, "unexpected argument \"%s\"",
				  invocation->operands[0]),
			"Name a recording with -i FILE, or put -- before a command to record.");
	if (!invocation->operand_count && !settings->input.path && has_recording_flags(settings) &&
	    !record_has_target(&settings->record))
		take_filters_as_targets(settings);
	bool records = invocation->operand_count || record_has_target(&settings->record);

	if (records && settings->input.path)
		return error_with_remedy(
			error_new(ERROR_ARGUMENT, "both -i and something to record were given"),
			"Leave one out. --save keeps a new recording, and --pid or --tid "
			"filters a file.");
	if (records)
		return record_and_draw(settings, invocation);
	if (has_recording_flags(settings))
		return error_with_remedy(
			error_new(ERROR_ARGUMENT, "flags for recording were given, but no command"),
			"Put it after --, as in: perfline flamegraph -F 4000 -- make. Or "
			"attach with -p PID.");
	TRY(picture_check_path(settings->output, path));
	return draw(settings, false);
}

const struct command flamegraph_command = {
	.name = "flamegraph",
	.summary = "draw a recording or a command as one page: flame graph, timeline and functions",
	.usage = "[FLAGS] [-- COMMAND [ARGUMENT...]]",
	.description =
		"Writes one page that works offline and can be mailed: a flame graph, a lane for "
		"each process and thread, and a table of functions with their callers and "
		"callees. It reads a recording, a pprof profile or folded stacks.\n\n"
		"With a command, it records that first, and exits as the command did. With a "
		"target, it records that until Ctrl-C or for --duration.",
	.examples =
		(const char *const[]){ "perfline flamegraph -- make -j8",
				       "perfline flamegraph --off-cpu -- ./server --once",
				       "perfline flamegraph -p 812 --duration 10",
				       "perfline flamegraph -i perf.data -o profile.svg", NULL },
	.groups =
		(const struct flag_group[]){
			{ NULL, flags, 0 },
			{ "Input", input_flags, offsetof(struct flamegraph_settings, input) },
			{ "Filters", filter_flags, offsetof(struct flamegraph_settings, filter) },
			{ "Recording", sampling_flags,
			  offsetof(struct flamegraph_settings, record) },
			{ "Targets", target_flags, offsetof(struct flamegraph_settings, record) },
			{ "Waiting", off_cpu_flags, offsetof(struct flamegraph_settings, record) },
			{ 0 },
		},
	.operands = OPERANDS_COMMAND,
	.settings_size = sizeof(struct flamegraph_settings),
	.defaults = defaults,
	.run = run,
};
