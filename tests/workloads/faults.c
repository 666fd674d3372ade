/* Takes exactly five page faults in touch(). */
#include <sys/mman.h>

#include "burn.h"

__attribute__((noipa)) void touch(volatile char *page)
{
	*page = 1;
}

int main(void)
{
	for (int count = 0; count < 5; count++) {
		char *page = mmap(NULL, 1, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

		MUST(page != MAP_FAILED);
		touch(page);
	}
	return 0;
}
