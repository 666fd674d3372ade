#include "view/report/report.h"

#include "cli/console.h"
#include "cli/input.h"
#include "cli/personality.h"
#include "profile/namesakes.h"
#include "tui/tui.h"
#include "view/info/info.h"
#include "view/tasks/perf_tasks.h"

enum percentage {
	PERCENTAGE_ABSOLUTE,
	PERCENTAGE_RELATIVE,
};

struct report_settings {
	struct input_settings input;
	struct report_options options;
	struct words source_paths;
	enum tristate children;
	enum tristate inlines;
	enum percentage percentage;
	uint64_t max_stack;
	double max_doubt;
	int colour; /* there is none, so either choice is met */
	bool inverted;
	bool stdio;
	bool header;
	bool header_only;
	bool stats;
	bool tasks;
	bool no_branches;
};

static struct error *parse_columns(void *field, const char *value)
{
	return sort_keys_parse(field, value);
}

static struct error *parse_graph(void *field, const char *value)
{
	return graph_options_parse(field, value);
}

/* As in perf, it also sets the limit of the call graphs, until a later -g does. */
static struct error *parse_percent_limit(void *field, const char *value)
{
	struct report_options *options = field;
	char *end;
	float limit = strtof(value, &end);

	if (end == value || (*end && strcmp(end, "%") != 0) || !(limit >= 0 && limit <= 100))
		return error_new(ERROR_ARGUMENT, "\"%s\" is not a number from 0 to 100", value);
	options->has_percent_limit = true;
	options->percent_limit = options->graph.min_percent = limit;
	return NULL;
}

#define AT(field) offsetof(struct report_settings, field)

static const struct flag report_flags[] = {
	{ "callers", 0, FLAG_TEXT, AT(options.callers), "SYMBOL", "show who calls this function" },
	{ "callees", 0, FLAG_TEXT, AT(options.callees), "SYMBOL", "show what this function calls" },
	{ "lines", 0, FLAG_SWITCH, AT(options.by_line), NULL, "show the hottest source lines" },
	{ "group-by", 0, FLAG_CHOICE, AT(options.group_by), "WHAT",
	  "show the share of each process, thread, image, host or title, and its functions",
	  .choices = grouping_names },
	{ "limit", 0, FLAG_NUMBER, AT(options.limit), "ROWS",
	  "show this many rows (15); 0 for all" },
	WHOLE_NAMES_FLAG(AT(options.whole_names)),
	{ "stdio", 0, FLAG_SWITCH, AT(stdio), NULL, "print text, even on a terminal" },
	{ "json", 0, FLAG_SWITCH, AT(options.json), NULL, "print every row as JSON" },
	{ "inline", 0, FLAG_TRISTATE, AT(inlines), NULL,
	  "give inlined functions their own samples, or leave them out" },
	{ "max-stack", 0, FLAG_NUMBER, AT(max_stack), "N",
	  "use at most this many frames of a stack" },
	{ "max-doubt", 0, FLAG_REAL, AT(max_doubt), "PERCENT",
	  "fail if unnamed code, cut stacks or lost records are above this share" },
	{ "source-path", 0, FLAG_LIST, AT(source_paths), "DIR",
	  "where annotations find moved sources, as in `perfline annotate`" },
	{ "header", 0, FLAG_SWITCH, AT(header), NULL, "start with what the file says of itself" },
	{ "header-only", 0, FLAG_SWITCH, AT(header_only), NULL, "print that alone" },
	{ "stats", 0, FLAG_SWITCH, AT(stats), NULL, "only count the records of each type" },
	{ "tasks", 0, FLAG_SWITCH, AT(tasks), NULL, "only list the threads, as perf does" },
	{ 0 },
};

