/* Runs once through every awkward kind of frame, in few enough instructions to step through. */
#include <alloca.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define FUNCTION __attribute__((noinline, used)) static
#define KEEP(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")

typedef void callback(void);
typedef void generated(callback *);

static volatile int size = 24;

FUNCTION void leaf(void)
{
	KEEP(&size);
}

FUNCTION void tail_call(void)
{
	KEEP(&size);
	leaf();
}

/* On x86, gcc describes this frame by expressions. */
FUNCTION void realigned(int a, int b, int c, int d, int e, int f, int g)
{
	_Alignas(128) char aligned[128];
	char *dynamic = alloca(size + a + b + c + d + e + f + g);

	KEEP(aligned);
	leaf();
	KEEP(dynamic);
}

FUNCTION void recursive(int depth)
{
	char buffer[200];

	KEEP(buffer);
	depth ? recursive(depth - 1) : tail_call();
	KEEP(buffer);
}

FUNCTION void on_signal(int number)
{
	recursive(number & 1);
	KEEP(&size);
}

/* Each calls its argument: one keeps a frame record, and one only aligns the stack. */
#if defined(__x86_64__)
static const char with_record[] = "\x55\x48\x89\xe5\x48\x83\xec\x20\xff\xd7\xc9\xc3";
static const char without_record[] = "\x48\x83\xec\x08\xff\xd7\x48\x83\xc4\x08\xc3";
#define SIGRETURN "mov $15, %rax; syscall"
#elif defined(__aarch64__)
/* stp x29, x30, [sp, #-48]!; mov x29, sp; blr x0; ldp x29, x30, [sp], #48; ret */
static const unsigned with_record[] = { 0xa9bd7bfd, 0x910003fd, 0xd63f0000, 0xa8c37bfd,
					0xd65f03c0 };
#define SIGRETURN "mov x8, #139; svc #0"
#endif

#ifdef OWN_TRAMPOLINE
/* As musl's, and as that of aarch64's vdso: it has no tables. */
__asm__(".text; nop; trampoline: " SIGRETURN);
extern char trampoline[] __attribute__((visibility("hidden")));

static void catch_signal(void)
{
	const unsigned long has_restorer = 0x04000000;
	void *action[] = { on_signal, (void *)has_restorer, trampoline, NULL };

	syscall(SYS_rt_sigaction, SIGUSR1, action, NULL, 8);
}
#else
static void catch_signal(void)
{
	signal(SIGUSR1, on_signal);
}
#endif

static generated *generators[2];

__attribute__((constructor)) static void prepare(void)
{
	alarm(120);
	catch_signal();
#ifdef SIGRETURN
	char *code = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	generators[0] = memcpy(code, with_record, sizeof(with_record));
#ifdef __x86_64__
	generators[1] = memcpy(code + 64, without_record, sizeof(without_record));
#endif
	__builtin___clear_cache(code, code + 4096);
#endif
	/* One lazy binding is left for the steps: that of kill(). */
	struct timespec resolution;

	clock_getres(CLOCK_MONOTONIC, &resolution);
	KEEP((long)getpid());
}

FUNCTION void call_generated(void)
{
#ifdef __aarch64__
	/* A record does not tell its frame's size here, so the caller must keep one too. */
	KEEP(alloca(size));
#endif
	for (int i = 0; i < 2 && generators[i]; i++)
		generators[i](tail_call);
}

int main(void)
{
	struct timespec resolution;

	recursive(2);
	realigned(size, size, size, size, size, size, size);
	clock_getres(CLOCK_MONOTONIC, &resolution);
	kill(getpid(), SIGUSR1);
	call_generated();
	return 0;
}
