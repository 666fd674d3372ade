#include <inttypes.h>

#include "cli/console.h"
#include "cli/copy.h"
#include "cli/input.h"
#include "format/pieces/listing.h"

struct repair_settings {
	struct input_settings input;
	const char *output;
};

#define AT(field) offsetof(struct repair_settings, field)

static const struct flag repair_flags[] = {
	{ "input", 'i', FLAG_PATH, AT(input.path), "FILE",
	  "read this file, or - for standard input (default: perf.data)" },
	{ "output", 'o', FLAG_PATH, AT(output), "FILE",
	  "write this file, or - for a pipe (default: the input's name and .repaired)" },
	{ "force", 'f', FLAG_HARMLESS },
	{ 0 },
};

static const char *default_output(struct arena *arena, const char *input)
{
	size_t length = strlen(input);

	if (!strcmp(input, "-"))
		return "perf.data.repaired";
	while (length > 1 && input[length - 1] == '/')
		length--;
	return arena_printf(arena, "%.*s.repaired", (int)length, input);
}

static struct error *run_repair(struct invocation *invocation)
{
	struct repair_settings *settings = invocation->settings;
	CLEANUP(arena_deinit) struct arena arena = { 0 };
	AUTO(recording) struct recording *recording = NULL;
	struct recording_options options = input_options(&settings->input).recording;
	const char *output =
		settings->output ? settings->output : default_output(&arena, options.path);

	TRY_ALLOC(output);
	TRY(copy_check_output(options.path, output));
	if (path_has_pieces(options.path))
		return error_with_remedy(
			error_new(ERROR_ARGUMENT, "%s is a folder of pieces", options.path),
			"Name one of them. Only an unfinished one needs repair, and only for perf.");
	TRY(recording_open(&options, &recording));
	vector_for_each(notice, &recording->notices.list)
		console_notice(NULL, "%s", notice->message);
	TRY(copy_write(recording, output, &options.progress));
	if (strcmp(output, "-") != 0)
		console_notice(NULL, "wrote %s, with %" PRIu64 " samples", output,
			       recording->totals.samples);
	return NULL;
}

const struct command repair_command = {
	.name = "repair",
	.summary = "copy a cut, killed or damaged recording into one that perf opens",
	.usage = "[FLAGS]",
	.description =
		"Writes every whole record into a new file with a whole header, and never changes "
		"the original. perfline itself needs no repair to read a recording.\n\n"
		"The copy is a plain file that perf 6.1 reads, so this also converts a recording "
		"from a newer perf, from simpleperf or from a machine of the other byte order.",
	.examples = (const char *const[]){ "perfline repair",
					   "perfline repair -i killed.data -o whole.data", NULL },
	.groups = (const struct flag_group[]){ { NULL, repair_flags }, { 0 } },
	.settings_size = sizeof(struct repair_settings),
	.run = run_repair,
};