static const struct flag table_flags[] = {
	{ "sort", 's', FLAG_CUSTOM, AT(options.sort), "KEYS",
	  "group the rows by these keys (default: comm,dso,sym)", .parse = parse_columns },
	{ "fields", 'F', FLAG_CUSTOM, AT(options.fields), "COLUMNS",
	  "show these keys, and any of overhead, overhead_children, sample and period",
	  .parse = parse_columns },
	{ "children", 0, FLAG_TRISTATE, AT(children), NULL,
	  "order by the weight with all callees (the default), or by own weight" },
	{ "call-graph", 'g', FLAG_CUSTOM, AT(options.graph), "SETTINGS",
	  "the graph under each row, such as graph,0.5,caller or none", .fallback = "",
	  .parse = parse_graph },
	{ "inverted", 'G', FLAG_SWITCH, AT(inverted), NULL, "the same as -g caller" },
	{ "percent-limit", 0, FLAG_CUSTOM, AT(options), "PERCENT",
	  "leave out rows and branches below this share", .parse = parse_percent_limit },
	{ "percentage", 0, FLAG_CHOICE, AT(percentage), "OF",
	  "take shares of all samples (absolute) or of the filtered ones (relative)",
	  .choices = (const char *const[]){ "absolute", "relative", NULL } },
	{ "show-nr-samples", 'n', FLAG_SWITCH, AT(options.show_samples), NULL,
	  "add a column with the number of samples" },
	{ "show-total-period", 0, FLAG_SWITCH, AT(options.show_period), NULL,
	  "add a column with the sum of their periods" },
	{ "field-separator", 't', FLAG_TEXT, AT(options.separator), "TEXT",
	  "put this between the columns" },
	{ "hide-unresolved", 'U', FLAG_SWITCH, AT(options.hide_unresolved), NULL,
	  "leave out rows of code without a name" },
	{ "full-source-path", 0, FLAG_SWITCH, AT(options.full_source_path), NULL,
	  "show source files with their folders" },
	{ "quiet", 'q', FLAG_SWITCH, AT(options.quiet), NULL, "print the rows alone" },
	{ "branch-stack", 'b', FLAG_SWITCH, AT(options.branches), NULL,
	  "count the branches in the samples' branch stacks" },

	{ "no-branch-stack", 0, FLAG_SWITCH, AT(no_branches) },
	{ "tui", 0, FLAG_HARMLESS },
	{ "skip-empty", 0, FLAG_HARMLESS },
	{ "ignore-vmlinux", 0, FLAG_HARMLESS },
	{ "stdio-color", 0, FLAG_CHOICE, AT(colour), "WHEN", .fallback = "always",
	  .choices = (const char *const[]){ "never", "auto", NULL } },
	{ "threads", 'T', FLAG_REFUSED, .help = "Use --sort tid." },
	{ "mmaps", 0, FLAG_REFUSED, .help = "Use `perfline script --show-mmap-events`." },
	{ "show-info", 'I', FLAG_REFUSED, .help = "Use `perfline info`." },
	{ "dump-raw-trace", 'D', FLAG_REFUSED, .help = "`perfline info` counts the records." },
	{ "group", 0, FLAG_REFUSED, .help = "Each event gets a table of its own." },
	{ "parent", 'p', FLAG_REFUSED, .help = "Use --callers." },
	{ "symbol-filter", 0, FLAG_REFUSED, .help = "Use --symbols." },
	{ "source", 0, FLAG_REFUSED, .help = "Use `perfline annotate`." },
	{ "asm-raw", 0, FLAG_REFUSED, .help = "Use `perfline annotate`." },
	{ "disassembler-style", 'M', FLAG_REFUSED, .help = "Use `perfline annotate`." },
	{ "column-widths", 'w', FLAG_REFUSED },
	{ "exclude-other", 'x', FLAG_REFUSED },
	{ "modules", 'm', FLAG_REFUSED },
	{ "branch-history", 0, FLAG_REFUSED },
	{ "disable-order", 0, FLAG_REFUSED },
	{ "group-sort-idx", 0, FLAG_REFUSED },
	{ "gtk", 0, FLAG_REFUSED },
	{ "hierarchy", 0, FLAG_REFUSED },
	{ "ignore-callees", 0, FLAG_REFUSED },
	{ "mem-mode", 0, FLAG_REFUSED },
	{ "ns", 0, FLAG_REFUSED },
	{ "objdump", 0, FLAG_REFUSED },
	{ "percent-type", 0, FLAG_REFUSED },
	{ "prefix", 0, FLAG_REFUSED },
	{ "prefix-strip", 0, FLAG_REFUSED },
	{ "pretty", 0, FLAG_REFUSED },
	{ "raw-trace", 0, FLAG_REFUSED },
	{ "samples", 0, FLAG_REFUSED },
	{ "show-cpu-utilization", 0, FLAG_REFUSED },
	{ "show-on-off-events", 0, FLAG_REFUSED },
	{ "show-ref-call-graph", 0, FLAG_REFUSED },
	{ "socket-filter", 0, FLAG_REFUSED },
	{ "stitch-lbr", 0, FLAG_REFUSED },
	{ "switch-off", 0, FLAG_REFUSED },
	{ "switch-on", 0, FLAG_REFUSED },
	{ "time-quantum", 0, FLAG_REFUSED },
	{ "total-cycles", 0, FLAG_REFUSED },
	{ 0 },
};

