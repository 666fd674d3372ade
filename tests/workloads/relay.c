/* relay MS [STATUS]: burns MS in relay_first, then as long in a thread, in a forked child, and in
 * itself after an exec. It prints a line on each standard stream, and exits with STATUS. */
#include <pthread.h>
#include <string.h>
#include <sys/wait.h>

#include "burn.h"

BURNER(relay_first)
BURNER(relay_thread)
BURNER(relay_child)
BURNER(relay_last)

static void *run_thread(void *ms)
{
	relay_thread(*(long *)ms);
	return NULL;
}

int main(int argc, char **argv)
{
	MUST(argc > 1);

	long ms = atol(argv[1]);
	pthread_t thread;

	if (!strcmp(argv[0], "again")) {
		relay_last(ms);
		puts("to stdout");
		fputs("to stderr\n", stderr);
		return argc > 2 ? atoi(argv[2]) : 0;
	}
	relay_first(ms);
	MUST(!pthread_create(&thread, NULL, run_thread, &ms));
	if (!fork()) {
		relay_child(ms);
		_exit(0);
	}
	wait(NULL);
	pthread_join(thread, NULL);

	char *path = argv[0];

	argv[0] = "again";
	MUST(!execv(path, argv));
}
