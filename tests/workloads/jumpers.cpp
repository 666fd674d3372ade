// Calls that end in jumps, deeper than the kernel's return hooks nest. It is C++ to perfline only
// if it is built with -DMANGLED.
#include <unistd.h>

#ifdef MANGLED
#define CALLED __attribute__((noipa))
#else
#define CALLED extern "C" __attribute__((noipa))
#endif

static volatile int sink;

CALLED int untraced(int microseconds)
{
	return microseconds ? usleep(microseconds) : 0;
}

CALLED int j_descends(int depth)
{
	if (!depth)
		return untraced(0);
	sink = j_descends(depth - 1);
	return depth;
}

CALLED int j_odd(int number);

CALLED int j_even(int number)
{
	return number ? j_odd(number - 1) : 1;
}

CALLED int j_odd(int number)
{
	return number ? j_even(number - 1) : 0;
}

CALLED int j_switches(int number)
{
	switch (number) {
	case 0:
		return sink + 3;
	case 1:
		return sink * 5;
	case 2:
		return sink ^ 9;
	case 3:
		return sink - 77;
	case 4:
		return sink << 3;
	}
	return 0;
}

CALLED int j_dispatches(int (*function)(int), int number)
{
	return function(number);
}

CALLED int j_wraps(int microseconds)
{
	return untraced(microseconds + 1);
}

int main()
{
	j_descends(199);
	j_even(199);
	for (int number = 0; number < 6; number++) {
		j_switches(number);
		j_dispatches(untraced, 0);
	}
	sink = j_wraps(5000);
}
