/* Spends 0.3 s of CPU time in spin(). */
#include <time.h>

static __attribute__((noinline)) void spin(void)
{
	for (volatile int i = 0; i < 1000000; i++)
		continue;
}

int main(void)
{
	while (clock() < CLOCKS_PER_SEC * 3 / 10)
		spin();
	return 0;
}
