#include <errno.h>
#include <glob.h>

#include "analysis/file/load.h"
#include "base/text.h"
#include "cli/console.h"
#include "cli/input.h"
#include "cli/picture.h"
#include "format/pieces/listing.h"
#include "view/diff/diff_view.h"
#include "view/diff/gate.h"

enum {
	/* Not 1, so that a job can tell a slower program from a missing file. */
	EXIT_REGRESSION = 2,
	TEXT_ROWS = 20,
};

#define LIMIT_UNSET UINT64_MAX

struct diff_settings {
	const char *output;
	const char *baseline_since;
	const char *baseline_until;
	bool json;
	bool inlines;
	uint64_t limit;
	struct gate_options gate; /* its limit is negative if not given */
	struct diff_options diff;
	struct input_settings input;
	struct filter filter;
	enum count_column column;
};

#define ALWAYS_SHOWN \
	"The change, the ratio and both weights are always shown. For scripts, use --json."

static const struct flag flags[] = {
	{ "json", 0, FLAG_SWITCH, offsetof(struct diff_settings, json), NULL,
	  "write JSON, with every row" },
	{ "output", 'o', FLAG_PATH, offsetof(struct diff_settings, output), "FILE",
	  "also draw a differential flame graph: a page, or a still picture if it ends in .svg" },
	{ "fail-above", 0, FLAG_REAL, offsetof(struct diff_settings, gate.limit), "PERCENT",
	  "exit with 2 if the total grew by more than this and by more than noise, or if the "
	  "commands ended differently" },
	{ "gate", 0, FLAG_TEXT, offsetof(struct diff_settings, gate.functions), "NAMES",
	  "with --fail-above: judge each of these functions, in place of the total" },
	{ "gate-any", 0, FLAG_SWITCH, offsetof(struct diff_settings, gate.any_function), NULL,
	  "with --fail-above: judge the total, and each function that has 1% of it" },
	{ "gate-runnable", 0, FLAG_SWITCH, offsetof(struct diff_settings, gate.counts_runnable),
	  NULL, "with --fail-above: also count the time spent waiting for a CPU" },
	{ "baseline-since", 0, FLAG_TEXT, offsetof(struct diff_settings, baseline_since), "WHEN",
	  "BEFORE's own --since; with one recording named, two spans of it are compared" },
	{ "baseline-until", 0, FLAG_TEXT, offsetof(struct diff_settings, baseline_until), "WHEN",
	  "BEFORE's own --until" },
	{ "children", 0, FLAG_SWITCH, offsetof(struct diff_settings, diff.children), NULL,
	  "count each function with its callees" },
	{ "group-by", 0, FLAG_CHOICE, offsetof(struct diff_settings, diff.group_by), "WHAT",
	  "compare within each of these, matched by name", .choices = grouping_names },
	{ "inline", 0, FLAG_SWITCH, offsetof(struct diff_settings, inlines), NULL,
	  "count inlined functions as themselves, wherever each build put them" },
	WHOLE_NAMES_FLAG(offsetof(struct diff_settings, diff.whole_names)),
	{ "limit", 0, FLAG_NUMBER, offsetof(struct diff_settings, limit), "ROWS",
	  "show this many rows (20); 0 for all" },
	{ "force", 'f', FLAG_HARMLESS },
	{ "period", 'p', FLAG_HARMLESS },
	REFUSED("compute", 'c', ALWAYS_SHOWN),
	REFUSED("formula", 'F', ALWAYS_SHOWN),
	REFUSED("percentage", 0, ALWAYS_SHOWN),
	REFUSED("field-separator", 't', "For scripts, use --json."),
	REFUSED("order", 0, "Rows are in the order of their change."),
	REFUSED("sort", 's', "Use --group-by, or --children."),
	REFUSED("baseline-only", 'b', "New functions are marked as new."),
	REFUSED("stream", 0, "Draw the changed stacks with -o FILE.html."),
	REFUSED("dump-raw-trace", 'D', NULL),
	REFUSED("modules", 'm', NULL),
	REFUSED("cycles-hist", 0, NULL),
	REFUSED("quiet", 'q', NULL),
	REFUSED("verbose", 'v', NULL),
	REFUSED(NULL, 'C', "Spell it out: --comms, or --cpu."),
	{ 0 },
};

