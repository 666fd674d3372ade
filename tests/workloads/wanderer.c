/* wanderer TRIPS: each trip goes down a random path of calls, and works and sleeps at its end.
 * Nearly every stack differs from all others. */
#include <stdint.h>
#include <stdlib.h>
#include <unistd.h>

#define APART __attribute__((noinline)) static

enum {
	DEPTH = 100
};

static volatile uint64_t state = 1;

static void go_on(int left);

#define TURN(name)                \
	APART void name(int left) \
	{                         \
		go_on(left - 1);  \
		state++;          \
	}

TURN(north)
TURN(south)
TURN(east)
TURN(west)

APART void rest(void)
{
	usleep(1);
	state++;
}

APART void work(void)
{
	for (int turn = 0; turn < 20000; turn++)
		state++;
}

static inline __attribute__((always_inline)) void go_on(int left)
{
	static void (*const turns[])(int) = { north, south, east, west };

	state = state * 6364136223846793005U + 1442695040888963407U;
	if (left) {
		turns[state >> 62](left);
	} else {
		work();
		rest();
	}
}

int main(int argc, char **argv)
{
	for (long trip = argc > 1 ? atol(argv[1]) : 1; trip; trip--)
		go_on(DEPTH);
	return 0;
}
