#include <errno.h>
#include <fcntl.h>

#include "cli/console.h"
#include "cli/edition.h"
#include "cli/flags.h"
#include "cli/help.h"

static struct error *run_command(const struct command *command, int argc, char **argv,
				 int *exit_status)
{
	/* Parsing reorders the words, and a recording keeps the command line as it was. */
	AUTO_FREE char **words = calloc((size_t)argc, sizeof(*words));
	AUTO_FREE void *settings = calloc(1, MAX(command->settings_size, 1));
	struct invocation invocation = { .settings = settings, .argv = argv };
	bool wants_help = false;

	TRY_ALLOC(words && settings);
	memcpy(words, argv + 2, (size_t)(argc - 2) * sizeof(*words));
	if (command->defaults)
		command->defaults(settings);
	struct error *error = flags_parse(command, words, &invocation, &wants_help);

	if (!error && wants_help)
		help_for_command(console_output(), command);
	else if (!error)
		error = command->run(&invocation);
	flags_release(command, settings);
	*exit_status = invocation.exit_status;
	return error;
}

static struct error *run(int argc, char **argv, int *exit_status)
{
	const char *name = argc > 1 ? argv[1] : "--help";

	if (!strcmp(name, "--help") || !strcmp(name, "-h")) {
		help_overview(console_output());
		return NULL;
	}
	if (!strcmp(name, "--version") || !strcmp(name, "-v") || !strcmp(name, "version")) {
		output_string(console_output(), "perfline " PERFLINE_VERSION_TEXT "\n");
		output_string(console_output(), edition_note);
		return NULL;
	}
	const struct command *command = command_by_name(name);

	return command ? run_command(command, argc, argv, exit_status) : command_unknown(name);
}

/* Otherwise a file that we open could take the place of one, and receive our messages. */
static void fill_standard_descriptors(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDONLY | O_CLOEXEC) < 0)
			return;
}

int main(int argc, char **argv)
{
	int exit_status = 0;

	fill_standard_descriptors();
	struct error *error = run(argc, argv, &exit_status);
	struct error *late = console_finish();

	if (error)
		error_destroy(late);
	else
		error = late;
	if (error && error->errno_value != EPIPE) {
		console_error(error);
		exit_status = exit_status ? exit_status : 1;
	}
	error_destroy(error);
	return exit_status;
}