static void defaults(void *settings)
{
	*(struct diff_settings *)settings =
		(struct diff_settings){ .limit = LIMIT_UNSET, .gate.limit = -1 };
}

static struct error *check_arguments(const struct diff_settings *settings, const char *const *paths)
{
	const struct gate_options *gate = &settings->gate;
	uint64_t column;

	if (gate->limit < 0 && (gate->functions || gate->any_function || gate->counts_runnable))
		return error_with_remedy(error_new(ERROR_ARGUMENT, "the gate has no limit"),
					 "Add --fail-above, as in --fail-above 10%%.");
	if (!settings->output)
		return NULL;
	if (text_to_number(settings->output, &column))
		return error_with_remedy(
			error_new(ERROR_UNSUPPORTED, "perfline diff does not have perf's --order"),
			"Here -o names a flame graph to write, such as diff.html.");
	if (settings->json && !strcmp(settings->output, "-"))
		return error_with_remedy(
			error_new(ERROR_ARGUMENT, "both --json and -o - write to standard output"),
			"Give -o the name of a file.");
	TRY(picture_check_path(settings->output, paths[DIFF_BEFORE]));
	return picture_check_path(settings->output, paths[DIFF_AFTER]);
}

static struct error *read_run(const struct diff_settings *settings, const char *path,
			      struct runs *runs)
{
	CLEANUP(input_deinit) struct input input = { 0 };
	struct input_settings source = settings->input;
	struct aggregate_options wanted = {
		.filter = settings->filter,
		.stacks = true,
		.inlines = settings->inlines,
		/* No lines, even for a page: they split rows, and that moves the noise. */
		.by_function = true,
		.declarations = true,
		.column = settings->column,
	};

	source.path = path;
	if (settings->diff.children)
		wanted.filter.symbols = NULL;
	TRY(input_init(&input, &source, &wanted));
	if (input.profile->ending > 1)
		console_notice("It may not have done all of its work.",
			       "the command in %s exited with %u", path, input.profile->ending - 1);
	if (runs->profile)
		TRY(import_share_unit(runs->profile, input.profile));
	struct error *error = runs_add(runs, TAKE(input.profile));

	return error ? error_with_context(error, "%s", path) : NULL;
}

/* A name that is no file's may be a pattern, for several runs. */
static struct error *read_side(const struct diff_settings *settings, const char *name,
			       struct runs *runs)
{
	CLEANUP(globfree) glob_t found = { 0 };

	if (!strcmp(name, "-") || !access(name, F_OK) || errno != ENOENT)
		return read_run(settings, name, runs);
	int status = glob(name, 0, NULL, &found);

	TRY_ALLOC(status != GLOB_NOSPACE);
	if (status)
		return error_with_remedy(
			error_from_errno(ENOENT, "%s: cannot open it", name),
			"Name two files: perfline diff BEFORE AFTER. Without names, it "
			"compares the last two runs of `perfline record`.");
	if (found.gl_pathc > 1 && settings->output)
		return error_with_remedy(
			error_new(ERROR_ARGUMENT, "a picture shows one run of each side"),
			"Name two files, or leave out -o.");
	for (size_t i = 0; i < found.gl_pathc; i++)
		TRY(read_run(settings, found.gl_pathv[i], runs));
	return runs_finish(runs);
}

/* A comparison with nothing must not pass for good news. */
static struct error *check_sides(const struct diff_view *view, bool judged)
{
	const struct profile *before = view->diff->profiles[DIFF_BEFORE];
	const struct profile *after = view->diff->profiles[DIFF_AFTER];
	const char *event_before = before->events.items[view->diff->events[DIFF_BEFORE]].name;
	const char *event_after = after->events.items[view->diff->events[DIFF_AFTER]].name;

