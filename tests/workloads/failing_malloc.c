/* A library to preload. It fails the allocation whose number, from 1, is in $FAIL_ALLOCATION. The
 * file $ALLOCATION_LOG gets that call's stack, and at exit "=ALLOCATIONS BLOCKS_LEFT". glibc's own
 * functions, such as strdup() and asprintf(), and every library come through here. */
#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *block, size_t size);
void *__libc_memalign(size_t alignment, size_t size);
void __libc_free(void *block);
void __libc_freeres(void);

static _Atomic long allocations, blocks;
static long doomed;
static bool is_armed;
static int log_fd, depth;
static void *stack[24];

/* Capstone uses some of its blocks unchecked, and crashes where its caller can do nothing. */
static bool is_in_capstone(void)
{
	Dl_info place;

	for (int i = 0; i < depth; i++)
		if (dladdr(stack[i], &place) && strstr(place.dli_fname, "libcapstone"))
			return true;
	return false;
}

static bool fails(void)
{
	if (!is_armed || ++allocations != doomed)
		return false;
	depth = backtrace(stack, sizeof(stack) / sizeof(*stack));
	if (is_in_capstone())
		return false;
	backtrace_symbols_fd(stack, depth, log_fd);
	errno = ENOMEM;
	return true;
}

static void *counted(void *block)
{
	blocks += block != NULL;
	return block;
}

void *malloc(size_t size)
{
	return fails() ? NULL : counted(__libc_malloc(size));
}

void *calloc(size_t count, size_t size)
{
	return fails() ? NULL : counted(__libc_calloc(count, size));
}

void *aligned_alloc(size_t alignment, size_t size)
{
	return fails() ? NULL : counted(__libc_memalign(alignment, size));
}

int posix_memalign(void **block, size_t alignment, size_t size)
{
	void *memory = aligned_alloc(alignment, size);

	if (memory)
		*block = memory;
	return memory ? 0 : ENOMEM;
}

void free(void *block)
{
	blocks -= block != NULL;
	__libc_free(block);
}

void *realloc(void *block, size_t size)
{
	if (!block)
		return malloc(size);
	if (size)
		return fails() ? NULL : __libc_realloc(block, size);
	free(block);
	return NULL;
}

static void disarm(void)
{
	is_armed = false;
}

/* The programs that it starts are left alone. */
__attribute__((constructor)) static void arm(void)
{
	backtrace(stack, 1); /* its first call allocates */
	/* Under any limit perfline reserves no heap, all of which glibc would spoil in each run. */
	setrlimit(RLIMIT_DATA, &(struct rlimit){ 1UL << 40, 1UL << 40 });
	doomed = atol(getenv("FAIL_ALLOCATION"));
	log_fd = open(getenv("ALLOCATION_LOG"), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
	unsetenv("LD_PRELOAD");
	pthread_atfork(NULL, NULL, disarm);
	is_armed = true;
}

__attribute__((destructor)) static void sum_up(void)
{
	if (!is_armed)
		return;
	disarm();
	__libc_freeres();
	dprintf(log_fd, "=%ld %ld\n", (long)allocations, (long)blocks);
}
