/* usage: ticker COUNT MS
 * Every MS milliseconds it takes exactly one page fault in tick(), and then prints the time on
 * CLOCK_MONOTONIC at which it was about to. */
#include <sys/mman.h>

#include "burn.h"

__attribute__((noipa)) void tick(volatile char *page)
{
	*page = 1;
}

__attribute__((noipa)) void rest(long ms)
{
	usleep((useconds_t)ms * 1000);
	__asm__ volatile("");
}

int main(int argc, char **argv)
{
	char *page = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct timespec now;

	MUST(argc == 3 && page != MAP_FAILED);
	for (long left = atol(argv[1]); left; left--) {
		rest(atol(argv[2]));
		MUST(!madvise(page, 1, MADV_DONTNEED));
		clock_gettime(CLOCK_MONOTONIC, &now);
		tick(page);
		dprintf(STDOUT_FILENO, "%lld\n", now.tv_sec * 1000000000LL + now.tv_nsec);
	}
	return 0;
}
