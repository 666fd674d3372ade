/* Writes titles over its arguments, as a server does. Give it a long argument, for room. It forks a
 * child that only sleeps, and then burns under one title until a line comes, and under another. */
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>

#include "burn.h"

BURNER(reading)
BURNER(writing)

static void set_title(char **argv, size_t room, const char *title)
{
	strncpy(argv[0], title, room - 1);
}

static void burn_until_input(void (*burn)(long))
{
	char byte;

	while (!poll(&(struct pollfd){ STDIN_FILENO, POLLIN }, 1, 0))
		burn(5);
	MUST(read(STDIN_FILENO, &byte, 1) >= 0);
}

int main(int argc, char **argv)
{
	size_t room = (size_t)(argv[argc - 1] - argv[0]) + strlen(argv[argc - 1]) + 1;

	set_title(argv, room, "titled: sleeper");
	pid_t child = fork();

	MUST(child >= 0);
	if (!child) {
		sleep(120);
		return 0;
	}
	set_title(argv, room, "titled: reading");
	reading(100);
	burn_until_input(reading);
	set_title(argv, room, "titled: writing");
	writing(100);
	burn_until_input(writing);
	MUST(!kill(child, SIGKILL) && wait(NULL) == child);
	return 0;
}
