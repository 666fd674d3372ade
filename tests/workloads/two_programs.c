/* Burns 240 ms in heavy() and 80 in light(), then execs itself to burn 40 more under a name that
 * would be a formula to a spreadsheet and two frames to a flame graph. */
#include <sys/prctl.h>

#include "burn.h"

static inline __attribute__((always_inline)) void spin(void)
{
	for (int turn = 0; turn < 400000; turn++)
		__asm__ volatile("");
}

__attribute__((noipa)) void heavy(long ms)
{
	long long end = thread_cpu_ns() + ms * 1000000LL;

	while (thread_cpu_ns() < end)
		spin();
}

BURNER(light)
BURNER(after_exec)

int main(int argc, char **argv)
{
	if (argc > 1) {
		MUST(!prctl(PR_SET_NAME, "=a;\"b\",\n 1"));
		after_exec(40);
		return 0;
	}
	heavy(240);
	light(80);
	MUST(!execl(argv[0], argv[0], "again", NULL));
}