static void set_defaults(void *untyped)
{
	struct report_settings *settings = untyped;

	settings->options = REPORT_DEFAULTS;
	settings->max_doubt = -1;
}

static void settle_options(struct report_settings *settings)
{
	static const enum report_choice choices[] = {
		[TRISTATE_UNSET] = REPORT_DEFAULT,
		[TRISTATE_YES] = REPORT_YES,
		[TRISTATE_NO] = REPORT_NO,
	};
	struct report_options *options = &settings->options;

	options->children = choices[settings->children];
	options->inlines = choices[settings->inlines];
	options->branches &= !settings->no_branches;
	options->relative = settings->percentage == PERCENTAGE_RELATIVE;
	options->max_stack = (uint32_t)MIN(settings->max_stack, PROFILE_DEPTH_MAX);
	options->counts_cut_stacks = settings->max_doubt >= 0;
	options->line_width = console_columns();
	options->threads = input_options(&settings->input).recording.threads;
	if (settings->inverted) {
		options->graph.given = true;
		options->graph.order = GRAPH_CALLER_FIRST;
	}
}

static struct error *check_doubt(struct doubts *doubts, double limit)
{
	const struct doubt *doubt;
	const char *words;

	TRY(doubts_above(doubts, limit, &doubt, &words));
	if (!doubt)
		return NULL;
	return error_with_remedy(error_new(ERROR_LIMIT, "%s, above --max-doubt %g", words, limit),
				 "The main cause: %s (%s).", doubt->cause, doubt->remedy);
}

static struct error *describe_recording(const struct report_settings *settings)
{
	AUTO(analysis) struct analysis *analysis = NULL;
	CLEANUP(info_deinit) struct info info = { 0 };

	TRY(input_analysis(&settings->input, &analysis));
	if (settings->header || settings->header_only)
		input_print_header(&settings->input, analysis->recording, console_output());
	if (settings->header_only)
		return NULL;
	if (!settings->stats)
		return perf_tasks_print(analysis->model.timeline, console_output());
	TRY(info_init(&info, analysis));
	info_print_stats(&info, console_output());
	return NULL;
}

static struct error *print_report(struct report_settings *settings)
{
	struct aggregate_options needs = report_needs(&settings->options);
	CLEANUP(input_deinit) struct input input = { 0 };
	CLEANUP(doubts_deinit) struct doubts doubts = { 0 };
	struct output *output;

