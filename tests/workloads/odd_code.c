/* Runs code in the unusual way that its argument names. Each way burns 100 ms in work().
 * Built with -DLIBRARY it is the library that some of them load. For x86-64. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "burn.h"

#define PAGE 4096

/* It has a page to itself, with code on both sides. */
__asm__(".text\n.balign 4096\n.fill 4096, 1, 0xcc\n"
	".globl spin\n.type spin, @function\n"
	"spin: .cfi_startproc\n"
	"spin.again: dec %rdi\njnz spin.again\nret\n"
	".cfi_endproc\n.size spin, . - spin\n"
	".balign 4096\n.fill 4096, 1, 0xcc\n");
void spin(long turns);

#ifndef LIBRARY
/* Two ways to start a fiber, neither with tables. The first plants a return address. */
__asm__(".text\n"
	"start_by_jump: mov %rdi, %rsp\nmov $1, %ebp\nlea 1f(%rip), %rax\npush %rax\njmp *%rsi\n"
	".fill 8, 1, 0x90\n1: ud2\n"
	"start_by_call: mov %rdi, %rsp\nmov $1, %ebp\ncall *%rsi\nud2\n"
	/* No root: it has a caller, which nothing leads to. */
	"lose_caller: mov %rdi, %rsp\nmov $1, %ebp\ncall *%rsi\nret\n");
void start_by_jump(void *stack, void (*entry)(void));
void start_by_call(void *stack, void (*entry)(void));
void lose_caller(void *stack, void (*entry)(void));

static char stack[1 << 18] __attribute__((aligned(16)));
static void (*volatile code)(long) = spin;

__attribute__((noipa)) static void work(void)
{
	for (long long end = thread_cpu_ns() + 100000000; thread_cpu_ns() < end;)
		code(1000000);
}

static void *load(void)
{
	void *library = dlopen("./library.so", RTLD_NOW);

	MUST(library);
	return dlsym(library, "spin");
}

static void map_over(void *page, int shift)
{
	static char copy[PAGE];

	memcpy(copy + shift, page, PAGE - shift);
	MUST(mmap(page, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1,
		  0) == page);
	memcpy(page, copy, PAGE);
	MUST(!mprotect(page, PAGE, PROT_READ | PROT_EXEC));
	code = (void *)((char *)page + shift);
}

/* Until the test, which looks at the recording, lets it end. */
static void linger(void)
{
	while (access("enough", F_OK))
		usleep(10000);
}

static int sharer(void *unused)
{
	while (code == spin)
		usleep(1000);
	work();
	linger();
	return !!unused;
}

static void compile_into_memfd(void)
{
	int memory = memfd_create("cache", 0);
	char path[64];

	MUST(memory >= 0 && write(memory, (void *)spin, PAGE) == PAGE);
	code = mmap(NULL, PAGE, PROT_READ | PROT_EXEC, MAP_SHARED, memory, 0);
	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	MUST(!symlink(path, "map"));
	dprintf(creat(path, 0600), "%lx 10 compiled\n", (unsigned long)code);
}

static void fiber(void)
{
	work();
	_exit(0);
}

static void *thread(void *unused)
{
	work();
	return unused;
}

int main(int count, char **words)
{
	const char *way = words[count - 1];
	pthread_t other;

	if (!strcmp(way, "moved") || !strcmp(way, "moved-before")) {
		map_over((void *)spin, 0);
	} else if (!strcmp(way, "moved-library") || !strcmp(way, "replaced-library")) {
		map_over(load(), way[0] == 'm' ? 0 : 64);
	} else if (!strcmp(way, "memfd")) {
		compile_into_memfd();
	} else if (!strcmp(way, "clone-vm")) {
		MUST(clone(sharer, stack + sizeof(stack), CLONE_VM | SIGCHLD, NULL) > 0);
		code = load();
		return wait(NULL) < 0;
	} else if (!strcmp(way, "thread")) {
		return pthread_create(&other, NULL, thread, NULL) || pthread_join(other, NULL);
	} else if (!strcmp(way, "fiber-by-jump")) {
		start_by_jump(stack + sizeof(stack) - PAGE, fiber);
	} else if (!strcmp(way, "fiber-by-call")) {
		start_by_call(stack + sizeof(stack) - PAGE, fiber);
	} else if (!strcmp(way, "lost-caller")) {
		lose_caller(stack + sizeof(stack) - PAGE, fiber);
	}
	if (!strcmp(way, "moved-before"))
		for (close(creat("ready", 0600));;)
			work();
	work();
	if (strstr(way, "library"))
		linger();
	return 0;
}
#endif
