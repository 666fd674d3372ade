#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>

#include "cli/console.h"
#include "manuals.h"

static const struct {
	const char *name;
	void (*write)(struct output *output);
} files[] = {
	{ "perfline.1", man_overview },
	{ "perfline", bash_completion },
	{ "_perfline", zsh_completion },
	{ "perfline.fish", fish_completion },
};

/* Writes the page of `command` if there is no `write`. */
static struct error *save(const char *name, void (*write)(struct output *output),
			  const struct command *command)
{
	int fd = open(name, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);

	if (fd < 0)
		return error_from_errno(errno, "cannot create %s", name);
	CLEANUP(output_deinit) struct output output = OUTPUT_TO_FD(fd);

	if (write)
		write(&output);
	else
		man_for_command(&output, command);
	struct error *error = output_flush(&output);

	close(fd);
	return error;
}

static struct error *save_all(const char *folder)
{
	char name[NAME_MAX];

	if (chdir(folder))
		return error_from_errno(errno, "cannot enter %s", folder);
	for (size_t i = 0; i < ARRAY_SIZE(files); i++)
		TRY(save(files[i].name, files[i].write, NULL));
	commands_for_each(command) {
		snprintf(name, sizeof(name), "perfline-%s.1", (*command)->name);
		TRY(save(name, NULL, *command));
	}
	return NULL;
}

int main(int argc, char **argv)
{
	struct error *error = argc == 2 ? save_all(argv[1])
					: error_new(ERROR_ARGUMENT, "usage: write-manuals FOLDER");

	if (!error)
		return 0;
	console_error(error);
	error_destroy(error);
	return 1;
}