	if (!view->diff->rows.count)
		return error_with_remedy(
			error_new(ERROR_NOT_FOUND, "there are no samples to compare"),
			"Loosen the filters, or record for longer or with a higher -F.");
	if (judged && !after->rows.count && !after->recorded_samples)
		return error_with_remedy(
			error_new(ERROR_NOT_FOUND,
				  "%s has no samples at all, so it cannot be judged",
				  view->names[DIFF_AFTER]),
			"Check that the program ran, and record it again.");
	if (strcmp(event_before, event_after) != 0)
		console_notice(
			"If they count different things, record both runs as one user and with "
			"one -e.",
			"comparing %s with %s", event_before, event_after);
	if (!before->rows.count || !after->rows.count)
		console_notice(NULL, "%s has no samples to compare",
			       view->names[before->rows.count ? DIFF_AFTER : DIFF_BEFORE]);
	return NULL;
}

static struct error *draw_diff(const struct diff_settings *settings, const struct diff_view *view)
{
	CLEANUP(arena_deinit) struct arena arena = { 0 };
	CLEANUP(picture_command_deinit)
	struct page_command command = { { view->names[DIFF_BEFORE], view->names[DIFF_AFTER] } };
	const struct page_flag own_flags[] = { { "baseline-since", settings->baseline_since },
					       { "baseline-until", settings->baseline_until } };
	struct page_options options = {
		.diff = view->diff,
		.command = &command,
		.title = arena_printf(&arena, "%s \u2192 %s", view->names[DIFF_BEFORE],
				      view->names[DIFF_AFTER]),
		.group_by = settings->diff.group_by,
		.threads = (unsigned)settings->input.threads,
	};

	TRY_ALLOC(options.title);
	TRY(picture_command_add(&command, &settings->input, &settings->filter));
	for (size_t i = 0; i < ARRAY_SIZE(own_flags); i++)
		TRY_ALLOC(!own_flags[i].value || vector_push(&command.flags, own_flags[i]));
	if (settings->inlines)
		TRY_ALLOC(vector_push(&command.flags, (struct page_flag){ "inline" }));
	return picture_write(settings->output, &options);
}

static struct error *judge(const struct diff_view *view, const struct gate_options *options,
			   int *exit_status)
{
	CLEANUP(notices_deinit) struct notices verdicts = { 0 };
	bool fails;

	TRY(gate_judge(view, options, &verdicts, &fails));
	console_notices(&verdicts);
	*exit_status = fails ? EXIT_REGRESSION : 0;
	return NULL;
}

static void sides_deinit(struct runs (*sides)[DIFF_SIDES])
{
	runs_deinit(&(*sides)[DIFF_BEFORE]);
	runs_deinit(&(*sides)[DIFF_AFTER]);
}

static struct error *run(struct invocation *invocation)
{
	struct diff_settings *settings = invocation->settings;
	bool has_both = false;
	CLEANUP(sides_deinit) struct runs sides[DIFF_SIDES] = { 0 };
	CLEANUP(diff_deinit) struct diff diff = { 0 };
	struct diff_settings baseline = *settings;
	struct diff_options options = settings->diff;
	struct diff_view view = {
		&diff, { "perf.data.old", "perf.data" }, sides, .colour = console_has_colour()
	};

