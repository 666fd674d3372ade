/* Spends argv[1] ms in code that is inlined into `hot`, and then argv[2] ms under another name. */
#include <sys/prctl.h>

#include "burn.h"

BURNER(later)

static inline __attribute__((always_inline)) void stir(volatile unsigned *state)
{
	for (int turn = 0; turn < 200000; turn++)
		*state = *state * 31 + 7;
}

__attribute__((noipa)) void helper(void)
{
}

__attribute__((noipa)) void hot(long ms)
{
	long long end = thread_cpu_ns() + ms * 1000000LL;
	volatile unsigned state = 1;

	while (thread_cpu_ns() < end) {
		stir(&state);
		helper();
	}
}

int main(int argc, char **argv)
{
	MUST(argc == 3);
	hot(atol(argv[1]));
	prctl(PR_SET_NAME, "\033[2J\xe4\xb8\xad\xe6\x96\x87");
	later(atol(argv[2]));
	return 3;
}
