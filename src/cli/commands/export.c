#include "view/export/export.h"

#include "analysis/file/load.h"
#include "base/text.h"
#include "cli/console.h"
#include "cli/input.h"
#include "profile/doubt.h"

struct export_settings {
	struct input_settings input;
	struct filter filter;
	struct export_options options;
	const char *output;
	enum tristate inlines;
	uint64_t max_depth;
};

static const struct flag flags[] = {
	{ "format", 0, FLAG_CHOICE, offsetof(struct export_settings, options.format), "FORMAT",
	  "what to write (default: by the ending of the output's name)",
	  .choices = export_format_names },
	{ "output", 'o', FLAG_PATH, offsetof(struct export_settings, output), "FILE",
	  "where to write, gzipped if it ends in .gz (default: standard output)" },
	{ "weight", 0, FLAG_CHOICE, offsetof(struct export_settings, options.weight), "WEIGHT",
	  "what the counts of folded and firefox are", .choices = export_weight_names },
	{ "inline", 0, FLAG_TRISTATE, offsetof(struct export_settings, inlines), NULL,
	  "give inlined functions frames of their own (default: in pprof and firefox)" },
	{ "max-stack", 0, FLAG_NUMBER, offsetof(struct export_settings, max_depth), "N",
	  "keep at most so many frames, from the leaf up" },
	{ 0 },
};

struct writing {
	const struct export_settings *settings;
	struct input input;
	struct notices notices;
};

static void writing_deinit(struct writing *writing)
{
	input_deinit(&writing->input);
	notices_deinit(&writing->notices);
}

static struct error *write_export(void *context, struct output *output)
{
	struct writing *writing = context;

	return export_write(writing->input.profile, writing->input.analysis,
			    &writing->settings->options, output, &writing->notices);
}

static struct error *settle_output(struct export_settings *settings)
{
	struct export_options *options = &settings->options;
	const char *path = settings->output ? settings->output : "-";
	bool to_file = strcmp(path, "-") != 0;

	if (!options->format)
		options->format = export_format_of_path(path);
	options->gzip = text_ends_with(path, ".gz");
	if (!options->format)
		return error_with_remedy(error_new(ERROR_ARGUMENT, "no format was given"),
					 "Add --format folded, pprof, firefox or csv.");
	if (options->format == EXPORT_PPROF && !to_file && console_is_terminal())
		return error_with_remedy(
			error_new(ERROR_ARGUMENT, "pprof is binary, and the output is a terminal"),
			"Name a file with -o.");
	return to_file ? load_refuse_overwriting(path) : NULL;
}

static struct error *run(struct invocation *invocation)
{
	struct export_settings *settings = invocation->settings;
	CLEANUP(writing_deinit) struct writing writing = { settings };

	TRY(settle_output(settings));

	struct aggregate_options needs = export_needs(settings->options.format);

	/* Folded stacks count real samples, as those made from perf's text do. */
	needs.only_samples = settings->options.format == EXPORT_FOLDED &&
			     settings->options.weight != EXPORT_WEIGHT_PERIOD;
	needs.filter = settings->filter;
	needs.max_depth = (uint32_t)MIN(settings->max_depth, PROFILE_DEPTH_MAX);
	if (settings->inlines != TRISTATE_UNSET)
		needs.inlines = settings->inlines == TRISTATE_YES;
	TRY(input_init(&writing.input, &settings->input, &needs));
	TRY(console_write_file(settings->output, write_export, &writing));
	/* The other tool will not say what the profile lacks. */
	TRY(doubts_add_notices(writing.input.profile, "", &writing.notices));
	console_notices(&writing.notices);
	return NULL;
}

const struct command export_command = {
	.name = "export",
	.summary = "write a profile for other tools: folded, pprof, firefox or csv",
	.usage = "--format FORMAT [-i FILE] [-o FILE] [FLAG...]",
	.description =
		"Writes a recording as folded stacks for speedscope and flame graph scripts, as "
		"pprof, for the Firefox Profiler, or as CSV with a row for each sample. Every file "
		"is symbolicated, so it can be read on another machine.\n\n"
		"A pprof or folded file can be the input too.",
	.examples =
		(const char *const[]){
			"perfline export --format pprof -o profile.pb.gz",
			"perfline export --format firefox -o profile.json",
			"perfline export --format folded --comms cc1 -o cc1.folded",
			NULL,
		},
	.groups =
		(const struct flag_group[]){
			{ NULL, flags, 0 },
			{ "Input", input_flags, offsetof(struct export_settings, input) },
			{ "Filters", filter_flags, offsetof(struct export_settings, filter) },
			{ 0 },
		},
	.settings_size = sizeof(struct export_settings),
	.run = run,
};
