#include <errno.h>
#include <fcntl.h>

#include "cli/console.h"
#include "cli/flags.h"
#include "cli/help.h"
#include "cli/personality.h"

/* The command's own words are the `count` at the end of `argv`. */
static struct error *run_command(const struct command *command, int argc, char **argv, size_t count,
				 int *exit_status)
{
	/* Parsing reorders the words, and a recording keeps the command line as it was. */
	AUTO_FREE char **words = calloc(count + 1, sizeof(*words));
	AUTO_FREE void *settings = calloc(1, MAX(command->settings_size, 1));
	struct invocation invocation = { .settings = settings, .argv = argv };
	bool wants_help = false;

	TRY_ALLOC(words && settings);
	memcpy(words, argv + argc - count, count * sizeof(*words));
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
	int position = 1;

	for (; position < argc && !strcmp(argv[position], "--no-pager"); position++)
		console_forgo_pager();

	const char *name = position < argc ? argv[position] : "--help";

	if (!strcmp(name, "--help") || !strcmp(name, "-h")) {
		help_overview(console_output());
		return NULL;
	}
	if (!strcmp(name, "--version") || !strcmp(name, "-v"))
		name = "version";

	const struct command *command = command_by_name(name);

	if (!command)
		return command_unknown(name);
	return run_command(command, argc, argv, (size_t)(argc - position - 1), exit_status);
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
	personality_choose(argv[0]);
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
