/* usage: churn COUNT EVERY
 * Runs COUNT brief programs, a few at a time, and prints a line after each tenth of them. One in
 * EVERY is a JIT runtime: it lists many functions in a perf map, and runs one of them. */
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "burn.h"

enum {
	AT_ONCE = 8,
	RUNTIME_STATUS = 7,
	FUNCTIONS = 10000,
	FUNCTION_SIZE = 256,
};

/* It refers to nothing outside itself, so a copy runs anywhere. */
__attribute__((noipa)) static void model(void)
{
	for (int turn = 0; turn < 400000; turn++)
		__asm__ volatile("");
}

static void map_path(char *path, size_t size, pid_t pid)
{
	snprintf(path, size, "/tmp/perf-%d.map", pid);
}

static void be_runtime(void)
{
	char *code = mmap(NULL, (size_t)FUNCTIONS * FUNCTION_SIZE,
			  PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char path[32];

	map_path(path, sizeof(path), getpid());
	FILE *map = fopen(path, "w");

	MUST(code != MAP_FAILED && map);
	for (size_t i = 0; i < FUNCTIONS; i++)
		fprintf(map, "%zx %x module.function_%zu\n", (size_t)code + i * FUNCTION_SIZE,
			FUNCTION_SIZE, i);
	MUST(!fclose(map));
	memcpy(code, (const void *)model, FUNCTION_SIZE);
	__builtin___clear_cache(code, code + FUNCTION_SIZE);
	while (thread_cpu_ns() < 40000000)
		((void (*)(void))code)();
	exit(RUNTIME_STATUS);
}

static void remove_map(pid_t pid)
{
	char path[32];

	map_path(path, sizeof(path), pid);
	if (pid)
		unlink(path);
}

/* A map stays until the next runtime has ended, so that the recorder can read it. */
static bool reap(pid_t *last_runtime)
{
	int status;
	pid_t pid = wait(&status);

	if (pid > 0 && WIFEXITED(status) && WEXITSTATUS(status) == RUNTIME_STATUS) {
		remove_map(*last_runtime);
		*last_runtime = pid;
	}
	return pid > 0;
}

int main(int argc, char **argv)
{
	pid_t last_runtime = 0;
	char number[24];

	MUST(argc == 3);
	if (!strcmp(argv[1], "runtime"))
		be_runtime();
	for (long count = atol(argv[1]), done = 1; done <= count; done++) {
		int is_runtime = done % atol(argv[2]) == 0;

		alarm(120);
		snprintf(number, sizeof(number), "%ld", done);
		pid_t pid = fork();

		MUST(pid >= 0);
		if (!pid)
			_exit(execl(argv[0], argv[0], is_runtime ? "runtime" : "0", number, NULL));
		if (done >= AT_ONCE)
			MUST(reap(&last_runtime));
		if (done % (count / 10) == 0)
			dprintf(STDOUT_FILENO, "%ld\n", done);
	}
	while (reap(&last_runtime))
		continue;
	remove_map(last_runtime);
	return 0;
}
