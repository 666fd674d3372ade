#include "format/repair.h"
#include "base/draft.h"
#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <stdio.h>
#include <sys/stat.h>

#include "cli/console.h"
#include "cli/input.h"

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

static struct error *check_output(const char *input, const char *output)
{
	AUTO_FREE char *copy = strdup(output);
	struct stat original, existing;

	TRY_ALLOC(copy);
	if (!(strcmp(input, "-") ? stat(input, &original) : fstat(STDIN_FILENO, &original)) &&
	    (file_is_at(&original, output) || file_is_at(&original, dirname(copy))))
		return error_with_remedy(
			error_new(ERROR_ARGUMENT, "writing %s would change the original", output),
			"Name another file with -o.");
	if (!stat(output, &existing) && !S_ISREG(existing.st_mode))
		return error_with_remedy(
			error_new(ERROR_ARGUMENT, "%s is not a regular file", output),
			"Name another file with -o, or write a pipe with -o -.");
	return NULL;
}

/* The copy is private, as a recording is, and gets its name only once it is whole. */
static struct error *write_file(const struct recording *recording, const char *path,
				const struct progress *progress)
{
	AUTO_CLOSE int fd = draft_open(path, S_IRUSR | S_IWUSR);

	if (fd < 0)
		return error_with_remedy(error_from_errno(errno, "cannot write %s", path),
					 "Name a file in a folder that you may write to, with -o.");
	struct error *error = recording_repair(
		recording, (struct writer_options){ .fd = fd, .name = path }, progress);

	if (error && error->kind == ERROR_SYSTEM)
		error = error_with_remedy(error,
					  "Free some space, or write to another disk with -o.");
	TRY(error);
	int failure = draft_commit(fd, path);

	return failure ? error_from_errno(failure, "cannot write %s", path) : NULL;
}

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
	bool to_pipe = !strcmp(output, "-");

	if (to_pipe && console_is_terminal())
		return error_with_remedy(
			error_new(ERROR_ARGUMENT, "a recording is not for a terminal"),
			"Pipe it into a reader, or name a file with -o.");
	if (!to_pipe)
		TRY(check_output(options.path, output));
	TRY(recording_open(&options, &recording));
	vector_for_each(notice, &recording->notices.list)
		console_notice(NULL, "%s", notice->message);
	if (to_pipe)
		return recording_repair(
			recording,
			(struct writer_options){ STDOUT_FILENO, "standard output", .pipe = true },
			&options.progress);
	TRY(write_file(recording, output, &options.progress));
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
