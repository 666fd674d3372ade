#include "cli/leftovers.h"

#include <signal.h>
#include <unistd.h>

#include "base/compiler.h"

static const char *_Atomic watched_file;
static const char *_Atomic watched_folder;

void leftovers_remove(void)
{
	const char *file = watched_file;

	if (!file)
		return;
	unlink(file);
	rmdir(watched_folder);
}

void leftovers_remove_and_die(int signal)
{
	leftovers_remove();
	sigaction(signal, &(struct sigaction){ .sa_handler = SIG_DFL }, NULL);
	raise(signal);
}

void leftovers_watch(const char *file, const char *folder)
{
	static const int fatal[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE };

	watched_folder = folder;
	watched_file = file;
	for (size_t i = 0; i < ARRAY_SIZE(fatal); i++) {
		struct sigaction previous;

		if (!sigaction(fatal[i], NULL, &previous) && previous.sa_handler == SIG_DFL)
			sigaction(fatal[i],
				  &(struct sigaction){ .sa_handler = leftovers_remove_and_die },
				  NULL);
	}
}

void leftovers_keep(void)
{
	watched_file = NULL;
}
