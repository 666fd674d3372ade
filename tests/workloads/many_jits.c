/* Starts COUNT processes that all stay alive, each with a perf map that names its own code. They
 * list their maps in the file "maps". */
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "burn.h"

#if defined(__x86_64__)
static const unsigned char countdown[] = { 0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3 };
#else
static const unsigned countdown[] = { 0xf1000400, 0x54ffffe1, 0xd65f03c0 };
#endif

static void compile_and_run(void)
{
	char *code = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char path[64];

	MUST(code != MAP_FAILED);
	memcpy(code, countdown, sizeof(countdown));
	__builtin___clear_cache(code, code + sizeof(countdown));
	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	FILE *list = fopen("maps", "a"), *map = fopen(path, "w");

	MUST(list && map);
	fprintf(list, "%s\n", path);
	fprintf(map, "%lx %zx countdown\n", (unsigned long)code, sizeof(countdown));
	MUST(!fclose(list) && !fclose(map));
	for (long long end = thread_cpu_ns() + 4000000; thread_cpu_ns() < end;)
		((void (*)(long))code)(500000);
}

int main(int count, char **words)
{
	int hold[2], ready[2];
	char byte;

	MUST(count == 2 && !pipe(hold) && !pipe(ready));
	for (int left = atoi(words[1]); left > 0; left--) {
		if (!fork()) {
			close(hold[1]);
			compile_and_run();
			MUST(write(ready[1], "", 1) == 1);
			return (int)read(hold[0], &byte, 1);
		}
		MUST(read(ready[0], &byte, 1) == 1);
	}
	close(hold[1]);
	while (wait(NULL) > 0)
		continue;
	return 0;
}
