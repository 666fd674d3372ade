#include "analysis/file/load.h"
#include "analysis/file/merge_files.h"
#include "base/text.h"
#include "cli/console.h"
#include "cli/heap.h"
#include "cli/input.h"
#include "profile/formats/pprof/write.h"

/* perfline-fleet goes by these. */
enum {
	EXIT_SOME_SKIPPED = 3,
	EXIT_ALL_SKIPPED = 4,
};

struct merge_settings {
	struct input_settings input;
	struct filter filter;
	const char *output;
};

static const struct flag flags[] = {
	{ "output", 'o', FLAG_PATH, offsetof(struct merge_settings, output), "FILE",
	  "where to write the pprof profile; - for standard output" },
	{ 0 },
};

static void show_skipped(UNUSED void *context, const char *path, const struct error *cause)
{
	const char *rest = cause->message;
	/* The readers' advice on -i is for the commands that have it. */
	const char *remedy = cause->remedy && !strstr(cause->remedy, " -i") ? cause->remedy : NULL;

	if (text_starts_with(rest, path))
		rest += strlen(path);
	if (cause->kind == ERROR_OUTSIDE_SPAN)
		console_notice(NULL, "left out %s%s", path, rest);
	else if (text_starts_with(rest, ": "))
		console_notice(remedy, "skipped %s%s", path, rest);
	else if (text_starts_with(rest, " "))
		console_notice(remedy, "skipped %s: it%s", path, rest);
	else
		console_notice(remedy, "skipped %s: %s", path, cause->message);
}

static struct error *write_merge(void *context, struct output *output)
{
	return pprof_write(context, output);
}

static struct error *check_command_line(const struct invocation *invocation, const char *output)
{
	const char *fault = NULL;

	if (!invocation->operand_count)
		fault = "there is nothing to merge";
	else if (!output)
		fault = "no output was named";
	else if (!strcmp(output, "-") && console_is_terminal())
		fault = "pprof is binary, and the output is a terminal";
	if (!fault)
		return load_refuse_overwriting(output);
	return error_with_remedy(error_new(ERROR_ARGUMENT, "%s", fault),
				 "Run: perfline merge -o all.pb.gz FILE_OR_FOLDER...");
}

static struct error *run(struct invocation *invocation)
{
	const struct merge_settings *settings = invocation->settings;
	CLEANUP(merge_deinit) struct merge merge = { 0 };
	struct merge_files_result result;
	struct merge_files_options options = {
		.paths = (const char *const *)invocation->operands,
		.path_count = invocation->operand_count,
		.output = settings->output,
		.analysis = input_options(&settings->input),
		.filter = settings->filter,
		.skipped = show_skipped,
	};

	TRY(check_command_line(invocation, settings->output));
	heap_prepare_for_reading(options.analysis.recording.threads);
	TRY(merge_files(&merge, &options, &result));
	if (!result.merged) {
		invocation->exit_status = EXIT_ALL_SKIPPED;
		return error_with_remedy(
			error_new(ERROR_FORMAT, "no file could be merged, so nothing was written"),
			result.outside_span
				? "Choose a span that a recording covers."
				: "Name recordings, pprof files or folded stacks, or folders of them.");
	}
	if (result.skipped_output)
		return error_with_remedy(error_new(ERROR_FORMAT,
						   "%s could not be read, so it was not replaced",
						   settings->output),
					 "Name another file with -o.");
	TRY(console_write_file(settings->output, write_merge, &merge));
	if (result.skipped) {
		console_notice(NULL, "merged %zu of %zu files", result.merged,
			       result.merged + result.skipped);
		invocation->exit_status = EXIT_SOME_SKIPPED;
	}
	return NULL;
}

const struct command merge_command = {
	.name = "merge",
	.summary = "add up the recordings of many hosts in one pprof profile",
	.usage = "-o OUT [FLAG...] FILE_OR_FOLDER...",
	.description =
		"Adds up recordings, pprof files (its own among them) and folded stacks. Code is "
		"matched by build id and offset, each sample keeps its host and image, and unlike "
		"events stay apart. The result depends on neither the order nor the grouping of "
		"the inputs. report, flamegraph and diff read it.\n\n"
		"A bad file is named and skipped. The exit status is then 3, or 4 if no file was "
		"left.",
	.examples =
		(const char *const[]){
			"perfline merge -o fleet.pb.gz recordings/",
			"perfline merge -o week.pb.gz week.pb.gz today/",
			NULL,
		},
	.groups =
		(const struct flag_group[]){
			{ NULL, flags, 0 },
			{ "Input", input_flags + 1, offsetof(struct merge_settings, input) },
			{ "Filters", filter_flags, offsetof(struct merge_settings, filter) },
			{ 0 },
		},
	.operands = OPERANDS_ANYWHERE,
	.settings_size = sizeof(struct merge_settings),
	.run = run,
};