	TRY(input_open(&input, &settings->input, &needs));
	if (our_personality->perf_layouts) {
		report_take_perf_defaults(&settings->options,
					  input.analysis ? input.analysis->recording : NULL,
					  !settings->no_branches);
		needs = report_needs(&settings->options);
	}
	TRY(input_aggregate(&input, &needs));
	if (report_shortens_names(&settings->options))
		TRY(profile_shorten_names(input.profile));
	TRY(doubts_init(&doubts, input.profile));
	output = report_is_summary(&settings->options) ? console_output() : console_paged_output();
	if (settings->header && input.analysis && !settings->options.json)
		input_print_header(&settings->input, input.analysis->recording, output);
	TRY(report_print(
		&(struct report){ &settings->options, input.profile, input.analysis, &doubts },
		output));
	if (!input.profile->rows.count && needs.filter.symbols && needs.filter.ignores_inlined &&
	    settings->options.inlines == REPORT_DEFAULT)
		input_suggest_inlines();
	if (settings->max_doubt < 0)
		return NULL;
	TRY(console_finish());
	return check_doubt(&doubts, settings->max_doubt);
}

/* The view has the keys of --sort and the order of --children. All else shapes text. */
static bool wants_text(const struct report_settings *settings)
{
	struct report_options rest = settings->options;

	for (size_t i = 0; i < rest.sort.count; i++)
		if (key_is_measure(rest.sort.items[i]) ||
		    key_kinds[rest.sort.items[i]].source == KEY_OF_BRANCH)
			return true;
	rest.sort.count = 0;
	rest.children = REPORT_DEFAULT;
	rest.show_samples = false;
	return settings->stdio || settings->header || settings->max_doubt >= 0 ||
	       rest.full_source_path || report_shapes_summary(&rest) || !report_is_summary(&rest);
}

static struct error *browse(const struct report_settings *settings)
{
	const struct report_options *options = &settings->options;
	struct analysis_options input = input_options(&settings->input);
	struct aggregate_options needs = report_needs(options);
	struct tui_options view = { .order_by_inclusive = options->children == REPORT_YES };

	if (!options->sort.count || options->sort.extends_defaults)
		view.keys = DEFAULT_SORT_KEYS;
	sort_keys_add_all(&view.keys, &options->sort);
	view.annotate.whole_names = options->whole_names;
	view.annotate.source_paths = settings->source_paths.items;
	view.annotate.source_path_count = settings->source_paths.count;
	/* --sort and --children ask for perf's text only where text is printed. */
	needs.stacks = true;
	needs.perf_names = needs.filter.ignores_inlined = false;
	return tui_report(&input, &needs, &view);
}

static struct error *run_report(struct invocation *invocation)
{
	struct report_settings *settings = invocation->settings;

	settle_options(settings);
	TRY(report_check(&settings->options));
	if (settings->header_only || settings->stats || settings->tasks)
		return describe_recording(settings);
	if (!wants_text(settings) && tui_is_possible())
		return browse(settings);
	return print_report(settings);
}

const struct command report_command = {
	.name = "report",
	.summary = "show where the time went",
	.usage = "[FLAGS]",
	.description =
		"On a terminal it opens an interactive view, where ? lists the keys.\n\n"
		"With --stdio or into a pipe, it shows the functions with the most time of their "
		"own, on one screen, and ends with what is in doubt. Any flag of perf's tables "
		"gives the text of perf report instead, with every row.\n\n"
		"The keys of --sort are comm, pid, tid, cpu, dso, sym, srcline, srcfile, process, "
		"image, title, host, activity and trace. With -b they are comm, pid, tid, cpu, dso_from, "
		"dso_to, symbol_from, symbol_to, mispredict, abort, in_tx and cycles.",
	.examples =
		(const char *const[]){
			"perfline report", "perfline report --callers malloc",
			"perfline report --group-by thread --lines",
			"perfline report --stdio --no-children -g none --sort process,sym",
			"perfline report --json --max-doubt 5", NULL },
	.groups = (const struct flag_group[]){ { NULL, report_flags },
					       { "perf's tables", table_flags },
					       { "Input", input_flags, AT(input) },
					       { "Filters", filter_flags, AT(options.filter) },
					       { 0 } },
	.settings_size = sizeof(struct report_settings),
	.defaults = set_defaults,
	.run = run_report,
};