	if (invocation->operand_count > DIFF_SIDES)
		return error_with_remedy(
			error_new(ERROR_ARGUMENT, "diff compares two files"),
			"For several runs of each, quote two patterns: perfline diff 'old-*.data' 'new-*.data'");
	/* As in perf, a lone file is the second one. */
	for (size_t i = 0; i < invocation->operand_count; i++)
		view.names[DIFF_SIDES - invocation->operand_count + i] = invocation->operands[i];
	if (invocation->operand_count == 1)
		TRY(load_has_two_counts(view.names[DIFF_AFTER], &has_both));
	if (has_both) {
		view.names[DIFF_BEFORE] = view.names[DIFF_AFTER];
		baseline.column = COLUMN_BEFORE;
		settings->column = COLUMN_AFTER;
	} else if (settings->baseline_since || settings->baseline_until) {
		baseline.input.since = settings->baseline_since;
		baseline.input.until = settings->baseline_until;
		if (invocation->operand_count < DIFF_SIDES)
			view.names[DIFF_BEFORE] = view.names[DIFF_AFTER];
	} else if (invocation->operand_count == 1 && path_has_pieces(view.names[DIFF_AFTER]) &&
		   access(view.names[DIFF_BEFORE], F_OK)) {
		return error_with_remedy(
			error_new(ERROR_ARGUMENT, "there is nothing to compare %s with",
				  view.names[DIFF_AFTER]),
			"Choose an earlier span of it with --baseline-since and --baseline-until.");
	}
	if (settings->limit != LIMIT_UNSET)
		view.limit = (size_t)MIN(settings->limit, SIZE_MAX);
	else if (!settings->json)
		view.limit = TEXT_ROWS;
	TRY(check_arguments(settings, view.names));
	for (enum diff_side side = 0; side < DIFF_SIDES; side++) {
		TRY(read_side(side == DIFF_BEFORE ? &baseline : settings, view.names[side],
			      &sides[side]));
		options.runs[side] = (uint32_t)sides[side].endings.count;
	}
	TRY(import_share_unit(sides[DIFF_BEFORE].profile, sides[DIFF_AFTER].profile));
	const struct profile *before = sides[DIFF_BEFORE].profile,
			     *after = sides[DIFF_AFTER].profile;

	options.only = options.children ? settings->filter.symbols : NULL;
	if (before->has_waits != after->has_waits && !settings->filter.time_spent)
		return error_with_remedy(
			error_new(ERROR_ARGUMENT,
				  "only one of the two was recorded with --off-cpu"),
			"Compare their time on the CPU, with --time-spent cpu.");
	TRY(diff_init(&diff, before, after, &options));
	TRY(check_sides(&view, settings->gate.limit >= 0));
	if (settings->json)
		TRY(diff_write_json(&view, console_output()));
	else if (!settings->output || strcmp(settings->output, "-") != 0)
		TRY(diff_write_text(&view, console_output()));
	/* The table comes before what is said of it, and a closed pipe does not hide the verdict.
	 */
	struct error *error = output_flush(console_output());

	if (!error && settings->output)
		error = draw_diff(settings, &view);
	if (settings->gate.limit < 0)
		return error;
	struct error *unjudged = judge(&view, &settings->gate, &invocation->exit_status);

	if (!unjudged)
		return error;
	error_destroy(error);
	return unjudged;
}

const struct command diff_command = {
	.name = "diff",
	.summary = "show what got slower or faster between two recordings",
	.usage = "[FLAGS] [BEFORE AFTER]",
	.description =
		"Shows how the time of each function changed, in absolute terms first and in "
		"shares second. Functions are matched by name, so the program may have been "
		"rebuilt. A change that sampling alone could explain is marked with ~.\n\n"
		"Each file is a recording, a pprof profile, folded stacks or the text of perf script. "
		"Folded stacks with two counts are both sides in one file. A quoted pattern names "
		"several runs, which are judged by their spread. Without any name, it "
		"compares perf.data.old with perf.data.",
	.examples =
		(const char *const[]){
			"perfline diff before.data after.data",
			"perfline diff before.data after.data -o diff.html",
			"perfline diff --fail-above 5% main.data branch.data",
			"perfline diff --fail-above 5% --gate-any 'main-*.data' 'branch-*.data'",
			NULL },
	.groups =
		(const struct flag_group[]){
			{ NULL, flags, 0 },
			{ "Symbols", symbol_flags, offsetof(struct diff_settings, input) },
			{ "Filters", filter_flags, offsetof(struct diff_settings, filter) },
			{ 0 },
		},
	.operands = OPERANDS_ANYWHERE,
	.settings_size = sizeof(struct diff_settings),
	.defaults = defaults,
	.run = run,
};
