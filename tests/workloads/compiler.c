/* usage: compiler map|dump
 * Runs anonymous code at one address under two names, for 150 ms each, and tells of it as a JIT
 * compiler does: in /tmp/perf-PID.map, or in ./jit-PID.dump. */
#include <fcntl.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>

#include "burn.h"

#define CODE_SIZE 256

/* It refers to nothing outside itself, so a copy runs anywhere. */
__attribute__((noipa)) static void model(void)
{
	for (int turn = 0; turn < 400000; turn++)
		__asm__ volatile("");
}

static void put_load(int fd, void *code, const char *name)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	struct {
		uint32_t type, size;
		uint64_t time;
		uint32_t pid, tid;
		uint64_t address, start, code_size, number;
		char name[16], code[CODE_SIZE];
	} record = {
		.size = sizeof(record),
		.time = now.tv_sec * 1000000000ULL + now.tv_nsec,
		.address = (uintptr_t)code,
		.start = (uintptr_t)code,
		.code_size = CODE_SIZE,
	};

	strcpy(record.name, name);
	MUST(write(fd, &record, sizeof(record)) == sizeof(record));
}

int main(int argc, char **argv)
{
	MUST(argc == 2);
	int is_map = !strcmp(argv[1], "map");
	uint32_t header[10] = { 0x4a695444, 1, sizeof(header) };
	char path[64];

	snprintf(path, sizeof(path), is_map ? "/tmp/perf-%d.map" : "jit-%d.dump", getpid());
	int fd = open(path, O_RDWR | O_CREAT | O_TRUNC, 0600);
	char *code = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	MUST(fd >= 0 && code != MAP_FAILED);
	MUST(is_map || (write(fd, header, sizeof(header)) > 0 &&
			mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0) != MAP_FAILED));
	memcpy(code, (void *)model, CODE_SIZE);
	__builtin___clear_cache(code, code + CODE_SIZE);
	for (const char *const *name = (const char *[]){ "early", "late", NULL }; *name; name++) {
		if (is_map)
			dprintf(fd, "%p %x %s\n", code, CODE_SIZE, *name);
		else
			put_load(fd, code, *name);
		for (long long end = thread_cpu_ns() + 150000000; thread_cpu_ns() < end;)
			((void (*)(void))code)();
	}
}
