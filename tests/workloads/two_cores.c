/* usage: two_cores CPU MS CPU MS. Burns on one CPU, and then on the other. */
#include <sched.h>

#include "burn.h"

BURNER(on_first)
BURNER(on_second)

static void move_to(const char *cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(atoi(cpu), &set);
	MUST(!sched_setaffinity(0, sizeof(set), &set));
}

int main(int argc, char **argv)
{
	MUST(argc == 5);
	move_to(argv[1]);
	on_first(atol(argv[2]));
	move_to(argv[3]);
	on_second(atol(argv[4]));
	return 0;
}
