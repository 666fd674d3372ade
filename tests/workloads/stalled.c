/* Stops the recorder, which is its parent, and fills its CPU's ring. It then does what the argument
 * names, whose records are lost, lets the recorder go on, and burns for 60 ms in WORK.
 * With -DLIBRARY it is a library of WORK alone. */
#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "burn.h"

BURNER(WORK)

#ifndef LIBRARY
static pid_t recorder;

static void stall(void)
{
	char path[64], state = 0;

	while (access("perf.data", F_OK))
		usleep(1000);
	MUST(!kill(recorder, SIGSTOP));
	snprintf(path, sizeof(path), "/proc/%d/stat", recorder);
	while (state != 'T') {
		FILE *file = fopen(path, "r");

		MUST(file && fscanf(file, "%*d %*s %c", &state) == 1);
		fclose(file);
		usleep(10000);
	}
	for (int turn = 0; turn < 20000; turn++)
		prctl(PR_SET_NAME, "first");
}

/* The test ends our input once the file has the work, so that we live until we have been read. */
static void *resume(void *work)
{
	char byte;

	MUST(!kill(recorder, SIGCONT));
	puts("resumed");
	fflush(stdout);
	MUST(read(0, &byte, 1) == 1);
	((void (*)(long))work)(60);
	MUST(!read(0, &byte, 1));
	return NULL;
}

static void *be_late(void *work)
{
	prctl(PR_SET_NAME, "late");
	return resume(work);
}

int main(int argc, char **argv)
{
	void *library = dlopen("./old.so", RTLD_NOW), *work = WORK;
	pthread_t thread;
	cpu_set_t one;

	MUST(argc == 2);
	recorder = getppid();
	if (!strcmp(argv[1], "resume"))
		return resume(work) != NULL;
	CPU_ZERO(&one);
	CPU_SET(sched_getcpu(), &one);
	MUST(!sched_setaffinity(0, sizeof(one), &one));
	stall();
	if (!strcmp(argv[1], "exec"))
		MUST(!execl("./second", "second", "resume", NULL));
	if (!strcmp(argv[1], "fork") && fork())
		return wait(NULL) < 0;
	if (!strcmp(argv[1], "thread")) {
		MUST(!pthread_create(&thread, NULL, be_late, work));
		pthread_exit(NULL);
	}
	if (!strcmp(argv[1], "dlopen")) {
		MUST(library && !dlclose(library) && (library = dlopen("./new.so", RTLD_NOW)));
		MUST(work = dlsym(library, "new_work"));
	}
	if (!strcmp(argv[1], "rename"))
		prctl(PR_SET_NAME, "renamed");
	if (!strcmp(argv[1], "sleep"))
		usleep(500000);
	return resume(work) != NULL;
}
#endif
