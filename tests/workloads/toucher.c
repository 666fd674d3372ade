/* Faults in argv[1] pages. With argv[2], it does so for each line of its input, and answers each.
 */
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static void touch(size_t pages)
{
	size_t page = (size_t)sysconf(_SC_PAGESIZE);
	char *memory = mmap(NULL, pages * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			    -1, 0);

	madvise(memory, pages * page, MADV_NOHUGEPAGE);
	for (size_t i = 0; i < pages; i++)
		((volatile char *)memory)[i * page] = 1;
	munmap(memory, pages * page);
}

int main(int argc, char **argv)
{
	char byte;

	alarm(60);
	if (argc == 2)
		touch((size_t)atol(argv[1]));
	while (argc > 2 && read(STDIN_FILENO, &byte, 1) == 1) {
		touch((size_t)atol(argv[1]));
		if (write(STDOUT_FILENO, "\n", 1) != 1)
			return 1;
	}
	return 0;
}
